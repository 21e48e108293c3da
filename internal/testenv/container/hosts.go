package container

import (
	"net"
	"net/netip"
)

// Hosts are the user's services, which answer for names and addresses that would otherwise fail.
type Hosts interface {
	// Resolve gives the address of a DNS name that a service answers for.
	Resolve(name string) (netip.Addr, bool)
	// Ranges hold every address that one may answer for.
	Ranges() []Range
	// Answers reports whether one does. The name is set if the address came from Resolve.
	Answers(dialled netip.AddrPort) (name string, answers bool)
	// Serve returns once it has closed the connection.
	Serve(conn net.Conn, dialled netip.AddrPort)
}

// A Range is some addresses, with one port or with 0 for any.
type Range struct {
	Prefix netip.Prefix
	Port   uint16
}

// CAFile is where the operator finds the CA of the services, under [Runtime.Root].
const CAFile = "/etc/ssl/certs/ca-certificates.crt"

// TrustCA points Go, OpenSSL, Python's requests, curl and Node.js at [CAFile].
func (s *Spec) TrustCA() {
	for _, name := range []string{"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"} {
		s.Env[name] = CAFile
	}
	s.Mounts = append(s.Mounts, CAFile)
}
