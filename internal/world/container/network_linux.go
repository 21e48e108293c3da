package container

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/vishvananda/netlink"
	"golang.org/x/net/bpf"
	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"
)

const searchDomain = "svc.cluster.local"

// dials collects what the operator tried to reach.
type dials struct {
	mu    sync.Mutex
	tried []string
}

func (d *dials) add(address string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	// A resolver that is told no goes on to ask with each search domain added.
	if !slices.ContainsFunc(d.tried, func(known string) bool {
		return address == known || address == known+"."+searchDomain || address == known+".cluster.local"
	}) {
		d.tried = append(d.tried, address)
	}
}

func (d *dials) Dials() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	tried := d.tried
	d.tried = nil
	return tried
}

// startNetwork makes every dial fail at once, and records it. Every address
// is routed to this namespace itself, where nothing listens.
func startNetwork(apiServer string) (*dials, error) {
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
	d, server := &dials{}, netip.MustParseAddr(apiServer)
	return d, errors.Join(d.serveDNS(server), d.watchHandshakes(server))
}

// serveDNS knows the API server alone. Clients give up on a name that does not
// exist, where many would sleep and retry a refused connection.
func (d *dials) serveDNS(apiServer netip.Addr) error {
	conn, err := net.ListenPacket("udp4", "127.0.0.1:53")
	if err != nil {
		return err
	}
	go func() {
		buffer := make([]byte, 1500)
		for {
			n, client, err := conn.ReadFrom(buffer)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(buffer[:n]) != nil || len(query.Questions) != 1 {
				continue
			}
			reply := d.answer(query, apiServer)
			if packed, err := reply.Pack(); err == nil {
				_, _ = conn.WriteTo(packed, client)
			}
		}
	}()
	return nil
}

func (d *dials) answer(query dnsmessage.Message, apiServer netip.Addr) dnsmessage.Message {
	question := query.Questions[0]
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: query.Questions,
	}
	name := strings.TrimSuffix(question.Name.String(), ".")
	const apiServerName = "kubernetes.default." + searchDomain
	switch {
	case name == apiServerName && question.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: apiServer.As4()},
		}}
	case name == apiServerName:
	default:
		reply.RCode = dnsmessage.RCodeNameError
		if !strings.HasPrefix(name, "kubernetes.default") {
			d.add(name)
		}
	}
	return reply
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
			if !target.IsLoopback() && target != apiServer && len(tcp) >= 4 {
				d.add(netip.AddrPortFrom(target, binary.BigEndian.Uint16(tcp[2:])).String())
			}
		}
	}()
	return nil
}
