package launcher

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/testenv/socketpair"
)

// Exec runs one more process in the container of a first one.
func (p *Process) Exec(command Command, streams Streams) (*Execution, error) {
	var files execFiles
	defer files.closeUpTo(networkFile) // the rest are the sandbox's
	files[networkFile], files[ipcFile], files[utsFile] = p.sandbox.network, p.sandbox.ipc, p.sandbox.uts
	if !p.openContainer(&files) {
		return nil, errors.New("the container does not run")
	}
	call, theirs, err := socketpair.New()
	if err != nil {
		return nil, err
	}
	files[callFile] = theirs
	drain, err := connect(streams, &files)
	if err == nil {
		err = theExecutor.send(files)
	}
	files.closeUpTo(networkFile) // so that the executor's end shows as the end of each
	replies, failure := gob.NewDecoder(call), ""
	if err == nil {
		err = errors.Join(gob.NewEncoder(call).Encode(command), replies.Decode(&failure))
	}
	if err == nil && failure != "" {
		err = errors.New(failure)
	}
	if err != nil {
		_ = call.Close()
		return nil, err
	}
	return &Execution{Kill: func() { _ = gob.NewEncoder(call).Encode(true) }, Wait: sync.OnceValue(func() int {
		code := 128 + int(syscall.SIGKILL) // if the executor was killed
		_, _ = replies.Decode(&code), call.Close()
		drain()
		return code
	})}, nil
}

func (p *Process) openContainer(files *execFiles) bool {
	for place, name := range map[int]string{rootFile: "root", processesFile: "ns/pid", usersFile: "ns/user", mountsFile: "ns/mnt"} {
		var err error
		if files[place], err = os.Open(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, name)); err != nil {
			return false
		}
	}
	return p.cmd.Process.Signal(syscall.Signal(0)) == nil // its id may have been another's by then
}

// connect gives a process a pipe for each stream. drain returns once the output has been copied.
func connect(streams Streams, files *execFiles) (drain func(), err error) {
	var input *os.File
	if files[stdinFile], input, err = os.Pipe(); err != nil {
		return nil, err
	}
	go func() { // nothing waits for this, since a client may keep its input open
		if streams.In != nil {
			_, _ = io.Copy(input, streams.In)
		}
		_ = input.Close()
	}()
	var outputs []*os.File
	var copying sync.WaitGroup
	for i, to := range []io.Writer{streams.Out, streams.Err} {
		if i > 0 && to == streams.Out { // one pipe keeps the order
			files[stderrFile] = files[stdoutFile]
			break
		}
		var output *os.File
		if output, files[stdoutFile+i], err = os.Pipe(); err != nil {
			return nil, err
		}
		if outputs = append(outputs, output); to == nil {
			to = io.Discard
		}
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
}

var theExecutor executor

func (e *executor) send(files execFiles) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.control != nil {
		if files.sendTo(e.control) == nil {
			return nil
		}
		_, e.control = e.control.Close(), nil
	}
	ours, theirs, err := socketpair.New()
	if err != nil {
		return err
	}
	defer theirs.Close()
	cmd := copyOfSelf(executorName, theirs)
	if err := cmd.Start(); err != nil {
		return errors.Join(err, ours.Close())
	}
	go func() { _ = cmd.Wait() }()
	e.control = ours
	return files.sendTo(ours)
}
