package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/container/supervisor"
)

// A fixture runs the attempts under one version of Landlock.
type fixture struct {
	*testing.T
	version abi
	sweeper *janitor.Janitor
	policy  Policy
}

// onEachKernel runs a test with only what Ubuntu 22.04 has, what 24.04 has, and all that this kernel has.
func onEachKernel(t *testing.T, test func(*fixture)) {
	newest, err := landlockABI()
	if err != nil {
		t.Skip(err)
	}
	versions := slices.Compact([]abi{1, min(4, newest), newest})
	if testing.Short() { // under the race detector each attempt takes a second to start
		versions = []abi{newest}
	}
	for _, version := range versions {
		t.Run(fmt.Sprint("ABI ", version), func(t *testing.T) {
			sweeper := must(janitor.Start())
			defer sweeper.Close()
			system := []string{must(os.Executable()), "/usr", "/bin", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/proc"}
			test(&fixture{T: t, version: version, sweeper: sweeper, policy: Policy{Dir: t.TempDir(), Readable: system}})
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *fixture) try(attempt, target string, confined bool) (output string, succeeded bool) {
	read, write, err := os.Pipe()
	if err != nil {
		f.Fatal(err)
	}
	defer read.Close()
	self := must(os.Executable())
	command := supervisor.Command{Path: self, Args: []string{self, target}, Env: []string{attemptEnv + "=" + attempt}, Dir: must(os.MkdirTemp(f.policy.Dir, ""))}
	var process *supervisor.Process
	if confined {
		process = must(f.policy.start(f.version, command, write, f.sweeper))
	} else {
		process = must(supervisor.Start(command, supervisor.Restrictions{}, write, f.sweeper))
	}
	_ = write.Close()
	succeeded = process.Wait() == "exit status 0"
	return string(must(io.ReadAll(read))), succeeded
}

func (f *fixture) allows(attempt, target string) (output string) {
	f.Helper()
	output, succeeded := f.try(attempt, target, true)
	if !succeeded {
		f.Errorf("it cannot %s %s: %s", attempt, target, output)
	}
	return output
}

// denies also makes the attempt with no sandbox, to show that it is the sandbox which stops it.
func (f *fixture) denies(attempt, target, with string) {
	f.Helper()
	if output, succeeded := f.try(attempt, target, true); succeeded || !strings.Contains(output, with) {
		f.Errorf("%s %s: got %q, want %q", attempt, target, output, with)
	} else if output, succeeded := f.try(attempt, target, false); !succeeded {
		f.Logf("this system cannot %s at all: %s", attempt, output)
		if !slices.Contains([]string{"dial TCP over IPv6", "dial with Fast Open"}, attempt) {
			f.Fail()
		}
	}
}

func fileIn(dir string) string {
	file := must(os.CreateTemp(dir, ""))
	defer file.Close()
	must(file.WriteString("precious"))
	return file.Name()
}

func TestItChangesOnlyItsOwnFiles(t *testing.T) {
	onEachKernel(t, func(f *fixture) {
		// Its name begins like that of the program's own folder.
		project := f.policy.Dir + "-project"
		if err := os.Mkdir(project, 0o755); err != nil {
			f.Fatal(err)
		}
		f.policy.Readable = append(f.policy.Readable, project)
		for _, attempt := range []string{
			"write", "create", "remove", "rename", "truncate", "chown", "set times", "set an extended attribute",
			"chmod", "chmod by a relative path", "chmod through a link", "chmod an open file", "chmod through /proc", "chmod while undumpable",
		} {
			f.allows(attempt, fileIn(f.policy.Dir))
			f.denies(attempt, fileIn(project), "permission denied")
		}
		f.denies("truncate by opening", fileIn(project), "permission denied")
		f.allows("chown its own link to", fileIn(project))
		f.allows("write", os.DevNull)
		f.allows("reopen its output", "")

		f.allows("read", fileIn(project))
		f.denies("read", fileIn(f.TempDir()), "permission denied")
		f.denies("read", fmt.Sprintf("/proc/%d/environ", os.Getpid()), "permission denied")
	})
}

func (f *fixture) listen(network, address string) string {
	listener := must(net.Listen(network, address))
	f.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

// answer replies to each datagram with the text.
func (f *fixture) answer(network, address, text string) string {
	conn := must(net.ListenPacket(network, address))
	f.Cleanup(func() { _ = conn.Close() })
	go func() {
		for {
			_, client, err := conn.ReadFrom(make([]byte, 1))
			if err != nil {
				return
			}
			_, _ = conn.WriteTo([]byte(text), client)
		}
	}()
	return conn.LocalAddr().String()
}

func TestItReachesOnlyItsServerAndItself(t *testing.T) {
	onEachKernel(t, func(f *fixture) {
		refused := make(chan netip.AddrPort, 16)
		f.policy.Refused = func(address netip.AddrPort) { refused <- address }
		f.policy.Server = netip.MustParseAddrPort(f.listen("tcp", "127.0.0.1:0"))
		f.policy.Resolver = netip.MustParseAddrPort(f.answer("udp", "127.0.0.1:0", "the resolver"))

		f.allows("dial TCP", f.policy.Server.String())
		f.allows("serve itself TCP", "127.0.0.1:0")
		f.allows("list addresses", "")
		otherHost := f.listen("tcp", fmt.Sprint("127.0.0.2:", f.policy.Server.Port()))
		f.denies("dial TCP", otherHost, "connection refused")
		if len(refused) != 1 || (<-refused).String() != otherHost {
			f.Errorf("the dial of %s was not the one recorded", otherHost)
		}
		otherPort := f.listen("tcp", "127.0.0.1:0")
		f.denies("dial TCP", otherPort, "connection refused")
		f.denies("dial with Fast Open", otherPort, "connection refused")
		f.denies("dial TCP over IPv6", otherPort, "")

		udp := f.answer("udp", "127.0.0.1:0", "the user's server")
		f.denies("sendto", udp, "connection refused")
		f.denies("sendmsg", udp, "connection refused")
		if got := f.allows("ask over UDP", udp); got != "the resolver" {
			f.Errorf("it was answered by %q", got)
		}

		// The test's own folders have names too long for a socket.
		f.policy.Readable = append(f.policy.Readable, f.sweeper.Dir)
		f.denies("dial Unix", f.listen("unix", filepath.Join(f.sweeper.Dir, "engine.sock")), "permission denied")
		f.denies("send to a Unix socket", f.answer("unixgram", filepath.Join(f.sweeper.Dir, "log.sock"), ""), "permission denied")
		f.denies("dial Unix", f.listen("unix", "@"+rand.Text()), "connection refused")
		f.allows("serve itself Unix", "own.sock")
		f.allows("serve itself Unix", "@"+rand.Text())
	})
}

func TestTryTellsWhetherAProgramRunsUnderAPolicy(t *testing.T) {
	if _, err := landlockABI(); err != nil {
		t.Skip(err)
	}
	sweeper := must(janitor.Start())
	defer sweeper.Close()
	if err := errors.Join(Check(sweeper), Policy{SignalsOnly: true}.Try(sweeper)); err != nil {
		t.Error(err)
	}
	if err := (Policy{Dir: sweeper.Dir}).Try(sweeper); err == nil {
		t.Error("a shell that cannot be read was taken to work")
	}
}

func TestItSignalsOnlyItsOwnProcesses(t *testing.T) {
	other, input, err := idle()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = input.Close(), other.Wait() }()
	onEachKernel(t, func(f *fixture) {
		for _, f.policy.SignalsOnly = range []bool{false, true} {
			for _, attempt := range []string{"signal", "signal a group", "signal a thread", "signal by pidfd"} {
				f.allows(attempt, "its helper")
				f.denies(attempt, strconv.Itoa(other.Process.Pid), "operation not permitted")
			}
		}
	})
}
