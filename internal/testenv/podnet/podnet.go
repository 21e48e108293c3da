// Package podnet is the network of live pods: their addresses, Services and cluster DNS. It lives in
// the worker's network namespace, which routes between the pods and has no way out.
package podnet

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	corelisters "k8s.io/client-go/listers/core/v1"
	discoverylisters "k8s.io/client-go/listers/discovery/v1"
	"k8s.io/utils/ptr"
)

// Gateway is each pod's router and name server.
var Gateway = netip.MustParseAddr("240.1.0.0")

// nodeRange has the addresses of the nodes.
var nodeRange = netip.PrefixFrom(Gateway, 16)

// Services knows the cluster's, and their endpoints.
type Services struct {
	services corelisters.ServiceLister
	slices   discoverylisters.EndpointSliceLister
}

// NewServices leaves it to the caller to start the informers.
func NewServices(factory informers.SharedInformerFactory) Services {
	return Services{factory.Core().V1().Services().Lister(), factory.Discovery().V1().EndpointSlices().Lister()}
}

func (s Services) all() []*corev1.Service {
	all, _ := s.services.List(labels.Everything()) // a cache cannot fail
	return all
}

// An endpoint is a ready address behind a Service.
type endpoint struct {
	address  netip.Addr
	hostname string
	// ports has the target of each of the Service's, by its name.
	ports map[string]uint16
}

func (s Services) endpointsOf(service *corev1.Service) (endpoints []endpoint) {
	found, _ := s.slices.EndpointSlices(service.Namespace).List(labels.Set{discoveryv1.LabelServiceName: service.Name}.AsSelector())
	for _, slice := range found {
		ports := map[string]uint16{}
		for _, port := range slice.Ports {
			ports[ptr.Deref(port.Name, "")] = uint16(ptr.Deref(port.Port, 0))
		}
		for _, e := range slice.Endpoints {
			if address, _ := netip.ParseAddr(e.Addresses[0]); address.Is4() && ptr.Deref(e.Conditions.Ready, true) {
				endpoints = append(endpoints, endpoint{address, ptr.Deref(e.Hostname, ""), ports})
			}
		}
	}
	return endpoints
}

// A route leads one port of a Service to its endpoints.
type route struct {
	addresses netip.Prefix
	port      uint16
	protocol  corev1.Protocol
	targets   []netip.AddrPort
}

func (s Services) routes() (routes []route) {
	for _, service := range s.all() {
		addresses := append([]string{service.Spec.ClusterIP}, service.Spec.ExternalIPs...)
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			addresses = append(addresses, ingress.IP)
		}
		endpoints := s.endpointsOf(service)
		for _, port := range service.Spec.Ports {
			var targets []netip.AddrPort
			for _, e := range endpoints {
				if target := e.ports[port.Name]; target != 0 {
					targets = append(targets, netip.AddrPortFrom(e.address, target))
				}
			}
			for _, text := range addresses {
				if address, _ := netip.ParseAddr(text); address.Is4() {
					routes = append(routes, route{netip.PrefixFrom(address, address.BitLen()), uint16(port.Port), port.Protocol, targets})
				}
			}
			if port.NodePort != 0 {
				routes = append(routes, route{nodeRange, uint16(port.NodePort), port.Protocol, targets})
			}
		}
	}
	return routes
}
