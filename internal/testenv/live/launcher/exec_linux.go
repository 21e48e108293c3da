package launcher

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/testenv/socketpair"
)

// Exec runs one more process in the container of a first one.
func (p *Process) Exec(command Command, streams Streams) (*Execution, error) {
	var files execFiles
	defer files.close()
	if !p.openContainer(&files) {
		return nil, errors.New("the container does not run")
	}
	call, theirs, err := socketpair.New()
	if err != nil {
		return nil, err
	}
	files[callFile] = theirs
	drain, err := connect(streams, &files)
	var executorEnded <-chan struct{}
	if err == nil {
		executorEnded, err = theExecutor.send(files)
	}
	files.close() // so that the executor's end shows as the end of each
	replies, started := gob.NewDecoder(call), startReply{}
	if err == nil {
		err = errors.Join(gob.NewEncoder(call).Encode(command), replies.Decode(&started))
	}
	if err == nil && started.Failure != "" {
		err = errors.New(started.Failure)
	}
	if err != nil {
		_ = call.Close()
		return nil, err
	}
	return &Execution{Kill: func() { _ = gob.NewEncoder(call).Encode(true) }, Wait: sync.OnceValue(func() (code int) {
		defer drain()
		defer func() { _ = call.Close() }()
		if replies.Decode(&code) == nil {
			return code
		}
		// The worker inherits a dead executor's children, and a zombie would keep its container from ending.
		<-executorEnded
		_ = syscall.Kill(-started.PID, syscall.SIGKILL)
		return reap(started.PID)
	})}, nil
}

func (p *Process) openContainer(files *execFiles) bool {
	for place, name := range map[int]string{
		rootFile: "root", processesFile: "ns/pid", usersFile: "ns/user", mountsFile: "ns/mnt", networkFile: "ns/net", ipcFile: "ns/ipc", utsFile: "ns/uts",
	} {
		var err error
		if files[place], err = os.Open(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, name)); err != nil {
			return false
		}
	}
	return p.cmd.Process.Signal(syscall.Signal(0)) == nil // its id may have been another's by then
}

// connect gives a process a pipe for each stream that is set. drain returns once the output has been copied.
func connect(streams Streams, files *execFiles) (drain func(), err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	files[stdinFile], files[stdoutFile], files[stderrFile] = null, null, null
	defer func() {
		if !slices.Contains(files[:], null) {
			_ = null.Close()
		}
	}()
	if streams.In != nil {
		var input *os.File
		if files[stdinFile], input, err = os.Pipe(); err != nil {
			return nil, err
		}
		go func() { // nothing waits for this, since a client may keep its input open
			_, _ = io.Copy(input, streams.In)
			_ = input.Close()
		}()
	}
	var outputs []*os.File
	var copying sync.WaitGroup
	for i, to := range []io.Writer{streams.Out, streams.Err} {
		if to == nil {
			continue
		}
		if i > 0 && to == streams.Out { // one pipe keeps the order
			files[stderrFile] = files[stdoutFile]
			break
		}
		var output *os.File
		if output, files[stdoutFile+i], err = os.Pipe(); err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
		copying.Go(func() { _, _ = io.Copy(to, output); _ = output.Close() })
	}
	return func() {
		for _, output := range outputs { // what it leaves in the background may keep them open
			_ = output.SetReadDeadline(time.Now().Add(time.Second))
		}
		copying.Wait()
	}, nil
}

// An executor is the worker's connection to the process that forks for it. That is started when it is first needed, and again if it dies.
type executor struct {
	mu      sync.Mutex
	control *net.UnixConn
	ended   chan struct{}
}

var theExecutor executor

// send returns what is closed once the executor that got the files has ended.
func (e *executor) send(files execFiles) (ended <-chan struct{}, _ error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.control != nil {
		if err := files.sendTo(e.control); !errors.Is(err, syscall.EPIPE) && !errors.Is(err, syscall.ECONNRESET) {
			return e.ended, err
		}
		_, e.control = e.control.Close(), nil
	}
	ours, theirs, err := socketpair.New()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd, done := copyOfSelf(executorName, theirs), make(chan struct{})
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	go func() {
		defer close(done)
		_ = cmd.Wait()
	}()
	e.control, e.ended = ours, done
	return done, files.sendTo(ours)
}
