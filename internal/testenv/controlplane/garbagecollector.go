package controlplane

import (
	"context"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/controller-manager/pkg/informerfactory"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
)

// seatrial restarts the operator all the time, and with it its webhooks. A garbage collector that met them while they were
// away would back off for up to 30 s, and the children that stay would look like the operator's bug. So it reads each custom
// resource in its storage version, which needs no conversion, and a request that fails meanwhile waits for the operator.

func (c *ControlPlane) startGarbageCollector(ctx context.Context, mapper meta.ResettableRESTMapper) error {
	const name = "garbage-collector"
	config := c.Config(name)
	if c.webhooks != nil {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return retryAfterRestart{next, c.webhooks.Serving} })
	}
	client, metadataClient := c.Client(name), metadata.NewForConfigOrDie(config)
	c.anyKind = informerfactory.NewInformerFactory(c.Informers, metadatainformer.NewSharedInformerFactory(metadataClient, 0))
	stored := storageVersions(c.interceptor.StorageVersion)
	collector, err := garbagecollector.NewGarbageCollector(ctx, client, metadataClient, storageMapper{mapper, stored},
		garbagecollector.DefaultIgnoredResources(), c.anyKind, closed())
	if err != nil {
		return err
	}
	go collector.Run(ctx, workersPerController, time.Minute)
	go collector.Sync(ctx, &lazyDiscovery{ServerResourcesInterface: client.Discovery(), crdsChanged: c.interceptor.CRDsChanged, stored: stored}, 250*time.Millisecond)
	return nil
}

// DiscoveryLag is how long discovery may take to show a change to a CRD.
const DiscoveryLag = time.Second

// lazyDiscovery lets the collector poll for new kinds often, by asking the
// API server only around the time that a CRD changes.
type lazyDiscovery struct {
	discovery.ServerResourcesInterface
	crdsChanged func() time.Time
	stored      storageVersions
	fetched     time.Time
	resources   []*metav1.APIResourceList
}

func (d *lazyDiscovery) ServerPreferredResources() ([]*metav1.APIResourceList, error) {
	if d.fetched.After(d.crdsChanged().Add(DiscoveryLag)) {
		return d.resources, nil
	}
	now := time.Now()
	resources, err := d.ServerResourcesInterface.ServerPreferredResources()
	if resources = d.stored.prefer(resources); err == nil {
		d.fetched, d.resources = now, resources
	}
	return resources, err
}

// storageVersions gives the version of each kind that has a conversion webhook, and "" for any other.
type storageVersions func(schema.GroupKind) string

func (stored storageVersions) prefer(lists []*metav1.APIResourceList) (preferred []*metav1.APIResourceList) {
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion) // the API server wrote it
		others := slices.DeleteFunc(slices.Clone(list.APIResources), func(resource metav1.APIResource) bool {
			own := schema.GroupVersion{Group: version.Group, Version: stored(version.WithKind(resource.Kind).GroupKind())}
			if own.Version != "" {
				preferred = append(preferred, &metav1.APIResourceList{GroupVersion: own.String(), APIResources: []metav1.APIResource{resource}})
			}
			return own.Version != ""
		})
		preferred = append(preferred, &metav1.APIResourceList{GroupVersion: list.GroupVersion, APIResources: others})
	}
	return preferred
}

// A storageMapper leads to the storage version, whichever an owner reference names.
type storageMapper struct {
	meta.ResettableRESTMapper
	stored storageVersions
}

func (m storageMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	mapping, err := m.ResettableRESTMapper.RESTMapping(kind, versions...)
	if version := m.stored(kind); err == nil && version != "" { // an owner in a version that is not served stays an error
		return m.ResettableRESTMapper.RESTMapping(kind, version)
	}
	return mapping, err
}

// retryAfterRestart sends a request again that failed while the operator was away, as soon as it is back.
type retryAfterRestart struct {
	next    http.RoundTripper
	serving func() <-chan struct{}
}

func (t retryAfterRestart) RoundTrip(request *http.Request) (*http.Response, error) {
	for {
		before := t.serving()
		wasServing := isClosed(before)
		response, err := t.next.RoundTrip(request)
		if err != nil || response.StatusCode != http.StatusInternalServerError || wasServing && t.serving() == before {
			return response, err
		}
		_ = response.Body.Close() // it is in memory
		select {
		case <-t.serving():
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
		if request = request.Clone(request.Context()); request.GetBody != nil {
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
