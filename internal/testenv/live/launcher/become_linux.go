package launcher

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const launcherName = "seatrial-launcher"

// controlFD is the socket that a copy of this program inherits.
const controlFD = 3

// A launcher reads a request. If it fails, it answers with one of these bytes and a message.
const systemFailure, containerFailure = 's', 'c'

type request struct {
	Command
	Files FileSystem
}

// It runs from init, as a supervisor does, and so on the main thread and before Kubernetes' packages are initialised.
func init() {
	if len(os.Args) != 1 || os.Args[0] != launcherName && os.Args[0] != executorName {
		return
	}
	control := os.NewFile(controlFD, "control")
	if os.Args[0] == executorName {
		_ = serveExecs(control)
		os.Exit(0)
	}
	var r request
	err := gob.NewDecoder(control).Decode(&r)
	if err == nil {
		err = become(r.Command, r.Files)
	}
	sort := containerFailure
	if _, is := errors.AsType[SystemError](err); is {
		sort = systemFailure
	}
	fmt.Fprintf(control, "%c%v", sort, err)
	os.Exit(1)
}

// become makes this process a container's first. It returns only if it fails.
func become(c Command, files FileSystem) error {
	if err := files.enter(c.Dir); err != nil {
		return err
	}
	program, err := LookPath("/", c)
	if err := cmp.Or(err, os.Chdir(c.Dir), prepareThread(c.User), dropCapabilities()); err != nil {
		return err
	}
	return &os.PathError{Op: "exec", Path: program, Err: syscall.Exec(program, c.Args, c.Env)}
}

// prepareThread sets what a program inherits.
func prepareThread(user User) error {
	// A worker yields to other processes, and an application with timeouts must not.
	_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_NORMAL}, 0)
	unix.Umask(0o022)
	err := unix.CloseRange(controlFD, ^uint(0), unix.CLOSE_RANGE_CLOEXEC)
	if err == nil && !user.AllIDs {
		err = os.NewSyscallError("seccomp", ignoreChown())
	}
	if err != nil {
		return SystemError{err}
	}
	return nil
}

// usualCapabilities are those that root has under containerd.
var usualCapabilities = []uintptr{
	unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_KILL, unix.CAP_SETGID, unix.CAP_SETUID, unix.CAP_SETPCAP,
	unix.CAP_NET_BIND_SERVICE, unix.CAP_NET_RAW, unix.CAP_SYS_CHROOT, unix.CAP_MKNOD, unix.CAP_AUDIT_WRITE, unix.CAP_SETFCAP,
}

func unusualCapabilities() (others []uintptr) {
	for capability := range uintptr(unix.CAP_LAST_CAP + 1) {
		if !slices.Contains(usualCapabilities, capability) {
			others = append(others, capability)
		}
	}
	return others
}

// dropCapabilities takes effect with the exec. Root then has the usual ones, and any other user none.
func dropCapabilities() error {
	for _, capability := range unusualCapabilities() {
		_ = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0) // an older kernel has fewer
	}
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	return unix.Capset(&header, &sets[0])
}

// ignoreChown is for a namespace with one user, where any other owner would be an error. Many an init container does nothing else.
func ignoreChown() error {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the number of the call
	for i, call := range chownCalls {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jt: uint8(len(chownCalls) - i)})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
