package podnet

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	corev1 "k8s.io/api/core/v1"
)

// Domain is the cluster's.
const Domain = "cluster.local"

// A Resolver returns the records of a name, which has no final dot. A name may exist and have none of that type.
type Resolver func(name string, sort dnsmessage.Type) (records []dnsmessage.ResourceBody, exists bool)

// ServeDNS answers over UDP until the process ends, and returns the address that it listens on.
func ServeDNS(address string, resolve Resolver) (netip.AddrPort, error) {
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
			reply := resolve.answer(query)
			if packed, err := reply.Pack(); err == nil {
				_, _ = conn.WriteTo(packed, client)
			}
		}
	}()
	return conn.LocalAddr().(*net.UDPAddr).AddrPort(), nil
}

func (resolve Resolver) answer(query dnsmessage.Message) dnsmessage.Message {
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: query.Questions,
	}
	question := query.Questions[0]
	records, exists := resolve(strings.TrimSuffix(question.Name.String(), "."), question.Type)
	if !exists {
		reply.RCode = dnsmessage.RCodeNameError
	}
	owner := question.Name
	for _, record := range records {
		reply.Answers = append(reply.Answers, dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: owner, Class: dnsmessage.ClassINET}, Body: record})
		if alias, is := record.(*dnsmessage.CNAMEResource); is {
			owner = alias.CNAME
		}
	}
	return reply
}

// AddressRecords answers a question about a name that has these addresses.
func AddressRecords(sort dnsmessage.Type, addresses ...netip.Addr) (records []dnsmessage.ResourceBody) {
	for _, address := range addresses {
		if sort == dnsmessage.TypeA {
			records = append(records, &dnsmessage.AResource{A: address.As4()})
		}
	}
	return records
}

// A host is a name in the cluster with one of its addresses.
type host struct {
	name    string
	address netip.Addr
	ports   map[string]uint16
}

func nameOf(service *corev1.Service) string {
	return service.Name + "." + service.Namespace + ".svc." + Domain
}

// hostsOf is a Service itself, or each endpoint of one that is headless.
func (s Services) hostsOf(service *corev1.Service) (hosts []host) {
	if address, _ := netip.ParseAddr(service.Spec.ClusterIP); address.Is4() {
		ports := map[string]uint16{}
		for _, port := range service.Spec.Ports {
			ports[port.Name] = uint16(port.Port)
		}
		return []host{{nameOf(service), address, ports}}
	}
	for _, e := range s.endpointsOf(service) {
		hosts = append(hosts, host{cmp.Or(e.hostname, strings.ReplaceAll(e.address.String(), ".", "-")) + "." + nameOf(service), e.address, e.ports})
	}
	return hosts
}

// Resolve is a [Resolver] that follows Kubernetes' specification of DNS-based service discovery.
func (s Services) Resolve(name string, sort dnsmessage.Type) (records []dnsmessage.ResourceBody, exists bool) {
	name = strings.ToLower(name)
	if reversed, is := strings.CutSuffix(name, ".in-addr.arpa"); is {
		return s.pointers(reversed, sort)
	}
	if rest, is := strings.CutSuffix(name, ".pod."+Domain); is {
		dashed, _, _ := strings.Cut(rest, ".")
		if address, _ := netip.ParseAddr(strings.ReplaceAll(dashed, "-", ".")); address.Is4() {
			return AddressRecords(sort, address), true
		}
	}
	for _, service := range s.all() {
		switch own := nameOf(service); {
		case name == own && service.Spec.Type == corev1.ServiceTypeExternalName:
			return s.alias(strings.TrimSuffix(service.Spec.ExternalName, "."), sort), true
		case name == own || strings.HasSuffix(name, "."+own):
			return s.recordsUnder(service, name, sort)
		}
	}
	return nil, false
}

func (s Services) recordsUnder(service *corev1.Service, name string, sort dnsmessage.Type) (records []dnsmessage.ResourceBody, exists bool) {
	for _, h := range s.hostsOf(service) {
		isNamed := name == h.name || name == nameOf(service)
		if isNamed {
			records, exists = append(records, AddressRecords(sort, h.address)...), true
		}
		for _, port := range service.Spec.Ports {
			if !isNamed && name != strings.ToLower("_"+port.Name+"._"+string(port.Protocol)+".")+nameOf(service) {
				continue
			}
			if exists = true; sort == dnsmessage.TypeSRV {
				records = append(records, &dnsmessage.SRVResource{Weight: 100, Port: h.ports[port.Name], Target: absolute(h.name)})
			}
		}
	}
	return records, exists
}

// alias follows one step only, so that no circle of ExternalNames goes on for ever.
func (s Services) alias(target string, sort dnsmessage.Type) []dnsmessage.ResourceBody {
	records := []dnsmessage.ResourceBody{&dnsmessage.CNAMEResource{CNAME: absolute(target)}}
	for _, service := range s.all() {
		more, _ := s.recordsUnder(service, target, sort)
		records = append(records, more...)
	}
	return records
}

func (s Services) pointers(reversed string, sort dnsmessage.Type) (records []dnsmessage.ResourceBody, exists bool) {
	octets := strings.Split(reversed, ".")
	slices.Reverse(octets)
	for _, service := range s.all() {
		for _, h := range s.hostsOf(service) {
			if h.address.String() != strings.Join(octets, ".") {
				continue
			}
			if exists = true; sort == dnsmessage.TypePTR {
				records = append(records, &dnsmessage.PTRResource{PTR: absolute(h.name)})
			}
		}
	}
	return records, exists
}

func absolute(name string) dnsmessage.Name {
	return dnsmessage.MustNewName(name + ".") // the API server allows no longer one
}
