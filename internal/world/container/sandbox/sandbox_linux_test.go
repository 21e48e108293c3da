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
	"github.com/seatrial/seatrial/internal/world/container/supervisor"
)

// A bench makes attempts under one version of Landlock.
type bench struct {
	*testing.T
	version abi
	sweeper *janitor.Janitor
	policy  Policy
}

// onEachKernel runs a test with only what Ubuntu 22.04 has, what 24.04 has, and all that this kernel has.
func onEachKernel(t *testing.T, test func(*bench)) {
	newest, err := landlockABI()
	if err != nil {
		t.Skip(err)
	}
	for _, version := range slices.Compact([]abi{1, min(4, newest), newest}) {
		t.Run(fmt.Sprint("ABI ", version), func(t *testing.T) {
			sweeper := must(janitor.Start())
			defer sweeper.Close()
			system := []string{must(os.Executable()), "/usr", "/bin", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/proc"}
			test(&bench{T: t, version: version, sweeper: sweeper, policy: Policy{Dir: t.TempDir(), Readable: system}})
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (b *bench) try(attempt, target string, confined bool) (output string, succeeded bool) {
	read, write, err := os.Pipe()
	if err != nil {
		b.Fatal(err)
	}
	defer read.Close()
	self := must(os.Executable())
	command := supervisor.Command{Path: self, Args: []string{self, target}, Env: []string{attemptEnv + "=" + attempt}, Dir: must(os.MkdirTemp(b.policy.Dir, ""))}
	var process *supervisor.Process
	if confined {
		process = must(b.policy.start(b.version, command, write, b.sweeper))
	} else {
		process = must(supervisor.Start(command, supervisor.Restrictions{}, write, b.sweeper))
	}
	_ = write.Close()
	succeeded = process.Wait() == "exit status 0"
	return string(must(io.ReadAll(read))), succeeded
}

func (b *bench) allows(attempt, target string) (output string) {
	b.Helper()
	output, succeeded := b.try(attempt, target, true)
	if !succeeded {
		b.Errorf("it cannot %s %s: %s", attempt, target, output)
	}
	return output
}

// denies also makes the attempt with no sandbox, to show that it is the sandbox which stops it.
func (b *bench) denies(attempt, target, with string) {
	b.Helper()
	if output, succeeded := b.try(attempt, target, true); succeeded || !strings.Contains(output, with) {
		b.Errorf("%s %s: got %q, want %q", attempt, target, output, with)
	} else if output, succeeded := b.try(attempt, target, false); !succeeded {
		b.Logf("this system cannot %s at all: %s", attempt, output)
		if !slices.Contains([]string{"dial TCP over IPv6", "dial with Fast Open"}, attempt) {
			b.Fail()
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
	onEachKernel(t, func(b *bench) {
		// Its name begins like that of the program's own folder.
		project := b.policy.Dir + "-project"
		if err := os.Mkdir(project, 0o755); err != nil {
			b.Fatal(err)
		}
		b.policy.Readable = append(b.policy.Readable, project)
		for _, attempt := range []string{
			"write", "create", "remove", "rename", "truncate", "chown", "set times", "set an extended attribute",
			"chmod", "chmod by a relative path", "chmod through a link", "chmod an open file", "chmod through /proc", "chmod while undumpable",
		} {
			b.allows(attempt, fileIn(b.policy.Dir))
			b.denies(attempt, fileIn(project), "permission denied")
		}
		b.denies("truncate by opening", fileIn(project), "permission denied")
		b.allows("chown its own link to", fileIn(project))
		b.allows("write", os.DevNull)
		b.allows("reopen its output", "")

		b.allows("read", fileIn(project))
		b.denies("read", fileIn(b.TempDir()), "permission denied")
		b.denies("read", fmt.Sprintf("/proc/%d/environ", os.Getpid()), "permission denied")
	})
}

func (b *bench) listen(network, address string) string {
	listener := must(net.Listen(network, address))
	b.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

// answer replies to each datagram with the text.
func (b *bench) answer(network, address, text string) string {
	conn := must(net.ListenPacket(network, address))
	b.Cleanup(func() { _ = conn.Close() })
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
	onEachKernel(t, func(b *bench) {
		refused := make(chan netip.AddrPort, 16)
		b.policy.Refused = func(address netip.AddrPort) { refused <- address }
		b.policy.Server = netip.MustParseAddrPort(b.listen("tcp", "127.0.0.1:0"))
		b.policy.Resolver = netip.MustParseAddrPort(b.answer("udp", "127.0.0.1:0", "the resolver"))

		b.allows("dial TCP", b.policy.Server.String())
		b.allows("serve itself TCP", "127.0.0.1:0")
		b.allows("list addresses", "")
		otherHost := b.listen("tcp", fmt.Sprint("127.0.0.2:", b.policy.Server.Port()))
		b.denies("dial TCP", otherHost, "connection refused")
		if len(refused) != 1 || (<-refused).String() != otherHost {
			b.Errorf("the dial of %s was not the one recorded", otherHost)
		}
		otherPort := b.listen("tcp", "127.0.0.1:0")
		b.denies("dial TCP", otherPort, "connection refused")
		b.denies("dial with Fast Open", otherPort, "connection refused")
		b.denies("dial TCP over IPv6", otherPort, "")

		udp := b.answer("udp", "127.0.0.1:0", "the user's server")
		b.denies("sendto", udp, "connection refused")
		b.denies("sendmsg", udp, "connection refused")
		if got := b.allows("ask over UDP", udp); got != "the resolver" {
			b.Errorf("it was answered by %q", got)
		}

		// The test's own folders have names too long for a socket.
		b.policy.Readable = append(b.policy.Readable, b.sweeper.Dir)
		b.denies("dial Unix", b.listen("unix", filepath.Join(b.sweeper.Dir, "engine.sock")), "permission denied")
		b.denies("send to a Unix socket", b.answer("unixgram", filepath.Join(b.sweeper.Dir, "log.sock"), ""), "permission denied")
		b.denies("dial Unix", b.listen("unix", "@"+rand.Text()), "connection refused")
		b.allows("serve itself Unix", "own.sock")
		b.allows("serve itself Unix", "@"+rand.Text())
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
	onEachKernel(t, func(b *bench) {
		for _, b.policy.SignalsOnly = range []bool{false, true} {
			for _, attempt := range []string{"signal", "signal a group", "signal a thread", "signal by pidfd"} {
				b.allows(attempt, "its helper")
				b.denies(attempt, strconv.Itoa(other.Process.Pid), "operation not permitted")
			}
		}
	})
}
