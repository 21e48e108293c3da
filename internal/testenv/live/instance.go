package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
)

// An instance is one run of a container.
type instance struct {
	container  *container
	spec       *corev1.Container
	sandbox    *launcher.Sandbox
	address    netip.Addr
	files      launcher.FileSystem
	command    launcher.Command
	stopSignal syscall.Signal
	log        *log

	process *launcher.Process
	began   time.Time
}

// leastGrace is what a kubelet gives a process to stop, however little is left of its grace period.
const leastGrace = 2 * time.Second

func (i *instance) removeFiles() { _ = os.RemoveAll(i.files.Dir) } // it only frees memory

func (i *instance) start() error {
	output, printed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer printed.Close()
	go i.log.consume(output)
	if err := printed.Chmod(0o666); err != nil { // a user that root has changed to may open /dev/stdout
		return err
	}
	streams := launcher.Streams{Out: printed, Err: printed}
	if i.spec.Stdin { // a shell waits for it, and so keeps running
		streams.In = silence{i.log.ended}
	}
	i.began = time.Now()
	i.process, err = i.sandbox.Start(i.files, i.command, streams)
	if _, is := errors.AsType[launcher.SystemError](err); is {
		i.container.pod.runtime.fail(Unsupported(err))
	}
	return err
}

// silence is an input on which nothing comes.
type silence struct{ until <-chan struct{} }

func (s silence) Read([]byte) (int, error) {
	<-s.until
	return 0, io.EOF
}

// supervise returns once the process has ended. It calls showRunning exactly once, when the postStart hook is over.
func (i *instance) supervise(showRunning func()) (mustRestart bool) {
	c := i.container
	defer context.AfterFunc(c.alive, i.process.Kill)()
	running, ended := context.WithCancel(context.Background())
	failed := make(chan failure, 1)
	var probing sync.WaitGroup
	probing.Go(func() {
		err := i.runHook(running, ptr.Deref(i.spec.Lifecycle, corev1.Lifecycle{}).PostStart)
		if showRunning(); err != nil {
			c.event(corev1.EventTypeWarning, "FailedPostStartHook", "PostStartHook failed: %v", err)
			failed <- failure{}
		} else if probe := i.probeAll(running); probe != nil {
			failed <- failure{probe.TerminationGracePeriodSeconds}
		}
	})
	afterGrace := func(seconds *int64) time.Time {
		return time.Now().Add(time.Duration(ptr.Deref(seconds, ptr.Deref(c.pod.latest.Load().Spec.TerminationGracePeriodSeconds, 0))) * time.Second)
	}
	select {
	case <-i.process.Done():
	case f := <-failed:
		i.terminate(afterGrace(f.graceSeconds))
	case <-c.newImage:
		i.terminate(afterGrace(nil))
		mustRestart = true
	case <-c.wanted.Done():
		if deadline := c.deadline.Load(); deadline != nil {
			i.terminate(*deadline)
		}
	}
	<-i.process.Done()
	ended()
	probing.Wait()
	<-i.log.ended
	return mustRestart
}

// A failure is that of a probe or a hook. Its graceSeconds, if set, replace the pod's.
type failure struct{ graceSeconds *int64 }

func (i *instance) terminate(deadline time.Time) {
	defer i.container.waiting()()
	i.container.event(corev1.EventTypeNormal, "Killing", "Stopping container %s", i.spec.Name)
	grace, cancel := context.WithDeadline(i.container.alive, deadline)
	defer cancel()
	if err := i.runHook(grace, ptr.Deref(i.spec.Lifecycle, corev1.Lifecycle{}).PreStop); err != nil {
		i.container.event(corev1.EventTypeWarning, "FailedPreStopHook", "PreStopHook failed: %v", err)
	}
	i.process.Signal(i.stopSignal)
	select {
	case <-i.process.Done():
	case <-time.After(max(time.Until(deadline), leastGrace)):
		i.process.Kill()
	}
}

func (i *instance) runHook(ctx context.Context, hook *corev1.LifecycleHandler) error {
	switch {
	case hook == nil:
	case hook.Exec != nil:
		return i.succeeds(ctx, hook.Exec.Command, noTimeout)
	case hook.HTTPGet != nil: // as for a kubelet, any answer will do
		if _, err := i.get(ctx, hook.HTTPGet, "lifecycle"); err != nil {
			return err
		}
	case hook.Sleep != nil:
		defer i.container.waiting()()
		select {
		case <-time.After(time.Duration(hook.Sleep.Seconds) * time.Second):
		case <-i.process.Done():
		case <-ctx.Done():
		}
	}
	return nil
}

// exec returns the exit code of a command, which it kills when ctx ends.
func (i *instance) exec(ctx context.Context, args, env []string, streams launcher.Streams) (code int, _ error) {
	process, err := i.launch(args, env, streams)
	if err != nil {
		return 0, err
	}
	return await(ctx, process)
}

func (i *instance) launch(args, env []string, streams launcher.Streams) (*launcher.Execution, error) {
	if len(args) == 0 {
		return nil, errors.New("no command specified")
	}
	command := i.command
	command.Args, command.Env = args, (&exec.Cmd{Env: slices.Concat(command.Env, env)}).Environ() // the last of a name counts
	process, err := i.process.Exec(command, streams)
	if err != nil {
		return nil, notRun{err}
	}
	return process, nil
}

func await(ctx context.Context, process *launcher.Execution) (code int, _ error) {
	defer context.AfterFunc(ctx, process.Kill)()
	return process.Wait(), ctx.Err()
}

const noTimeout = time.Duration(math.MaxInt64)

// succeeds counts the timeout from the program's own start: on a busy machine it can take a probe's one second to get that far.
func (i *instance) succeeds(ctx context.Context, args []string, timeout time.Duration) error {
	var output Output
	process, err := i.launch(args, nil, launcher.Streams{Out: &output, Err: &output})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	code, err := await(ctx, process)
	if err == nil && code != 0 {
		return fmt.Errorf("exit code %d: %s", code, strings.TrimSpace(output.String()))
	}
	return err
}

func (i *instance) terminationMessage(code int32) string {
	const mostBytes, mostLines = 4096, 80
	var message []byte
	if file, err := os.Open(filepath.Join(i.files.Dir, terminationLog)); err == nil {
		defer file.Close()
		message, _ = io.ReadAll(io.LimitReader(file, mostBytes)) // it is in memory
	}
	if len(message) == 0 && code != 0 && i.spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		message = []byte(strings.Join(i.log.tail(mostLines), ""))
		message = message[max(0, len(message)-mostBytes/2):]
	}
	return strings.ToValidUTF8(string(message), "?")
}
