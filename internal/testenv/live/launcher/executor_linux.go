package launcher

import (
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// One process forks for all of a worker's execs. To start a copy of seatrial for each would take a third of a
// live run's processor time, and a fork of the worker itself would make it fault on each page of its heap again.
const executorName = "seatrial-executor"

// execFiles are a request to the executor.
type execFiles [utsFile + 1]*os.File

const (
	// callFile is a socket. The worker sends a Command, and perhaps the wish to kill it. The executor
	// answers with a startReply, and then with the exit code.
	callFile = iota
	stdinFile
	stdoutFile
	stderrFile
	rootFile
	processesFile
	usersFile
	mountsFile
	networkFile
	ipcFile
	utsFile
)

type startReply struct {
	PID     int
	Failure string
}

func (f *execFiles) close() {
	for _, file := range f {
		_ = file.Close() // it may be nil, or closed
	}
}

func (f *execFiles) sendTo(control *net.UnixConn) error {
	var fds []int
	for _, file := range f {
		fds = append(fds, int(file.Fd()))
	}
	_, _, err := control.WriteMsgUnix([]byte{0}, unix.UnixRights(fds...), nil)
	return err
}

func (f *execFiles) receiveFrom(control *net.UnixConn) error {
	rights := make([]byte, len(unix.UnixRights(make([]int, len(f))...)))
	if _, _, _, _, err := control.ReadMsgUnix(make([]byte, 1), rights); err != nil {
		return err
	}
	header, data, _, err := unix.ParseOneSocketControlMessage(rights)
	if err != nil {
		return err
	}
	fds, err := unix.ParseUnixRights(&unix.SocketControlMessage{Header: header, Data: data})
	for i, fd := range fds {
		f[i] = os.NewFile(uintptr(fd), "")
	}
	return err
}

// serveExecs returns when the worker has ended.
func serveExecs(control *os.File) error {
	conn, err := net.FileConn(control)
	for err == nil {
		files := new(execFiles)
		if err = files.receiveFrom(conn.(*net.UnixConn)); err == nil {
			go serveExec(files)
		}
	}
	return err
}

func serveExec(files *execFiles) {
	call, err := net.FileConn(files[callFile]) // unlike a file's, its Close ends a Read
	if err != nil {
		files.close()
		return
	}
	defer func() { _ = call.Close() }()
	requests, replies := gob.NewDecoder(call), gob.NewEncoder(call)
	var command Command
	var pid int
	if err = requests.Decode(&command); err == nil {
		pid, err = startIn(files, command)
	}
	if files.close(); err != nil {
		_ = replies.Encode(startReply{Failure: err.Error()})
		return
	}
	_ = replies.Encode(startReply{PID: pid})
	go func() {
		if requests.Decode(new(bool)) == nil {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
		}
	}()
	_ = replies.Encode(reap(pid))
}

// reap waits for a child, and returns its exit code.
func reap(pid int) int {
	status := syscall.WaitStatus(syscall.SIGKILL) // for one that a dying executor has reaped
	for {
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return exitCode(status)
		}
	}
}

// startIn makes the program this process's child, since only a child enters a PID namespace.
func startIn(files *execFiles, c Command) (pid int, _ error) {
	program, err := LookPath(fmt.Sprintf("/proc/self/fd/%d", files[rootFile].Fd()), c)
	if err != nil {
		return 0, err
	}
	sandbox := Sandbox{network: files[networkFile], ipc: files[ipcFile], uts: files[utsFile]}
	err = sandbox.Do(func() (err error) {
		if err := prepareThread(c.User); err != nil {
			return err
		}
		if err := join(files[processesFile]); err != nil {
			return err
		}
		if pid, err = forkIntoContainer(program, c, files); err != nil {
			return &os.PathError{Op: "exec", Path: program, Err: err}
		}
		return nil
	})
	return pid, err
}
