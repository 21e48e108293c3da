package container

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

const searchDomain = "svc.cluster.local"

// dials collects what the operator tried to reach.
type dials struct {
	// hostDomain, with its leading dot, is what a resolver adds to names when it has no resolv.conf.
	hostDomain string

	mu    sync.Mutex
	tried []string
}

func (d *dials) add(address string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	// After NXDOMAIN a resolver asks again with each search domain appended.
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

// serveDNS resolves only the API server's name, if that has an address. Clients give up on a
// name that does not exist, whereas many would sleep and retry a refused connection.
func (d *dials) serveDNS(address string, apiServer netip.Addr) (netip.AddrPort, error) {
	conn, err := net.ListenPacket("udp4", address)
	if err != nil {
		return netip.AddrPort{}, err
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
	return conn.LocalAddr().(*net.UDPAddr).AddrPort(), nil
}

func (d *dials) answer(query dnsmessage.Message, apiServer netip.Addr) dnsmessage.Message {
	question := query.Questions[0]
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: query.Questions,
	}
	name := strings.TrimSuffix(question.Name.String(), ".")
	const apiServerName = "kubernetes.default." + searchDomain
	known := name == apiServerName && apiServer.IsValid()
	switch {
	case known && question.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: apiServer.As4()},
		}}
	case known:
	default:
		reply.RCode = dnsmessage.RCodeNameError
		if !strings.HasPrefix(name, "kubernetes.default") {
			d.add(strings.TrimSuffix(name, d.hostDomain))
		}
	}
	return reply
}
