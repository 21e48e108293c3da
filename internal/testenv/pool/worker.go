package pool

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// A worker is the parent's handle on one worker process.
type worker struct {
	dir     string
	cmd     *exec.Cmd
	release func()
	tasks   *os.File
	replies *os.File
	send    *gob.Encoder
	receive *gob.Decoder
	notes   []string
	// maxMissed is how many heartbeats in a row it may miss.
	maxMissed int
}

// errCannotIsolate means that the system denies user namespaces, or what is done in them.
var errCannotIsolate = errors.New("user namespaces are not available")

// errWorker marks a failure of the worker itself, which says nothing about the operator.
var errWorker = errors.New("the worker")

// attempts is how often a start or a scenario is tried if the worker fails.
const attempts = 3

const stderrFile = "stderr"

// startWorker runs a copy of this program, and waits until its operator has started.
func (p *Pool) startWorker(ctx context.Context, setup protocol.Setup, inherited ...*os.File) (*worker, error) {
	defer p.growth.noteStart(time.Now())
	for attempt := 1; ; attempt++ {
		if w, err := p.tryWorker(ctx, setup, inherited, attempt); attempt == attempts || !errors.Is(err, errWorker) {
			return w, err
		}
	}
}

func (p *Pool) tryWorker(ctx context.Context, setup protocol.Setup, inherited []*os.File, attempt int) (*worker, error) {
	var images *os.File
	if setup.Live != nil {
		var err error
		if images, err = p.images.serve(); err != nil {
			return nil, err
		}
		defer images.Close()
	}
	w, err := spawn(p.sweeper, setup, append([]*os.File{images}, inherited...))
	if err != nil {
		return nil, err
	}
	setup.Dir, w.maxMissed = w.dir, attempt*missedHeartbeatLimit
	reply, err := w.ask(ctx, setup, 5*time.Minute)
	switch ready := reply.Ready; {
	case err != nil:
	case ready.CannotIsolate:
		err = fmt.Errorf("%w: %s", errCannotIsolate, ready.Error)
	case ready.TimedOut:
		err = fmt.Errorf("%w timed out: %s", errWorker, ready.Error)
	case ready.Error != "":
		err = errors.New(ready.Error)
	default:
		w.notes = ready.Notes
		return w, nil
	}
	w.stop()
	return nil, err
}

func spawn(sweeper *janitor.Janitor, setup protocol.Setup, inherited []*os.File) (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	w := &worker{cmd: exec.Command(self)}
	if w.dir, err = os.MkdirTemp(sweeper.Dir, "cluster-"); err != nil {
		return nil, err
	}
	stderr, err := os.Create(filepath.Join(w.dir, stderrFile))
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	var theirTasks, theirReplies *os.File
	if theirTasks, w.tasks, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer theirTasks.Close()
	if w.replies, theirReplies, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer theirReplies.Close()
	w.send, w.receive = gob.NewEncoder(w.tasks), gob.NewDecoder(w.replies)

	// A worker connects only to itself, but at addresses that Go would send through the user's proxy.
	w.cmd.Env = append(os.Environ(), protocol.WorkerEnv+"=1", "NO_PROXY=*", "no_proxy=*")
	w.cmd.Stderr = stderr
	w.cmd.ExtraFiles = append([]*os.File{theirTasks, theirReplies, sweeper.Pipe}, inherited...)
	if setup.Live != nil {
		w.cmd.SysProcAttr = liveNamespaces(setup.Live.AllIDs)
	} else if setup.Isolated {
		w.cmd.SysProcAttr = namespaces()
	}
	if w.release, err = sweeper.Launch(w.cmd); err != nil {
		_, _ = w.tasks.Close(), w.replies.Close()
		if setup.Isolated {
			return nil, fmt.Errorf("%w: %w", errCannotIsolate, errors.Unwrap(err))
		}
		return nil, err
	}
	if setup.Live != nil && setup.Live.AllIDs { // it does nothing before its first message
		if err := mapIDs(w.cmd.Process.Pid); err != nil {
			w.stop()
			return nil, fmt.Errorf("%w did not get its user ids: %w", errWorker, err)
		}
	}
	return w, nil
}

// missedHeartbeatLimit is how many heartbeats a worker may miss. It is less than the
// 10 s after which an operator that cannot renew its lease exits, which would look like a crash.
const missedHeartbeatLimit = 8

// ask sends one message and reads the answer. After an error the worker is of no more use, and has been killed.
func (w *worker) ask(ctx context.Context, message any, limit time.Duration) (answer protocol.Reply, err error) {
	heard, answered := make(chan struct{}, 1), make(chan bool, 1)
	go func() {
		err := w.send.Encode(message)
		for err == nil && answer == (protocol.Reply{}) {
			err = w.receive.Decode(&answer)
			select {
			case heard <- struct{}{}:
			default:
			}
		}
		answered <- err == nil
	}()
	// Count ticks instead of reading the clock, so that a suspension (Ctrl-Z, a sleeping laptop) does not count.
	ticker := time.NewTicker(protocol.HeartbeatInterval)
	defer ticker.Stop()
	for ticks, missed := 0, 0; err == nil; {
		select {
		case ok := <-answered:
			if !ok {
				return protocol.Reply{}, w.exitError()
			}
			return answer, nil
		case <-heard:
			missed = 0
		case <-ctx.Done():
			err = ctx.Err()
		case <-ticker.C:
			if ticks, missed = ticks+1, missed+1; missed > w.maxMissed {
				err = fmt.Errorf("%w sent no heartbeat for %s", errWorker, time.Duration(w.maxMissed)*protocol.HeartbeatInterval)
			} else if time.Duration(ticks)*protocol.HeartbeatInterval > limit {
				err = fmt.Errorf("%w did not finish in %s", errWorker, limit)
			}
		}
	}
	_, _, _ = w.tasks.Close(), w.replies.Close(), w.cmd.Process.Kill()
	<-answered
	return protocol.Reply{}, err
}

func (w *worker) exitError() error {
	output, _ := os.ReadFile(filepath.Join(w.dir, stderrFile))
	firstLine, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	return fmt.Errorf("%w %s", errWorker, strings.TrimSuffix("died: "+firstLine, ": "))
}

// stop lets the worker end its operator, and kills it if it does not.
func (w *worker) stop() {
	_, _ = w.tasks.Close(), w.replies.Close()
	timer := time.AfterFunc(3*time.Second, func() { _ = w.cmd.Process.Kill() })
	_ = w.cmd.Wait()
	timer.Stop()
	w.release()
	_ = os.RemoveAll(w.dir) // its mounts ended with it
}
