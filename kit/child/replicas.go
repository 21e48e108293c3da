package child

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

var replicasPath = fieldpath.MakePathOrDie("spec", "replicas")

// keepsReplicas reports whether w leaves the live count of replicas to others: it sets
// none, and its kind can be scaled. Removing the field would scale it to the default, 1.
func (p *pass) keepsReplicas(ctx context.Context, w *wish, have map[string]any) (bool, error) {
	if lookup(w.body.Object, "spec", "replicas") != nil || lookup(have, "spec", "replicas") == nil {
		return false, nil
	}
	mapping, err := p.cluster.GetRESTMapper().RESTMapping(w.kind.GroupKind(), w.kind.Version)
	if err != nil {
		return false, err
	}
	server, err := discovery.NewDiscoveryClientForConfigAndClient(p.cluster.GetConfig(), p.cluster.GetHTTPClient())
	if err != nil {
		return false, err
	}
	served, err := server.ServerResourcesForGroupVersionWithContext(ctx, w.kind.GroupVersion().String())
	if err != nil {
		return false, fmt.Errorf("finding out whether it can be scaled: %w", err)
	}
	return slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == mapping.Resource.Resource+"/scale" }), nil
}
