package main

import (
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

func connect(o options) (*connection, error) {
	config, err := o.config.ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // a file may name hundreds of objects, and the server has its own limits
	if config.Timeout == 0 {
		config.Timeout = o.timeout
	}
	live, err := discovery.NewDiscoveryClientForConfig(config)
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

func (c *connection) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(c.config), nil }

func (c *connection) ToRESTMapper() (meta.RESTMapper, error) { return c.mapper, nil }

func (c *connection) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}
