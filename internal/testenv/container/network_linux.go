package container

import (
	"encoding/binary"
	"net"
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/net/bpf"
	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/testenv/podnet"
	"github.com/seatrial/seatrial/internal/trace"
)

// startNetwork makes every dial fail at once, and records it. Every address
// is routed to this namespace itself, where nothing listens.
func startNetwork(apiServer string, cluster podnet.Resolver) (*dials, error) {
	loopback, err := netlink.LinkByName("lo")
	if err != nil {
		return nil, err
	}
	if err := netlink.LinkSetUp(loopback); err != nil {
		return nil, err
	}
	err = netlink.RouteAdd(&netlink.Route{
		LinkIndex: loopback.Attrs().Index,
		Dst:       &net.IPNet{IP: net.IPv4zero, Mask: net.CIDRMask(0, 32)},
		Type:      unix.RTN_LOCAL, Scope: netlink.SCOPE_HOST, Table: unix.RT_TABLE_LOCAL,
	})
	if err != nil {
		return nil, err
	}
	d, server := &dials{cluster: cluster}, netip.MustParseAddr(apiServer)
	if _, err := d.serveDNS("127.0.0.1:53", server); err != nil {
		return nil, err
	}
	return d, d.watchHandshakes(server)
}

// watchHandshakes reads the first packet of each TCP connection.
func (d *dials) watchHandshakes(apiServer netip.Addr) error {
	const flagsOffset, syn = 13, 0x02
	onlySYN, err := bpf.Assemble([]bpf.Instruction{
		bpf.LoadMemShift{Off: 0},
		bpf.LoadIndirect{Off: flagsOffset, Size: 1},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: syn, SkipFalse: 1},
		bpf.RetConstant{Val: 128},
		bpf.RetConstant{Val: 0},
	})
	if err != nil {
		return err
	}
	conn, err := net.ListenPacket("ip4:tcp", "0.0.0.0")
	if err != nil {
		return err
	}
	raw, err := ipv4.NewRawConn(conn)
	if err != nil {
		return err
	}
	if err := raw.SetBPF(onlySYN); err != nil {
		return err
	}
	go func() {
		buffer := make([]byte, 128)
		for {
			header, tcp, _, err := raw.ReadFrom(buffer)
			if err != nil {
				return
			}
			target, _ := netip.AddrFromSlice(header.Dst.To4())
			// The operator's own packets come from the address that they go to.
			source, _ := netip.AddrFromSlice(header.Src.To4())
			if fromPod := source != target && trace.PodRange.Contains(source); !fromPod && !target.IsLoopback() && target != apiServer && len(tcp) >= 4 {
				d.isAnswered(netip.AddrPortFrom(target, binary.BigEndian.Uint16(tcp[2:])))
			}
		}
	}()
	return nil
}
