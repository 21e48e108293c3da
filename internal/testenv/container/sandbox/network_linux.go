package sandbox

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unsafe"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

func networkRules() []rule {
	rules := []rule{
		ask.on(unix.SYS_CONNECT), ask.on(unix.SYS_SENDTO, not(5, 0)), ask.on(unix.SYS_SENDMSG), ask.on(unix.SYS_SENDMMSG),
		allow.on(unix.SYS_SOCKET, is(0, unix.AF_UNIX)),
		allow.on(unix.SYS_SOCKET, is(0, unix.AF_NETLINK), is(2, unix.NETLINK_ROUTE)), // to list the machine's addresses
	}
	const rareTypes = 0xc // SOCK_SEQPACKET and others, which are neither TCP nor UDP. SOCK_RAW needs a capability.
	for _, family := range []uint32{unix.AF_INET, unix.AF_INET6} {
		for _, protocol := range []uint32{0, unix.IPPROTO_TCP, unix.IPPROTO_UDP} {
			rules = append(rules, allow.on(unix.SYS_SOCKET, is(0, family), lacks(1, rareTypes), is(2, protocol)))
		}
	}
	return append(rules, fail(unix.EPROTONOSUPPORT).on(unix.SYS_SOCKET))
}

// A sockaddr is C's struct of that name, of any family.
type sockaddr []byte

func (c *call) readSockaddr(address uint64, size uint32) (sockaddr, error) {
	const largest = 128 // sockaddr_storage
	if raw := c.read(address, int(min(size, largest))); len(raw) >= 2 {
		return raw, nil
	}
	return nil, unix.EINVAL
}

func (s sockaddr) family() uint16 { return binary.NativeEndian.Uint16(s) }

func (s sockaddr) internet() (target netip.AddrPort, is bool) {
	var host netip.Addr
	switch {
	case s.family() == unix.AF_INET && len(s) >= 8:
		host = netip.AddrFrom4([4]byte(s[4:]))
	case s.family() == unix.AF_INET6 && len(s) >= 24:
		host = netip.AddrFrom16([16]byte(s[8:])).Unmap()
	default:
		return target, false
	}
	// The unspecified address (0.0.0.0) means this machine.
	if host == netip.IPv4Unspecified() {
		host = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	} else if host == netip.IPv6Unspecified() {
		host = netip.IPv6Loopback()
	}
	return netip.AddrPortFrom(host, binary.BigEndian.Uint16(s[2:])), true
}

// protocol is the kernel's name for that of the call's socket, such as TCP or UDPv6.
func (c *call) protocol() string {
	name := make([]byte, 32)
	_, _ = unix.Getxattr(c.descriptor(c.intArg(0)), "system.sockprotoname", name) // empty if it is not a socket
	return unix.ByteSliceToString(name)
}

func (c *call) isUDP() bool { return strings.HasPrefix(c.protocol(), "UDP") }

func (g guard) connect(c *call) error {
	address, err := c.readSockaddr(c.args[1], uint32(c.args[2]))
	if err != nil || address.family() == unix.AF_UNSPEC { // which disconnects
		return err
	}
	if target, internet := address.internet(); internet && g.Route != nil && !c.isUDP() {
		if instead, found := g.Route(target); found {
			return connectInstead(c, instead, unix.SOCK_STREAM)
		}
	}
	err = g.reach(c, address)
	if _, internet := address.internet(); err != nil && internet && c.isUDP() {
		// A DNS query gets its answer, and a statsd or syslog client, which does not expect UDP to be refused, has its packets dropped.
		return connectInstead(c, g.Resolver, unix.SOCK_DGRAM)
	}
	return err
}

// connectInstead replaces the call's socket by one that is connected to an address of ours.
func connectInstead(c *call, to netip.AddrPort, socketType int) error {
	host, port := to.Addr(), int(to.Port())
	if !host.Is4() {
		return unix.ENETUNREACH
	}
	family, target := unix.AF_INET, unix.Sockaddr(&unix.SockaddrInet4{Addr: host.As4(), Port: port})
	if strings.HasSuffix(c.protocol(), "v6") {
		family, target = unix.AF_INET6, &unix.SockaddrInet6{Addr: host.As16(), Port: port}
	}
	socket, err := unix.Socket(family, socketType|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	if err := unix.Connect(socket, target); err != nil {
		return err
	}
	if err := c.replace(c.intArg(0), socket); err != nil {
		return err
	}
	return errDone
}

func (g guard) send(c *call, to uint64, size uint32) error {
	if to == 0 || size == 0 { // it goes where the socket is connected
		return nil
	}
	address, err := c.readSockaddr(to, size)
	if err != nil {
		return err
	}
	return g.reach(c, address)
}

func (g guard) sendMessages(c *call, count uint32) error {
	// Each is a struct mmsghdr, which begins with the address and its size. The kernel takes no more than UIO_MAXIOV.
	const stride, most = uint64(unsafe.Sizeof(unix.Msghdr{})) + 8, 1024
	for i := range uint64(min(count, most)) {
		header := c.read(c.args[1]+i*stride, 12)
		if len(header) < 12 {
			return unix.EFAULT
		}
		if err := g.send(c, binary.NativeEndian.Uint64(header), binary.NativeEndian.Uint32(header[8:])); err != nil {
			return err
		}
	}
	return nil
}

// reach fails as if nothing listened, which is what a program is prepared for.
func (g guard) reach(c *call, address sockaddr) error {
	switch address.family() {
	case unix.AF_NETLINK:
		return nil
	case unix.AF_UNIX:
		return g.reachUnix(c, address[2:])
	}
	target, internet := address.internet()
	if !internet {
		return unix.EAFNOSUPPORT
	}
	udp := c.isUDP()
	if !udp && target == g.Server || target.Addr().IsLoopback() && g.ownsSockets(listeners(target, udp)) {
		return nil
	}
	if !udp && g.Refused != nil {
		g.Refused(target)
	}
	return unix.ECONNREFUSED
}

func (g guard) reachUnix(c *call, name []byte) error {
	if abstract, is := bytes.CutPrefix(name, []byte{0}); is {
		if g.ownsSockets(abstractSockets(abstract)) {
			return nil
		}
		return unix.ECONNREFUSED
	}
	file, err := c.resolve(unix.AT_FDCWD, unix.ByteSliceToString(name), true)
	if err == nil && !g.ownsFile(file) {
		return unix.EACCES
	}
	return err
}

// ownsSockets reports whether there are any, and the program has them all open.
func (g guard) ownsSockets(inodes []uint64) bool {
	if len(inodes) == 0 {
		return false
	}
	var open []string
	for _, member := range g.program.Members() {
		targets, _ := member.FileDescriptorTargets() // it may have ended
		open = append(open, targets...)
	}
	return !slices.ContainsFunc(inodes, func(inode uint64) bool { return !slices.Contains(open, fmt.Sprintf("socket:[%d]", inode)) })
}

// listeners returns the inodes of the sockets that could get what is sent to a loopback address.
//
//nolint:staticcheck // NetTCP is deprecated for sock_diag, which is faster, but a module that a kernel may lack.
func listeners(target netip.AddrPort, udp bool) (inodes []uint64) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	// A machine without IPv6 has no table for it.
	var sockets procfs.NetIPSocket
	if udp {
		v4, _ := proc.NetUDP()
		v6, _ := proc.NetUDP6()
		sockets = procfs.NetIPSocket(append(v4, v6...))
	} else {
		v4, _ := proc.NetTCP()
		v6, _ := proc.NetTCP6()
		sockets = procfs.NetIPSocket(append(v4, v6...))
	}
	for _, socket := range sockets {
		host, _ := netip.AddrFromSlice(socket.LocalAddr)
		if socket.LocalPort == uint64(target.Port()) && (udp || socket.St == unix.BPF_TCP_LISTEN) && (host.IsUnspecified() || host.Unmap() == target.Addr()) {
			inodes = append(inodes, socket.Inode)
		}
	}
	return inodes
}

// abstractSockets returns the inodes of the Unix sockets that are bound to a name outside the file system.
func abstractSockets(name []byte) (inodes []uint64) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	table, err := proc.NetUNIX()
	if err != nil {
		return nil
	}
	listed := "@" + strings.ReplaceAll(string(name), "\x00", "@")
	for _, socket := range table.Rows {
		if socket.Path == listed && socket.Inode != 0 { // a connection has none until it is accepted
			inodes = append(inodes, socket.Inode)
		}
	}
	return inodes
}
