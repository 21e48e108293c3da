package container

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/seatrial/seatrial/internal/testenv/podnet"
)

const searchDomain = "svc.cluster.local"

// dials collects what the operator tried to reach.
type dials struct {
	// hostDomain, with its leading dot, is what a resolver adds to names when it has no resolv.conf.
	hostDomain string
	hosts      atomic.Pointer[Hosts]
	// cluster, if set, knows the names of live pods.
	cluster podnet.Resolver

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
	return podnet.ServeDNS(address, func(name string, sort dnsmessage.Type) ([]dnsmessage.ResourceBody, bool) {
		if d.cluster != nil {
			if records, exists := d.cluster(name, sort); exists {
				return records, true
			}
		}
		if strings.HasPrefix(name, "kubernetes.default") {
			if name != "kubernetes.default."+searchDomain || !apiServer.IsValid() {
				return nil, false
			}
			return podnet.AddressRecords(sort, apiServer), true
		}
		name = strings.TrimSuffix(name, d.hostDomain)
		if hosts := d.hosts.Load(); hosts != nil {
			if address, known := (*hosts).Resolve(name); known {
				return podnet.AddressRecords(sort, address), true
			}
		}
		d.add(name)
		return nil, false
	})
}
