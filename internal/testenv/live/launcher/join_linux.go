package launcher

import (
	"errors"
	"io"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A call is a system call, with its arguments in memory that does not move.
type call struct {
	number, a, b, c uintptr
	mayFail         bool
}

// forkIntoContainer starts a program in the user and mount namespaces of a container. From any other user namespace,
// a hook could not write to /proc/1/fd/1, nor signal a process that has changed its user.
//
// Only a process with one thread may join a user namespace, and [syscall.ForkExec] has no option for it.
func forkIntoContainer(program string, c Command, files *execFiles) (pid int, _ error) {
	paths, pathsErr := syscall.SlicePtrFromStrings([]string{program, c.Dir})
	args, argsErr := syscall.SlicePtrFromStrings(c.Args)
	env, envErr := syscall.SlicePtrFromStrings(c.Env)
	failures, failed, pipeErr := os.Pipe()
	if err := errors.Join(pathsErr, argsErr, envErr, pipeErr); err != nil {
		return 0, err
	}
	defer failures.Close()
	var pinned runtime.Pinner
	defer pinned.Unpin()
	address := func(of unsafe.Pointer) uintptr {
		pinned.Pin(of)
		return uintptr(of)
	}
	calls := []call{
		{number: unix.SYS_SETNS, a: files[usersFile].Fd(), b: unix.CLONE_NEWUSER}, {number: unix.SYS_SETNS, a: files[mountsFile].Fd(), b: unix.CLONE_NEWNS},
		{number: unix.SYS_SETSID}, {number: unix.SYS_CHDIR, a: address(unsafe.Pointer(paths[1]))},
	}
	for standard, stream := range files[stdinFile : stderrFile+1] {
		calls = append(calls, call{number: unix.SYS_DUP3, a: stream.Fd(), b: uintptr(standard)})
	}
	for _, capability := range unusualCapabilities() {
		calls = append(calls, call{number: unix.SYS_PRCTL, a: unix.PR_CAPBSET_DROP, b: capability, mayFail: true}) // an older kernel has fewer
	}
	calls = append(calls, call{number: unix.SYS_EXECVE, a: address(unsafe.Pointer(paths[0])), b: address(unsafe.Pointer(&args[0])), c: address(unsafe.Pointer(&env[0]))})
	child, errno := fork(calls, failed.Fd())
	if _ = failed.Close(); errno != 0 {
		return 0, errno
	}
	if failure, _ := io.ReadAll(failures); len(failure) > 0 {
		reap(int(child)) // a zombie would keep its container from ending
		return 0, syscall.Errno(failure[0])
	}
	return int(child), nil
}

// fork has a child make the calls, and write the number of the first error to a file. The child has no Go runtime, so it may not grow its stack.
//
//go:nosplit
//go:norace
//go:nocheckptr
func fork(calls []call, failed uintptr) (pid uintptr, errno syscall.Errno) {
	if pid, _, errno = syscall.RawSyscall6(unix.SYS_CLONE, uintptr(syscall.SIGCHLD), 0, 0, 0, 0, 0); pid != 0 || errno != 0 {
		return pid, errno
	}
	for _, c := range calls {
		if _, _, errno = syscall.RawSyscall6(c.number, c.a, c.b, c.c, 0, 0, 0); errno != 0 && !c.mayFail {
			break
		}
	}
	number := byte(errno)
	_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, failed, uintptr(unsafe.Pointer(&number)), 1, 0, 0, 0)
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 1, 0, 0, 0, 0, 0)
	}
}
