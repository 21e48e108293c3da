package main

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A connection is a cluster that has answered. It is a resource.RESTClientGetter.
type connection struct {
	config    *rest.Config
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.RESTMapper
	client    client.WithWatch
}

func connect(ctx context.Context, o options) (*connection, error) {
	config, err := o.config.ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // a file may name hundreds of objects, and the server has its own limits
	// Without --request-timeout, the discovery client allows each request 32 seconds.
	bound := rest.CopyConfig(config)
	bound.Wrap(func(next http.RoundTripper) http.RoundTripper { return boundTransport{ctx, next} })
	live, err := discovery.NewDiscoveryClientForConfig(bound)
	if err != nil {
		return nil, err
	}
	c := &connection{config: config, discovery: memory.NewMemCacheClient(live)}
	if _, err := c.discovery.ServerGroups(); err != nil {
		return nil, err
	}
	c.mapper = restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(c.discovery), c.discovery, nil)
	c.client, err = client.NewWithWatch(config, client.Options{Mapper: c.mapper})
	return c, err
}

// A boundTransport ends its requests with ctx. The mapper and kubectl's builder call
// discovery with no context of their own.
type boundTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t boundTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(r.Context())
	context.AfterFunc(t.ctx, func() { cancel(context.Cause(t.ctx)) })
	return t.next.RoundTrip(r.WithContext(ctx))
}

// WrappedRoundTripper lets client-go reach the transport when a request times out.
func (t boundTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (c *connection) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(c.config), nil }

func (c *connection) ToRESTMapper() (meta.RESTMapper, error) { return c.mapper, nil }

func (c *connection) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}
