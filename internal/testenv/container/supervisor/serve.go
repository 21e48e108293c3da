package supervisor

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
)

const processName = "seatrial-supervisor"

// The descriptors that a supervisor inherits.
const (
	controlFD = 3 + iota
	rulesetFD
)

// A supervisor starts with each restart of the operator. It runs from init, because initialising
// Kubernetes' packages before main would take far more time and memory than its own work.
func init() {
	if len(os.Args) != 1 || os.Args[0] != processName {
		return
	}
	if err := serve(os.NewFile(controlFD, "control")); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", processName, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(control *os.File) error {
	var r request
	if err := gob.NewDecoder(control).Decode(&r); err != nil {
		return err
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	pid, listener, err := spawn(r)
	reply := started{PID: pid}
	if err != nil {
		reply.Error = err.Error()
	}
	// These fail only if the caller is gone, which the read below finds too.
	replies := gob.NewEncoder(control)
	_, _, _ = sendFile(controlFD, listener), listener.Close(), replies.Encode(reply)
	if err != nil {
		return nil
	}

	go func() {
		_, _ = io.Copy(io.Discard, control)
		stop <- syscall.SIGTERM
	}()
	go func() {
		<-stop
		_ = syscall.Kill(-pid, syscall.SIGKILL)
	}()
	status, err := reapUntil(pid)
	_ = syscall.Kill(-pid, syscall.SIGKILL)
	if err = errors.Join(err, killOrphans()); err != nil {
		return err
	}
	_ = replies.Encode(describe(status))
	return nil
}

// spawn starts the program from a thread of its own. Restrictions bind one
// thread and its children, so the rest of the supervisor stays free.
func spawn(r request) (pid int, listener *os.File, err error) {
	if err := closeFilesOnExec(); err != nil {
		return 0, nil, err
	}
	attributes := &syscall.ProcAttr{Dir: r.Dir, Env: r.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Chroot: r.Root, Setsid: true}}
	if err := adoptOrphans(attributes); err != nil {
		return 0, nil, err
	}
	if r.User != nil {
		runAs(*r.User, attributes.Sys)
	}
	done := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		if listener, err = restrictThread(r); err == nil {
			if pid, err = syscall.ForkExec(r.Path, r.Args, attributes); err != nil {
				err = &os.PathError{Op: "fork/exec", Path: r.Path, Err: err}
			}
		}
		close(done)
		select {} // Linux kills the program when this thread ends
	}()
	<-done
	return pid, listener, err
}

// closeFilesOnExec lets the program inherit no open file but the standard three, not even one from the user's shell.
func closeFilesOnExec() error {
	dir, err := os.Open(openFiles)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// reapUntil collects the children that end, until pid is among them.
func reapUntil(pid int) (status syscall.WaitStatus, err error) {
	for {
		ended, err := syscall.Wait4(-1, &status, 0, nil)
		if ended == pid || err != nil && !errors.Is(err, syscall.EINTR) {
			return status, err
		}
	}
}

func describe(status syscall.WaitStatus) string {
	if status.Signaled() {
		return "signal: " + status.Signal().String()
	}
	return "exit status " + strconv.Itoa(status.ExitStatus())
}
