package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/testenv/container/supervisor"
)

// A guard judges the system calls that the filter asks about.
type guard struct {
	Policy
	program *supervisor.Process
}

// judge returns nil for a call that may go on, errDone, or the error that it fails with.
func (g guard) judge(c *call) error {
	if change, found := fileChanges[c.number]; found {
		return g.changeFile(c, change)
	}
	switch c.number {
	case unix.SYS_CONNECT:
		return g.connect(c)
	case unix.SYS_SENDTO:
		return g.send(c, c.args[4], uint32(c.args[5]))
	case unix.SYS_SENDMSG:
		return g.sendMessages(c, 1)
	case unix.SYS_SENDMMSG:
		return g.sendMessages(c, uint32(c.args[2]))
	default:
		return g.signal(c)
	}
}

// errDone has a call succeed without the kernel, since the guard has done its work.
var errDone = errors.New("done in its place")

// The kernel's structs, from seccomp_unotify(2).
type (
	notification struct {
		id        uint64
		thread, _ uint32
		number    int32
		_         uint32 // architecture
		_         uint64 // instruction pointer
		args      [6]uint64
	}
	response struct {
		id    uint64
		_     int64 // return value
		errno int32
		flags uint32
	}
	addition struct {
		id                             uint64
		flags, source, target, fdFlags uint32
	}
)

// A call is a system call whose thread waits for an answer.
type call struct {
	notification
	listener uintptr
}

// serve answers calls until the listener is closed. They fail from then on.
func serve(listener *os.File, judge func(*call) error) {
	conn, err := listener.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Read(func(fd uintptr) (done bool) {
		for pending(fd) {
			c := call{listener: fd}
			if ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, &c.notification) != nil {
				continue // a signal has taken the thread out of its call
			}
			// Before Linux 5.5 a call cannot be told to go on. It must fail rather than hang, for Try to find.
			if err := ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, respond(c.id, judge(&c))); errors.Is(err, unix.EINVAL) {
				_ = ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, respond(c.id, unix.ENOSYS))
			}
		}
		return false
	})
}

// pending must be asked first, since receiving blocks even on a non-blocking listener.
func pending(listener uintptr) bool {
	for {
		fds := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		// The listener reports POLLERR if a signal interrupts its wait for a lock.
		if _, err := unix.Poll(fds, 0); !errors.Is(err, unix.EINTR) && fds[0].Revents != unix.POLLERR {
			return fds[0].Revents&unix.POLLIN != 0
		}
	}
}

func respond(id uint64, verdict error) *response {
	switch {
	case verdict == nil:
		return &response{id: id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	case errors.Is(verdict, errDone):
		return &response{id: id}
	}
	errno := unix.EPERM
	errors.As(verdict, &errno)
	return &response{id: id, errno: -int32(errno)}
}

func ioctl[T any](fd, request uintptr, argument *T) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(unsafe.Pointer(argument))); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}

// intArg is an argument of C's type int.
func (c *call) intArg(i int) int { return int(int32(c.args[i])) }

// proc is the path of one of the thread's files under /proc.
func (c *call) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", c.thread, name) }

func (c *call) descriptor(fd int) string { return c.proc("fd/" + strconv.Itoa(fd)) }

// read returns fewer bytes than asked for where the thread's memory ends.
func (c *call) read(address uint64, size int) []byte {
	memory, err := os.Open(c.proc("mem"))
	if err != nil {
		return nil
	}
	defer memory.Close()
	data := make([]byte, size)
	n, _ := memory.ReadAt(data, int64(address))
	return data[:n]
}

func (c *call) readPath(address uint64) (string, error) {
	path, _, ends := bytes.Cut(c.read(address, unix.PathMax), []byte{0})
	if !ends {
		return "", unix.EFAULT
	}
	return string(path), nil
}

// fdInfo returns a number that the kernel lists about one of the thread's descriptors.
func (c *call) fdInfo(fd int, key string, base int) (int, error) {
	info, _ := os.ReadFile(c.proc("fdinfo/" + strconv.Itoa(fd)))
	for line := range strings.Lines(string(info)) {
		if value, found := strings.CutPrefix(line, key+":"); found {
			number, err := strconv.ParseInt(strings.TrimSpace(value), base, 0)
			return int(number), err
		}
	}
	return 0, unix.EBADF
}

// replace puts a copy of our descriptor in place of one of the thread's.
func (c *call) replace(theirs, ours int) error {
	flags, err := c.fdInfo(theirs, "flags", 8)
	if err != nil {
		return err
	}
	if err := unix.SetNonblock(ours, flags&unix.O_NONBLOCK != 0); err != nil {
		return err
	}
	return ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &addition{
		id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, source: uint32(ours), target: uint32(theirs), fdFlags: uint32(flags & unix.O_CLOEXEC),
	})
}
