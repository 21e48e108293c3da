package child

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

var replicasPath = fieldpath.MakePathOrDie("spec", "replicas")

// keepsReplicas reports whether w leaves the live count of replicas to others: it sets
// none, and its kind can be scaled. Removing the field would scale it to the default, 1.
// That is what a count of 0 needs, since an autoscaler does not scale up from there.
func (p *pass) keepsReplicas(ctx context.Context, w *wish, have map[string]any) (bool, error) {
	count := lookup(have, "spec", "replicas")
	if w.plainReplicas || lookup(w.body.Object, "spec", "replicas") != nil || count == nil || count == int64(0) {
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

// hasPlainReplicas reports whether the Go type of child has a spec.replicas that
// cannot be nil. There, an omitted count is how 0 is written.
func hasPlainReplicas(child any) bool {
	t := fieldType(fieldType(reflect.TypeOf(child), "spec"), "replicas")
	return t != nil && t.Kind() != reflect.Pointer
}

// fieldType returns the type of the field of t that has this name in JSON, or nil.
func fieldType(t reflect.Type, name string) reflect.Type {
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	var inlined reflect.Type
	for _, f := range fieldsOf(t) {
		switch {
		case f.name == name:
			return t.Field(f.index).Type
		case f.name == "" && inlined == nil:
			inlined = fieldType(t.Field(f.index).Type, name)
		}
	}
	return inlined
}
