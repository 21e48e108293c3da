package hazard

import (
	"context"
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1ac "k8s.io/apiextensions-apiserver/pkg/client/applyconfiguration/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/applyconfigurations"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/seatrial/seatrial/kit/child"
)

// Kit is package child, given its children in the form that convert makes.
func Kit[T any](convert func(*unstructured.Unstructured) (T, error)) Library {
	return Library{
		Name: "kit",
		Start: func(c cluster.Cluster) (Sync, error) {
			syncer, err := child.New(context.Background(), c, child.Options{
				Name: Operator, Owner: &corev1.ConfigMap{}, Kinds: Kinds(), FormerManagers: []string{FormerManager},
			})
			return func(ctx context.Context, r Request) error {
				children := make([]any, len(r.Children))
				for i, u := range r.Children {
					converted, err := convert(u)
					if err != nil {
						return err
					}
					if children[i] = converted; r.Recreate {
						children[i] = child.Recreate(converted)
					}
				}
				_, err := syncer.Sync(ctx, r.Owner, children...)
				return err
			}, err
		},
		IsImmutable: func(err error) bool {
			_, ok := errors.AsType[*child.ImmutableError](err)
			return ok
		},
	}
}

// Typed converts a child to its Go type.
func Typed(u *unstructured.Unstructured) (client.Object, error) {
	typed, err := scheme.New(u.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	return typed.(client.Object), runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed)
}

// Configuration converts a child to its apply configuration.
func Configuration(u *unstructured.Unstructured) (runtime.ApplyConfiguration, error) {
	configuration, ok := applyconfigurations.ForKind(u.GroupVersionKind()).(runtime.ApplyConfiguration)
	if !ok { // the one kind of the rows that client-go lacks
		configuration = &apiextensionsv1ac.CustomResourceDefinitionApplyConfiguration{}
	}
	text, err := u.MarshalJSON()
	return configuration, errors.Join(err, json.Unmarshal(text, configuration))
}
