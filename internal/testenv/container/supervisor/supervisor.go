// Package supervisor runs a program so that every process it starts ends with it, as in a container.
//
// A process group is not enough, since a daemon leaves its group. So a small
// copy of this executable stands between the caller and the program, and
// inherits the program's orphans. It kills them when the program ends, or when
// its socket to the caller does, which the kernel closes even after SIGKILL.
package supervisor

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/net/bpf"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/socketpair"
)

// A Command describes a program. Args begins with its name.
type Command struct {
	Path      string
	Args, Env []string
	// Root, if set, becomes its "/". Path and Dir are then inside that.
	Root, Dir string
	// User, if set, is who it seems to be, in a user namespace of its own. It has the caller's rights over files.
	User *User
}

// A User is a pair of ids.
type User struct{ UID, GID int }

// Restrictions are what Linux enforces on a program and on all that it starts. Each may be empty.
type Restrictions struct {
	// Ruleset is Landlock's.
	Ruleset *os.File
	// Filter is seccomp's. What it asks is to be answered on [Process.Listener].
	Filter []bpf.RawInstruction
	// Unprivileged takes away root's powers over the system.
	Unprivileged bool
	// Stdout keeps its standard output apart from its standard error.
	Stdout *os.File
}

// A Process is a program that runs under a supervisor.
type Process struct {
	// PID is the program's, and its process group's.
	PID int
	// Listener is set if there is a seccomp filter. It is closed once the program has ended.
	Listener *os.File

	supervisor *exec.Cmd
	control    *net.UnixConn
	replies    *gob.Decoder
	release    func()
}

// The supervisor reads a request, and sends one byte that carries the listener, a started, and the exit status.
type (
	request struct {
		Command
		Filter                []bpf.RawInstruction
		Ruleset, Unprivileged bool
	}
	started struct {
		PID   int
		Error string
	}
)

// Start runs a program, which prints to output. The caller must call [Process.Wait].
func Start(command Command, restrictions Restrictions, output *os.File, sweeper *janitor.Janitor) (*Process, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := socketpair.New()
	if err != nil {
		return nil, err
	}
	p := &Process{control: ours, replies: gob.NewDecoder(ours), supervisor: &exec.Cmd{
		Path: self, Args: []string{processName}, Env: []string{"GOMAXPROCS=2"},
		Stdout: cmp.Or(restrictions.Stdout, output), Stderr: output,
		// It holds the janitor's pipe so that the clean-up waits for it.
		ExtraFiles: []*os.File{theirs, restrictions.Ruleset, sweeper.Pipe},
		// A signal to the caller's group must not end it before its work is done.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	err = p.supervisor.Start()
	_ = theirs.Close()
	if err != nil {
		_ = ours.Close()
		return nil, fmt.Errorf("starting its supervisor: %w", err)
	}
	err = p.launch(request{Command: command, Filter: restrictions.Filter, Ruleset: restrictions.Ruleset != nil, Unprivileged: restrictions.Unprivileged})
	if err != nil {
		p.close()
		return nil, err
	}
	p.release = sweeper.Watch(p.PID) // in case the supervisor itself is killed
	return p, nil
}

func (p *Process) launch(r request) error {
	var reply started
	err := gob.NewEncoder(p.control).Encode(r)
	if err == nil {
		p.Listener, err = receiveFile(p.control)
	}
	if err == nil {
		err = p.replies.Decode(&reply)
	}
	if err != nil {
		return fmt.Errorf("its supervisor died: %w", err)
	}
	if reply.Error != "" {
		return errors.New(reply.Error)
	}
	p.PID = reply.PID
	return nil
}

// Kill ends the program and all that it started. It does not wait for that.
func (p *Process) Kill() { _ = p.control.CloseWrite() }

// Wait returns the program's exit status, in the words of [os.ProcessState], once all that it started has ended too.
func (p *Process) Wait() (status string) {
	err := p.replies.Decode(&status)
	p.release()
	p.close()
	if err != nil {
		return p.supervisor.ProcessState.String()
	}
	return status
}

func (p *Process) close() {
	_ = p.control.Close()
	_ = p.supervisor.Wait()
	if p.Listener != nil {
		_ = p.Listener.Close()
	}
}
