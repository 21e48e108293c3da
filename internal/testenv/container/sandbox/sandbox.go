// Package sandbox confines a program on Linux with no privileges and no namespaces.
//
// Landlock guards the content of files. It knows ports but not hosts, leaves a
// file's mode, owner and times open, and on the kernels of Ubuntu 22.04 and
// 24.04 also UDP, Unix sockets and signals. So a seccomp filter hands those
// system calls to this process, which reads their arguments and decides.
//
// A program could change an argument after it was read. So this protects from
// accidents; it is not a security boundary against a hostile program.
package sandbox

import "net/netip"

// A Policy says what a program may touch besides its own processes and their sockets.
type Policy struct {
	// SignalsOnly leaves files and the network alone, for a program that has namespaces of its own.
	SignalsOnly bool

	// Dir is the only place that it may change. It must exist.
	Dir string
	// Readable are the files and folders that it may also read and execute. Missing ones are left out.
	Readable []string

	// Server is the only TCP address that it may dial.
	Server netip.AddrPort
	// Resolver is the IPv4 address that its UDP sockets get connected to, whichever they ask for.
	Resolver netip.AddrPort
	// Route, if set, may give an IPv4 address to connect a TCP socket to, in place of the one that it asks for.
	Route func(netip.AddrPort) (netip.AddrPort, bool)
	// Refused is told of each TCP address that it was denied.
	Refused func(netip.AddrPort)
}
