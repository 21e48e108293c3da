package outside

import (
	"net/netip"
	"slices"

	"github.com/seatrial/seatrial/internal/testenv/container"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// nameRange has the addresses of the DNS names that services answer for.
var nameRange = netip.MustParsePrefix("242.0.0.0/16")

// A destination is what the operator dialled.
type destination struct {
	service *service
	// host is the same in every run: a short DNS name, an address of the user's, or [protocol.Pods].
	host string
	port uint16
	// pod is set if the address is a pod's.
	pod     string
	address netip.Addr
}

// Resolve implements [container.Hosts].
func (w *World) Resolve(name string) (netip.Addr, bool) {
	name = protocol.ShortName(name)
	if !slices.ContainsFunc(w.hosts(), func(h protocol.Host) bool { return h.Name != protocol.Pods && h.Names(name) }) {
		return netip.Addr{}, false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.Index(w.names, name)
	if i < 0 {
		i, w.names = len(w.names), append(w.names, name)
	}
	base := nameRange.Addr().As4()
	return netip.AddrFrom4([4]byte{base[0], base[1], byte((i + 1) >> 8), byte(i + 1)}), true
}

func (w *World) hosts() (all []protocol.Host) {
	for _, s := range w.services {
		all = append(all, s.hosts...)
	}
	return all
}

// Ranges implements [container.Hosts].
func (w *World) Ranges() (ranges []container.Range) {
	for _, h := range w.hosts() {
		prefixes := []netip.Prefix{nameRange, trace.ServiceRange}
		if address, err := netip.ParseAddr(h.Name); err == nil {
			prefixes = []netip.Prefix{netip.PrefixFrom(address, address.BitLen())}
		} else if h.Name == protocol.Pods {
			prefixes = []netip.Prefix{trace.PodRange}
		}
		for _, prefix := range prefixes {
			ranges = append(ranges, container.Range{Prefix: prefix, Port: h.Port})
		}
	}
	return ranges
}

// Answers implements [container.Hosts].
func (w *World) Answers(dialled netip.AddrPort) (name string, answers bool) {
	to := w.find(dialled)
	if nameRange.Contains(dialled.Addr()) {
		name = to.host
	}
	return name, to.service != nil
}

// find gives the first service that names the host.
func (w *World) find(dialled netip.AddrPort) destination {
	to := destination{host: dialled.Addr().String(), port: dialled.Port(), address: dialled.Addr()}
	switch name, found := w.Cluster.NameOf(to.address); {
	case trace.PodRange.Contains(to.address) && found:
		to.host, to.pod = protocol.Pods, name
	case found:
		to.host = name
	case nameRange.Contains(to.address):
		octets := to.address.As4()
		w.mu.Lock()
		if i := int(octets[2])<<8 + int(octets[3]) - 1; i >= 0 && i < len(w.names) {
			to.host = w.names[i]
		}
		w.mu.Unlock()
	}
	for _, s := range w.services {
		if slices.ContainsFunc(s.hosts, func(h protocol.Host) bool { return h.Names(to.host) && (h.Port == 0 || h.Port == to.port) }) {
			to.service = s
			break
		}
	}
	return to
}
