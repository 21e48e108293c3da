package container

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/testenv/container/sandbox"
)

// confined is the runtime for Linux without user namespaces: a plain process in a sandbox.
type confined struct {
	*dials
	plain            Plain
	server, resolver netip.AddrPort
	// system is what every operator may read.
	system []string
	route  func(netip.AddrPort) (netip.AddrPort, bool)
}

// systemSettings are what libraries and interpreters read, and many fail on one that exists and is denied.
// The rest of /etc may hold credentials. Without resolv.conf, the user's search domains stay out of reports.
var systemSettings = []string{
	"passwd", "group", "hosts", "host.conf", "nsswitch.conf", "gai.conf", "services", "protocols",
	"localtime", "timezone", "locale.alias", "mime.types", "os-release", "lsb-release", "debian_version", "ld.so.*", "ld-musl-*", "gitconfig",
	"ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "pki/ca-trust", "pki/tls/certs", "pki/tls/openssl.cnf", "crypto-policies",
	"java*", "python3*", "perl",
}

// Confine keeps a plain process from the user's files, network and processes.
// Whether the system can do that is for [sandbox.Check] to say.
func Confine(plain Plain) (Runtime, error) {
	server, err := netip.ParseAddrPort(strings.TrimPrefix(plain.Server, "https://"))
	if err != nil {
		return nil, fmt.Errorf("the API server's address: %w", err)
	}
	c := &confined{dials: &dials{}, plain: plain, server: server, system: slices.Concat(sharedReadOnly, sharedKernel)}
	for _, pattern := range systemSettings {
		found, _ := filepath.Glob("/etc/" + pattern) // the patterns are well formed
		c.system = append(c.system, found...)
	}
	if host, _ := os.Hostname(); strings.Contains(host, ".") {
		c.hostDomain = host[strings.Index(host, "."):]
	}
	if c.resolver, err = c.serveDNS("127.0.0.1:0", netip.Addr{}); err != nil {
		return nil, fmt.Errorf("starting the operator's DNS server: %w", err)
	}
	return c, nil
}

func (c *confined) Root() string { return c.plain.Root() }

func (c *confined) Command(spec Spec) (Command, error) {
	readable := slices.Concat(c.system, spec.Files, []string{spec.Executable})
	// A PATH lookup must not find a program that the sandbox would refuse to execute.
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !within(readable, dir) })
	cmd, err := c.plain.command(spec, strings.Join(append(path, systemPath), ":"))
	cmd.policy = &sandbox.Policy{Dir: c.Root(), Readable: readable, Server: c.server, Resolver: c.resolver, Refused: c.refused, Route: c.route}
	return cmd, err
}

// refused leaves out the loopback interface, as the isolated runtime does: that would be a sidecar.
func (c *confined) refused(address netip.AddrPort) {
	if !address.Addr().IsLoopback() {
		c.isAnswered(address)
	}
}
