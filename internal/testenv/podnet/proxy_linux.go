package podnet

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/nftables"
	"github.com/google/nftables/binaryutil"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/trace"
)

// proxyTables begins the name of each table of the proxy's.
const proxyTables = "proxy-"

// Proxy does what kube-proxy does, for the Services as they are now.
//
// The kernel answers each rule of a batch, and a few hundred answers overflow the socket.
// So a new table is filled in several batches, and takes the old one's place in the last.
func (s Services) Proxy() (err error) {
	const rulesInBatch = 40
	conn, rules := &nftables.Conn{}, 0
	table := conn.AddTable(&nftables.Table{Family: nftables.TableFamilyIPv4, Name: proxyTables + rand.Text()})
	add := func(chain *nftables.Chain, parts ...[]expr.Any) {
		conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: slices.Concat(parts...)})
		if rules++; rules%rulesInBatch == 0 {
			err = errors.Join(err, conn.Flush())
		}
	}
	services, leaving := conn.AddChain(&nftables.Chain{Table: table, Name: "services"}), conn.AddChain(&nftables.Chain{Table: table, Name: "hairpins"})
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

	// These come before the rules for the user's services, which may stand in for simulated pods.
	early := nftables.ChainPriorityRef(*nftables.ChainPriorityNATDest - 1)
	hook := func(name string, at *nftables.ChainHook, to *nftables.Chain) {
		chain := conn.AddChain(&nftables.Chain{Table: table, Name: name, Type: nftables.ChainTypeNAT, Hooknum: at, Priority: early})
		conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: []expr.Any{&expr.Verdict{Kind: expr.VerdictJump, Chain: to.Name}}})
	}
	hook("pods", nftables.ChainHookPrerouting, services)
	hook("operator", nftables.ChainHookOutput, services)
	hook("leaving", nftables.ChainHookPostrouting, leaving)
	return errors.Join(err, flushWithoutProxies(conn, table.Name))
}

// StopProxy undoes [Services.Proxy].
func StopProxy() error { return flushWithoutProxies(&nftables.Conn{}, "") }

func flushWithoutProxies(conn *nftables.Conn, except string) error {
	tables, err := conn.ListTablesOfFamily(nftables.TableFamilyIPv4)
	for _, table := range tables {
		if strings.HasPrefix(table.Name, proxyTables) && table.Name != except {
			conn.DelTable(table)
		}
	}
	return errors.Join(err, conn.Flush())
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
