// Package launcher starts processes in the namespaces of a container. It needs no root, only
// the user namespace of a worker. It keeps accidents inside, and is no defence against a hostile image.
//
// A copy of this program sets a container up from inside its namespaces, and then becomes its first process. Another, the executor, forks the later ones.
package launcher

import (
	"io"
	"os"
	"os/exec"
	"syscall"
)

// A Command is a program in a container.
type Command struct {
	Args, Env []string
	Dir       string
	User      User
}

// A User is whom a process sees itself as. Every file of the worker's looks like its own.
type User struct {
	UID, GID int
	// AllIDs gives root the [IDs] that it may change to. Without it, a chown succeeds and does nothing.
	AllIDs bool
}

// IDs is how many users and groups a worker has, if it has more than one.
const IDs = 1 << 16

// A FileSystem is what a container sees.
type FileSystem struct {
	// Image is never written to. What the container writes goes to Dir.
	Image, Dir string
	Mounts     []Mount
	// ReadOnly leaves only the Mounts writable, and the image's Volumes.
	ReadOnly bool
	Volumes  []string
}

// A Mount is a file or a folder of the worker's, and its place in a container.
type Mount struct {
	Source, Target string
	ReadOnly       bool
}

// Streams are a process's standard files. Each may be nil.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// A Sandbox is the namespaces that a pod's containers share.
type Sandbox struct{ network, ipc, uts *os.File }

// Network is its network namespace.
func (s *Sandbox) Network() *os.File { return s.network }

// Close lets the namespaces end with their last process.
func (s *Sandbox) Close() { _, _, _ = s.network.Close(), s.ipc.Close(), s.uts.Close() }

// A Process is a container's first. All others there end with it.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
}

// Done is closed once it has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns its exit code, which as in a shell is 128 more than a signal that ended it.
func (p *Process) Wait() int {
	<-p.done
	return exitCode(p.cmd.ProcessState.Sys().(syscall.WaitStatus))
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// Signal does nothing to a process that has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill does not wait for it to end.
func (p *Process) Kill() { p.Signal(syscall.SIGKILL) }

// An Execution is a later process in a container.
type Execution struct {
	// Wait returns its exit code, as [Process.Wait] does.
	Wait func() int
	// Kill ends it with all that it has started, and does not wait for that.
	Kill func()
}

// A SystemError means that this system can run no container at all.
type SystemError struct{ error }
