package container

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/dns/dnsmessage"
)

const searchDomain = "svc.cluster.local"

// dials collects what the operator tried to reach.
type dials struct {
	// hostDomain, with its leading dot, is what a resolver adds to names when it has no resolv.conf.
	hostDomain string
	hosts      atomic.Pointer[Hosts]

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

// isAnswered reports whether a service answers for an address, and notes the dial as failed if none does.
func (d *dials) isAnswered(dialled netip.AddrPort) bool {
	address := dialled.String()
	if hosts := d.hosts.Load(); hosts != nil {
		name, answers := (*hosts).Answers(dialled)
		if answers {
			return true
		}
		if name != "" {
			address = fmt.Sprint(name, ":", dialled.Port())
		}
	}
	d.add(address)
	return false
}

func (d *dials) Dials() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	tried := d.tried
	d.tried = nil
	return tried
}

// serveDNS resolves only the names of services, and the API server's if that has an address. Clients give up on a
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
	address, known := apiServer, name == apiServerName && apiServer.IsValid()
	if hosts := d.hosts.Load(); hosts != nil && !strings.HasPrefix(name, "kubernetes.default") {
		address, known = (*hosts).Resolve(strings.TrimSuffix(name, d.hostDomain))
	}
	switch {
	case known && question.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: address.As4()},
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
