package container

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/testenv/podnet"
)

// Reach has the kernel lead the hosts' connections to one listener. To listen on their own
// ports would keep the operator from using the same, as it may for its metrics.
func (i *isolated) Reach(hosts Hosts) error {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	if err := redirect(hosts.Ranges(), netip.MustParseAddr(i.apiServer), listener.Addr().(*net.TCPAddr).AddrPort().Port()); err != nil {
		return fmt.Errorf("services need NAT in nftables, so load the kernel's modules nft_chain_nat and nft_redir: %w", err)
	}
	i.hosts.Store(&hosts)
	go func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			if dialled := originalDestination(conn); i.isAnswered(dialled) {
				go hosts.Serve(conn, dialled)
			} else {
				_, _ = conn.SetLinger(0), conn.Close()
			}
		}
	}()
	return nil
}

func redirect(ranges []Range, apiServer netip.Addr, port uint16) error {
	const register = 1
	conn := &nftables.Conn{}
	table := conn.AddTable(&nftables.Table{Family: nftables.TableFamilyIPv4, Name: "seatrial"})
	chain := conn.AddChain(&nftables.Chain{Table: table, Name: "services", Type: nftables.ChainTypeNAT, Hooknum: nftables.ChainHookOutput, Priority: nftables.ChainPriorityNATDest})
	for _, r := range ranges {
		rule := slices.Concat(podnet.ProtocolIs(corev1.ProtocolTCP), podnet.AddressIn(podnet.DestinationOffset, r.Prefix), []expr.Any{
			&expr.Payload{DestRegister: register, Base: expr.PayloadBaseNetworkHeader, Offset: podnet.DestinationOffset, Len: net.IPv4len},
			&expr.Cmp{Op: expr.CmpOpNeq, Register: register, Data: apiServer.AsSlice()},
		})
		if r.Port != 0 {
			rule = append(rule, podnet.PortIs(r.Port)...)
		}
		rule = append(rule, &expr.Immediate{Register: register, Data: binary.BigEndian.AppendUint16(nil, port)}, &expr.Redir{RegisterProtoMin: register})
		conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: rule})
	}
	return conn.Flush()
}

func originalDestination(conn *net.TCPConn) (dialled netip.AddrPort) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return dialled
	}
	_ = raw.Control(func(fd uintptr) {
		// The option fills a sockaddr_in, and this is the getter with a buffer of that size.
		if filled, err := unix.GetsockoptIPv6Mreq(int(fd), unix.IPPROTO_IP, unix.SO_ORIGINAL_DST); err == nil {
			dialled = netip.AddrPortFrom(netip.AddrFrom4([4]byte(filled.Multiaddr[4:])), binary.BigEndian.Uint16(filled.Multiaddr[2:]))
		}
	})
	return dialled
}

// Reach has the sandbox connect the operator to a listener for each address.
func (c *confined) Reach(hosts Hosts) error {
	var mu sync.Mutex
	listeners := map[netip.AddrPort]netip.AddrPort{}
	c.hosts.Store(&hosts)
	c.route = func(dialled netip.AddrPort) (netip.AddrPort, bool) {
		if _, answers := hosts.Answers(dialled); !answers {
			return netip.AddrPort{}, false
		}
		mu.Lock()
		defer mu.Unlock()
		if _, found := listeners[dialled]; !found {
			listener, err := net.Listen("tcp4", "127.0.0.1:0")
			if err != nil {
				return netip.AddrPort{}, false
			}
			listeners[dialled] = listener.Addr().(*net.TCPAddr).AddrPort()
			go func() {
				for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
					go hosts.Serve(conn, dialled)
				}
			}()
		}
		return listeners[dialled], true
	}
	return nil
}
