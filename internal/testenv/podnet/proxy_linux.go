package podnet

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/binaryutil"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/trace"
)

var proxyTable = &nftables.Table{Family: nftables.TableFamilyIPv4, Name: "proxy"}

// Proxy does what kube-proxy does, for the Services as they are now.
func (s Services) Proxy() error {
	conn := withoutProxy()
	conn.AddTable(proxyTable)
	// These come before the rules for the user's services, which may stand in for simulated pods.
	early := nftables.ChainPriorityRef(*nftables.ChainPriorityNATDest - 1)
	hooked := func(name string, hook *nftables.ChainHook) *nftables.Chain {
		return conn.AddChain(&nftables.Chain{Table: proxyTable, Name: name, Type: nftables.ChainTypeNAT, Hooknum: hook, Priority: early})
	}
	add := func(chain *nftables.Chain, parts ...[]expr.Any) {
		conn.AddRule(&nftables.Rule{Table: proxyTable, Chain: chain, Exprs: slices.Concat(parts...)})
	}
	services, leaving := conn.AddChain(&nftables.Chain{Table: proxyTable, Name: "services"}), hooked("leaving", nftables.ChainHookPostrouting)
	for name, hook := range map[string]*nftables.ChainHook{"pods": nftables.ChainHookPrerouting, "operator": nftables.ChainHookOutput} {
		add(hooked(name, hook), []expr.Any{&expr.Verdict{Kind: expr.VerdictJump, Chain: services.Name}})
	}
	hasHairpin := map[netip.Addr]bool{}
	for _, r := range s.routes() {
		match := slices.Concat(AddressIn(DestinationOffset, r.addresses), ProtocolIs(r.protocol), PortIs(r.port))
		for i, target := range r.targets {
			add(services, match, oneIn(len(r.targets)-i), rewrite(expr.NATTypeDestNAT, target))
			// A pod that reaches itself through a Service would drop a packet from its own address.
			if own := netip.PrefixFrom(target.Addr(), 32); trace.PodRange.Contains(target.Addr()) && !hasHairpin[target.Addr()] {
				hasHairpin[target.Addr()] = true
				add(leaving, AddressIn(sourceOffset, own), AddressIn(DestinationOffset, own), rewrite(expr.NATTypeSourceNAT, netip.AddrPortFrom(Gateway, 0)))
			}
		}
		if len(r.targets) == 0 && !r.addresses.Contains(trace.ServiceRange.Addr().Next()) { // the first is the API server's own
			const closedPort = 1 // the operator may be listening on the Service's
			add(services, match, rewrite(expr.NATTypeDestNAT, netip.AddrPortFrom(Gateway, closedPort)))
		}
	}
	add(services, AddressIn(DestinationOffset, trace.PodRange), []expr.Any{load(DestinationOffset), &expr.NAT{Type: expr.NATTypeDestNAT, Family: unix.NFPROTO_IPV4, RegAddrMin: register}})
	return conn.Flush()
}

// StopProxy undoes [Services.Proxy].
func StopProxy() error { return withoutProxy().Flush() }

func withoutProxy() *nftables.Conn {
	conn := &nftables.Conn{}
	conn.DelTable(conn.AddTable(proxyTable))
	return conn
}

// The places of the addresses in an IPv4 header.
const sourceOffset, DestinationOffset = 12, 16

const register = 1

func load(offset uint32) expr.Any {
	return &expr.Payload{DestRegister: register, Base: expr.PayloadBaseNetworkHeader, Offset: offset, Len: net.IPv4len}
}

func equals(data []byte) expr.Any { return &expr.Cmp{Op: expr.CmpOpEq, Register: register, Data: data} }

// AddressIn matches a packet by one of its addresses.
func AddressIn(offset uint32, prefix netip.Prefix) []expr.Any {
	mask := &expr.Bitwise{SourceRegister: register, DestRegister: register, Len: net.IPv4len, Mask: net.CIDRMask(prefix.Bits(), 32), Xor: make([]byte, net.IPv4len)}
	return []expr.Any{load(offset), mask, equals(prefix.Masked().Addr().AsSlice())}
}

// ProtocolIs matches a packet by that.
func ProtocolIs(protocol corev1.Protocol) []expr.Any {
	numbers := map[corev1.Protocol]byte{corev1.ProtocolTCP: unix.IPPROTO_TCP, corev1.ProtocolUDP: unix.IPPROTO_UDP, corev1.ProtocolSCTP: unix.IPPROTO_SCTP}
	return []expr.Any{&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: register}, equals([]byte{numbers[protocol]})}
}

// PortIs matches a packet by the port that it goes to.
func PortIs(port uint16) []expr.Any {
	return []expr.Any{&expr.Payload{DestRegister: register, Base: expr.PayloadBaseTransportHeader, Offset: 2, Len: 2}, equals(binary.BigEndian.AppendUint16(nil, port))}
}

func oneIn(n int) []expr.Any {
	if n == 1 {
		return nil
	}
	return []expr.Any{&expr.Numgen{Register: register, Modulus: uint32(n), Type: unix.NFT_NG_RANDOM}, equals(binaryutil.NativeEndian.PutUint32(0))}
}

// rewrite leaves the port as it is if that of to is 0.
func rewrite(which expr.NATType, to netip.AddrPort) []expr.Any {
	rule := []expr.Any{&expr.Immediate{Register: register, Data: to.Addr().AsSlice()}}
	nat := &expr.NAT{Type: which, Family: unix.NFPROTO_IPV4, RegAddrMin: register}
	if to.Port() != 0 {
		nat.RegProtoMin = register + 1
		rule = append(rule, &expr.Immediate{Register: nat.RegProtoMin, Data: binary.BigEndian.AppendUint16(nil, to.Port())})
	}
	return append(rule, nat)
}
