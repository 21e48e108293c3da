package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// attemptEnv makes the test binary the confined program. It names what to try on the first argument.
const attemptEnv = "SEATRIAL_TEST_ATTEMPT"

func TestMain(m *testing.M) {
	name := os.Getenv(attemptEnv)
	if name == "" {
		os.Exit(m.Run())
	}
	if err := attempts[name](os.Args[1]); err != nil {
		fmt.Print(err)
		os.Exit(1)
	}
}

var attempts = map[string]func(target string) error{
	"read":     func(path string) error { _, err := os.ReadFile(path); return err },
	"write":    func(path string) error { return os.WriteFile(path, []byte("changed"), 0o644) },
	"create":   func(path string) error { return os.WriteFile(path+".new", nil, 0o644) },
	"remove":   os.Remove,
	"rename":   func(path string) error { return os.Rename(path, path+".old") },
	"truncate": func(path string) error { return os.Truncate(path, 0) },
	"truncate by opening": func(path string) error {
		_, err := os.OpenFile(path, os.O_RDONLY|os.O_TRUNC, 0)
		return err
	},
	"chmod": func(path string) error { return os.Chmod(path, 0o600) },
	"chmod by a relative path": func(path string) error {
		return errors.Join(os.Chdir(filepath.Dir(path)), os.Chmod(filepath.Base(path), 0o600))
	},
	"chmod through a link": func(path string) error { return errors.Join(os.Symlink(path, "link"), os.Chmod("link", 0o600)) },
	"chmod an open file":   opened(func(file *os.File) error { return file.Chmod(0o600) }),
	"chmod through /proc":  opened(func(file *os.File) error { return os.Chmod(fmt.Sprint("/proc/self/fd/", file.Fd()), 0o600) }),
	"chmod while undumpable": func(path string) error {
		return errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), os.Chmod(path, 0o600))
	},
	"chown": func(path string) error { return os.Chown(path, os.Getuid(), os.Getgid()) },
	"chown its own link to": func(path string) error {
		return errors.Join(os.Symlink(path, "link"), os.Lchown("link", os.Getuid(), -1))
	},
	"set times": func(path string) error { return os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)) },
	"set an extended attribute": func(path string) error {
		if err := unix.Setxattr(path, "user.test", []byte("x"), 0); !errors.Is(err, unix.ENOTSUP) { // as on an older tmpfs
			return err
		}
		return nil
	},
	"reopen its output": func(string) error { return os.WriteFile("/dev/stdout", nil, 0) },

	"dial TCP":         dial("tcp"),
	"dial Unix":        dial("unix"),
	"serve itself TCP": serveItself("tcp"), "serve itself Unix": serveItself("unix"),
	"dial TCP over IPv6": withSocket(unix.AF_INET6, unix.SOCK_STREAM, func(fd int, to netip.AddrPort) error {
		return unix.Connect(fd, &unix.SockaddrInet6{Addr: to.Addr().As16(), Port: int(to.Port())})
	}),
	"dial with Fast Open": withSocket(unix.AF_INET, unix.SOCK_STREAM, func(fd int, to netip.AddrPort) error {
		return unix.Sendto(fd, []byte("x"), unix.MSG_FASTOPEN, inet4(to))
	}),
	"sendto": withSocket(unix.AF_INET, unix.SOCK_DGRAM, func(fd int, to netip.AddrPort) error {
		return unix.Sendto(fd, []byte("x"), 0, inet4(to))
	}),
	"sendmsg": withSocket(unix.AF_INET, unix.SOCK_DGRAM, func(fd int, to netip.AddrPort) error {
		return unix.Sendmsg(fd, []byte("x"), nil, inet4(to), 0)
	}),
	"send to a Unix socket": func(path string) error {
		fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
		return errors.Join(err, unix.Sendto(fd, []byte("x"), 0, &unix.SockaddrUnix{Name: path}))
	},
	"ask over UDP": func(address string) error {
		conn, err := net.Dial("udp", address)
		if err != nil {
			return err
		}
		_, _ = conn.Write([]byte("?"))
		answer := make([]byte, 64)
		n, err := conn.Read(answer)
		fmt.Print(string(answer[:n]))
		return err
	},
	"list addresses": func(string) error { _, err := net.InterfaceAddrs(); return err },

	// SIGCONT is checked like any other signal, and harms no one.
	"signal":          withPID(func(pid int) error { return unix.Kill(pid, unix.SIGCONT) }),
	"signal a group":  withPID(func(pid int) error { return unix.Kill(-pid, unix.SIGCONT) }),
	"signal a thread": withPID(func(pid int) error { return unix.Tgkill(pid, pid, unix.SIGCONT) }),
	"signal by pidfd": withPID(func(pid int) error {
		fd, err := unix.PidfdOpen(pid, 0)
		return errors.Join(err, unix.PidfdSendSignal(fd, unix.SIGCONT, nil, 0))
	}),
}

func opened(use func(*os.File) error) func(string) error {
	return func(path string) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		return use(file)
	}
}

func dial(network string) func(string) error {
	return func(address string) error { _, err := net.Dial(network, address); return err }
}

func serveItself(network string) func(string) error {
	return func(address string) error {
		listener, err := net.Listen(network, address)
		if err != nil {
			return err
		}
		return errors.Join(dial(network)(listener.Addr().String()), dial(network)(listener.Addr().String()), listener.Close())
	}
}

func withSocket(family, kind int, use func(int, netip.AddrPort) error) func(string) error {
	return func(address string) error {
		fd, err := unix.Socket(family, kind, 0)
		if err != nil {
			return err
		}
		return use(fd, netip.MustParseAddrPort(address))
	}
}

func inet4(address netip.AddrPort) unix.Sockaddr {
	return &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
}

// withPID starts a helper of its own if the target is no process id.
func withPID(use func(int) error) func(string) error {
	return func(target string) error {
		pid, err := strconv.Atoi(target)
		if err != nil {
			helper, _, err := idle()
			if err != nil {
				return err
			}
			pid = helper.Process.Pid
		}
		return use(pid)
	}
}

// idle starts a process in a session of its own, which lives until its input ends.
func idle() (*exec.Cmd, io.Closer, error) {
	cmd := exec.Command("/bin/sh", "-c", "read line")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	return cmd, input, cmd.Start()
}
