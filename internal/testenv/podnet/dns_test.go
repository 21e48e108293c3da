package podnet

import (
	"context"
	"fmt"
	"net"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	discoverylisters "k8s.io/client-go/listers/discovery/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"
)

func indexOf[T any](t *testing.T, documents ...string) cache.Indexer {
	index := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	for _, document := range documents {
		object := new(T)
		if err := yaml.UnmarshalStrict([]byte(document), object); err != nil || index.Add(object) != nil {
			t.Fatal(document, err)
		}
	}
	return index
}

func TestNamesResolveAsInACluster(t *testing.T) {
	s := Services{
		corelisters.NewServiceLister(indexOf[corev1.Service](t,
			"{metadata: {name: web, namespace: shop}, spec: {clusterIP: 240.0.0.9, ports: [{name: http, port: 80, protocol: TCP}]}}",
			"{metadata: {name: db, namespace: shop}, spec: {clusterIP: None, ports: [{name: sql, port: 1, protocol: TCP}]}}",
			"{metadata: {name: idle, namespace: shop}, spec: {clusterIP: None}}",
			"{metadata: {name: old, namespace: shop}, spec: {type: ExternalName, externalName: web.shop.svc.cluster.local}}",
		)),
		discoverylisters.NewEndpointSliceLister(indexOf[discoveryv1.EndpointSlice](t, `{
			metadata: {name: db-x, namespace: shop, labels: {kubernetes.io/service-name: db}}, ports: [{name: sql, port: 5432}], endpoints: [
				{addresses: [241.0.0.1], hostname: db-0}, {addresses: [241.0.0.2]}, {addresses: [241.0.0.3], hostname: db-2, conditions: {ready: false}}]}`,
		)),
	}
	server, err := ServeDNS("127.0.0.1:0", s.Resolve)
	if err != nil {
		t.Fatal(err)
	}
	resolver := &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return net.Dial("udp", server.String()) }}
	for name, want := range map[string]string{
		"WEB.shop.svc": "[240.0.0.9]", "old.shop.svc": "[240.0.0.9]", "web.other.svc": "[]", "idle.shop.svc": "[]", "x.web.shop.svc": "[]",
		"db.shop.svc": "[241.0.0.1 241.0.0.2]", "db-0.db.shop.svc": "[241.0.0.1]", "241-0-0-2.db.shop.svc": "[241.0.0.2]", "db-2.db.shop.svc": "[]",
		"241-0-0-7.shop.pod": "[241.0.0.7]",
	} {
		addresses, _ := resolver.LookupHost(t.Context(), name+".cluster.local.")
		if slices.Sort(addresses); fmt.Sprint(addresses) != want {
			t.Errorf("%s is %v, want %s", name, addresses, want)
		}
	}
	if _, found, _ := resolver.LookupSRV(t.Context(), "sql", "tcp", "db.shop.svc.cluster.local."); len(found) != 2 || found[0].Port != 5432 {
		t.Errorf("the SRV records are %v", found)
	}
	if names, _ := resolver.LookupAddr(t.Context(), "241.0.0.1"); fmt.Sprint(names) != "[db-0.db.shop.svc.cluster.local.]" {
		t.Errorf("the address is that of %v", names)
	}
}
