package rivals

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"time"

	"github.com/fluxcd/pkg/ssa"
	ssaerrors "github.com/fluxcd/pkg/ssa/errors"
	"github.com/fluxcd/pkg/ssa/normalize"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/kit/internal/hazard"
)

var (
	kit = hazard.Kit(hazard.Typed)

	// CreateOrUpdate leaves the hard part to a function of the caller's. These are
	// the two ways in which that is written.
	assigning = createOrUpdate("CreateOrUpdate, assigning", assign)
	merging   = createOrUpdate("CreateOrUpdate, merging", merge)

	plainApply = hazard.Library{Name: "Apply", IsImmutable: apierrors.IsInvalid, Start: eachChild(
		func(ctx context.Context, c client.Client, owner client.Object, u *unstructured.Unstructured) error {
			if err := own(c, owner, u); err != nil {
				return err
			}
			return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(u), client.FieldOwner(hazard.Operator), client.ForceOwnership)
		})}

	flux = hazard.Library{Name: "flux ssa", IsImmutable: ssaerrors.IsImmutableError, Start: startFlux}
)

// own gives a child the label, and the controller reference where one is allowed.
func own(c client.Client, owner, child client.Object) error {
	labels := map[string]string{"app.kubernetes.io/managed-by": hazard.Operator}
	maps.Copy(labels, child.GetLabels())
	child.SetLabels(labels)
	if child.GetNamespace() != owner.GetNamespace() {
		return nil
	}
	return controllerutil.SetControllerReference(owner, child, c.Scheme())
}

func eachChild(write func(context.Context, client.Client, client.Object, *unstructured.Unstructured) error) func(cluster.Cluster) (hazard.Sync, error) {
	return func(c cluster.Cluster) (hazard.Sync, error) {
		return func(ctx context.Context, r hazard.Request) error {
			for _, u := range r.Children {
				if err := write(ctx, c.GetClient(), r.Owner, u); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

func createOrUpdate(name string, mutate func(client.Object, *unstructured.Unstructured) error) hazard.Library {
	return hazard.Library{Name: name, IsImmutable: apierrors.IsInvalid, Start: eachChild(
		func(ctx context.Context, c client.Client, owner client.Object, u *unstructured.Unstructured) error {
			empty, err := c.Scheme().New(u.GroupVersionKind())
			if err != nil {
				return err
			}
			live := empty.(client.Object)
			live.SetNamespace(u.GetNamespace())
			live.SetName(u.GetName())
			_, err = controllerutil.CreateOrUpdate(ctx, c, live, func() error { return errors.Join(mutate(live, u), own(c, owner, live)) })
			return err
		})}
}

// assign is `live.Labels = want.Labels; live.Spec = want.Spec`, and so on.
func assign(live client.Object, u *unstructured.Unstructured) error {
	want, err := hazard.Typed(u)
	if err != nil {
		return err
	}
	live.SetLabels(want.GetLabels())
	live.SetAnnotations(want.GetAnnotations())
	for _, name := range []string{"Spec", "Data", "StringData"} {
		if field := reflect.ValueOf(live).Elem().FieldByName(name); field.IsValid() {
			field.Set(reflect.ValueOf(want).Elem().FieldByName(name))
		}
	}
	return nil
}

// merge sets each field that is wanted and touches no other. It goes into the items
// of a list of the same length, which keeps their defaults, as the docs ask.
func merge(live client.Object, u *unstructured.Unstructured) error {
	have, err := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	if err != nil {
		return err
	}
	delete(u.Object, "apiVersion")
	delete(u.Object, "kind")
	return runtime.DefaultUnstructuredConverter.FromUnstructured(overlay(have, u.Object).(map[string]any), live)
}

func overlay(have, want any) any {
	switch have := have.(type) {
	case map[string]any:
		for name, field := range want.(map[string]any) {
			have[name] = overlay(have[name], field)
		}
		return have
	case []any:
		if items := want.([]any); len(items) == len(have) {
			for i := range items {
				have[i] = overlay(have[i], items[i])
			}
			return have
		}
	}
	return want
}

// startFlux does as kustomize-controller does: normalise, then ApplyAll.
func startFlux(c cluster.Cluster) (hazard.Sync, error) {
	manager := ssa.NewResourceManager(c.GetClient(), nil, ssa.Owner{Field: hazard.Operator, Group: "example.org"})
	return func(ctx context.Context, r hazard.Request) error {
		if err := normalize.UnstructuredList(r.Children); err != nil {
			return err
		}
		for _, u := range r.Children {
			if err := own(c.GetClient(), r.Owner, u); err != nil {
				return err
			}
		}
		manager.SetOwnerLabels(r.Children, r.Owner.Name, r.Owner.Namespace)
		options := ssa.DefaultApplyOptions()
		options.Force = r.Recreate
		options.WaitInterval = 10 * time.Millisecond
		options.Cleanup.FieldManagers = []ssa.FieldManager{{Name: hazard.FormerManager, OperationType: metav1.ManagedFieldsOperationUpdate}}
		_, err := manager.ApplyAll(ctx, r.Children, options)
		return err
	}, nil
}
