package controlplane

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/controller-manager/pkg/informerfactory"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
)

func (c *ControlPlane) startGarbageCollector(ctx context.Context, mapper meta.ResettableRESTMapper) error {
	const name = "garbage-collector"
	client, metadataClient := c.Client(name), metadata.NewForConfigOrDie(c.Config(name))
	started := make(chan struct{})
	close(started)
	collector, err := garbagecollector.NewGarbageCollector(ctx, client, metadataClient, mapper, garbagecollector.DefaultIgnoredResources(),
		informerfactory.NewInformerFactory(c.Informers, metadatainformer.NewSharedInformerFactory(metadataClient, 0)), started)
	if err != nil {
		return err
	}
	go collector.Run(ctx, workersPerController, time.Minute)
	go collector.Sync(ctx, &lazyDiscovery{ServerResourcesInterface: client.Discovery(), crdsChanged: c.interceptor.CRDsChanged}, 250*time.Millisecond)
	return nil
}

// DiscoveryLag is how long discovery may take to show a change to a CRD.
const DiscoveryLag = time.Second

// lazyDiscovery lets the collector poll for new kinds often, by asking the
// API server only around the time that a CRD changes.
type lazyDiscovery struct {
	discovery.ServerResourcesInterface
	crdsChanged func() time.Time
	fetched     time.Time
	resources   []*metav1.APIResourceList
}

func (d *lazyDiscovery) ServerPreferredResources() ([]*metav1.APIResourceList, error) {
	if d.fetched.After(d.crdsChanged().Add(DiscoveryLag)) {
		return d.resources, nil
	}
	now := time.Now()
	resources, err := d.ServerResourcesInterface.ServerPreferredResources()
	if err == nil {
		d.fetched, d.resources = now, resources
	}
	return resources, err
}
