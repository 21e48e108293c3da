package launcher

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/testenv/socketpair"
)

// Prepare is for a worker that is the first process of its own PID namespace, so that no container outlives it.
// It returns once dir is a file system in memory, which ends with the worker too.
func Prepare(dir string) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return unix.Mount("tmpfs", dir, "tmpfs", 0, "mode=755")
}

// onOwnThread runs f on a thread that ends with it, so that f may change its namespaces.
func onOwnThread(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		result <- f()
	}()
	return <-result
}

// NewSandbox has no network interface but its loopback, which is down.
func NewSandbox(hostname string) (*Sandbox, error) {
	s := &Sandbox{}
	return s, onOwnThread(func() error {
		if err := unix.Unshare(unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS); err != nil {
			return err
		}
		var errs [4]error
		s.network, errs[0] = os.Open("/proc/thread-self/ns/net")
		s.ipc, errs[1] = os.Open("/proc/thread-self/ns/ipc")
		s.uts, errs[2] = os.Open("/proc/thread-self/ns/uts")
		errs[3] = unix.Sethostname([]byte(hostname))
		return errors.Join(errs[:]...)
	})
}

// Do runs f inside the sandbox. The goroutines that f starts are outside.
func (s *Sandbox) Do(f func() error) error {
	return onOwnThread(func() error {
		if err := errors.Join(join(s.network), join(s.ipc), join(s.uts)); err != nil {
			return err
		}
		return f()
	})
}

func join(namespace *os.File) error { return unix.Setns(int(namespace.Fd()), 0) }

// Start runs a container's first process.
func (s *Sandbox) Start(files FileSystem, command Command, streams Streams) (*Process, error) {
	ours, theirs, err := socketpair.New()
	if err != nil {
		return nil, err
	}
	defer func() { _ = ours.Close() }()
	p := &Process{done: make(chan struct{}), cmd: copyOfSelf(launcherName, theirs)}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append(p.cmd.Env, "GOGC=off"), streams.Out, streams.Err
	if streams.In != nil { // with Stdin, Wait would wait for a client that keeps its input open
		input, err := p.cmd.StdinPipe()
		if err != nil {
			return nil, errors.Join(err, theirs.Close())
		}
		go func() {
			_, _ = io.Copy(input, streams.In)
			_ = input.Close()
		}()
	}
	p.cmd.SysProcAttr = asUser(command.User)
	p.cmd.SysProcAttr.Cloneflags, p.cmd.SysProcAttr.AmbientCaps = unix.CLONE_NEWUSER|unix.CLONE_NEWPID|unix.CLONE_NEWNS, AllCapabilities()
	err = s.Do(p.cmd.Start)
	if _ = theirs.Close(); err != nil {
		return nil, SystemError{err}
	}
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // ProcessState says how it ended
	}()
	_ = gob.NewEncoder(ours).Encode(request{command, files}) // if it has died, that shows as its exit
	if failure, _ := io.ReadAll(ours); len(failure) > 0 {
		<-p.done
		if failure[0] == systemFailure {
			return nil, SystemError{errors.New(string(failure[1:]))}
		}
		return nil, errors.New(string(failure[1:]))
	}
	return p, nil
}

func copyOfSelf(name string, control *os.File) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: []string{name}, Env: []string{"GOMAXPROCS=1"}, ExtraFiles: []*os.File{control}}
}

// asUser gives a container a user namespace of its own.
func asUser(user User) *syscall.SysProcAttr {
	mapping := func(id int) []syscall.SysProcIDMap {
		if user.AllIDs { // no range may span two of the worker's, and a user's own id is apart from the subordinate ones
			return []syscall.SysProcIDMap{{Size: 1}, {ContainerID: 1, HostID: 1, Size: IDs - 1}}
		}
		return []syscall.SysProcIDMap{{ContainerID: id, Size: 1}}
	}
	return &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER, Setsid: true, UidMappings: mapping(user.UID), GidMappings: mapping(user.GID), GidMappingsEnableSetgroups: user.AllIDs,
	}
}

// AllCapabilities are what a new process that is not root must be given to keep its powers in a user namespace.
func AllCapabilities() (all []uintptr) {
	for capability := range uintptr(unix.CAP_SETFCAP + 1) {
		all = append(all, capability)
	}
	return all
}
