package supervisor

import (
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// restrictThread permanently restricts the calling thread, and all that it starts.
func restrictThread(r request) (listener *os.File, err error) {
	if !r.Ruleset && !r.Unprivileged && len(r.Filter) == 0 {
		return nil, nil
	}
	// Landlock and seccomp demand this. It also keeps root from regaining its capabilities at exec.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("setting no_new_privs: %w", err)
	}
	if r.Unprivileged {
		if err := dropCapabilities(); err != nil {
			return nil, fmt.Errorf("dropping capabilities: %w", err)
		}
	}
	if r.Ruleset {
		if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rulesetFD, 0, 0); errno != 0 {
			return nil, fmt.Errorf("enforcing Landlock rules: %w", errno)
		}
	}
	if len(r.Filter) == 0 {
		return nil, nil
	}
	return loadFilter(r.Filter)
}

func runAs(user User, program *syscall.SysProcAttr) {
	program.Cloneflags = syscall.CLONE_NEWUSER
	program.UidMappings = []syscall.SysProcIDMap{{ContainerID: user.UID, HostID: os.Geteuid(), Size: 1}}
	program.GidMappings = []syscall.SysProcIDMap{{ContainerID: user.GID, HostID: os.Getegid(), Size: 1}}
}

// dropCapabilities leaves root what it needs to read a checkout of another user's, and to listen on port 443.
func dropCapabilities() error {
	const kept = 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_NET_BIND_SERVICE
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var had [2]unix.CapUserData
	if err := unix.Capget(&header, &had[0]); err != nil {
		return err
	}
	left := [2]unix.CapUserData{{Effective: had[0].Effective & kept, Permitted: had[0].Permitted & kept}}
	return unix.Capset(&header, &left[0])
}

func loadFilter(filter []bpf.RawInstruction) (listener *os.File, err error) {
	instructions := make([]unix.SockFilter, len(filter))
	for i, raw := range filter {
		instructions[i] = unix.SockFilter{Code: raw.Op, Jt: raw.Jt, Jf: raw.Jf, K: raw.K}
	}
	program := unix.SockFprog{Len: uint16(len(instructions)), Filter: &instructions[0]}
	load := func(flags uintptr) (uintptr, unix.Errno) {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|flags, uintptr(unsafe.Pointer(&program)))
		return fd, errno
	}
	// From Linux 5.19 on, a signal need not interrupt a call that is being answered.
	fd, errno := load(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL {
		fd, errno = load(0)
	}
	if errno != 0 {
		return nil, fmt.Errorf("loading a seccomp filter: %w", errno)
	}
	return os.NewFile(fd, "listener"), nil
}
