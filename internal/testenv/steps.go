package testenv

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/scenario"
)

func (r *run) act(ctx context.Context, step scenario.Step) error {
	for _, target := range step.Removes {
		if err := r.remove(ctx, target); err != nil {
			return err
		}
	}
	for _, document := range step.Others {
		if err := r.apply(ctx, document, ""); err != nil {
			return err
		}
	}
	switch step.Verb {
	case scenario.Apply:
		return r.applyAll(ctx, step)
	case scenario.Supply:
		return r.supply(ctx, *step.Target)
	case scenario.Disrupt:
		return r.disrupt(ctx, step.Disruption, step.Target)
	case scenario.Delete:
		if step.Foreground {
			return r.delete(ctx, *step.Target, metav1.DeletePropagationForeground)
		}
		return r.delete(ctx, *step.Target, metav1.DeletePropagationBackground)
	case scenario.Tamper:
		return r.tamper(ctx, step.Patches)
	case scenario.Reconcile:
		if step.Trigger == "" {
			return r.trigger(ctx, scenario.Restart)
		}
		return r.trigger(ctx, step.Trigger)
	case scenario.Wait:
		return nil
	case scenario.Upgrade:
		return r.deploy(ctx, r.setup.Current)
	}
	return fmt.Errorf("unknown step verb %q", step.Verb)
}

func (r *run) applyAll(ctx context.Context, step scenario.Step) error {
	var isAgain bool
	for _, document := range step.Objects {
		object, err := decode(document)
		if err != nil {
			return err
		}
		ref := refOf(object)
		for _, patch := range step.Patches {
			if !patch.Target.StandsFor(ref) {
				continue
			}
			if document, err = jsonpatch.MergePatch(document, patch.Patch); err != nil {
				return err
			}
		}
		isAgain = isAgain || r.given[ref] != nil && r.applied[ref] == nil && step.Namespace == ""
		if r.given[ref] = document; slices.ContainsFunc(step.Withholds, func(withheld scenario.Ref) bool { return withheld.StandsFor(ref) }) {
			continue
		}
		if err := r.apply(ctx, document, step.Namespace); err != nil {
			return err
		}
	}
	if isAgain {
		return r.restoreDependents(ctx)
	}
	return nil
}

// restoreDependents creates again, as `kubectl apply` of the sample's file would, what went with an object that
// the user deleted. An operator may make one of the user's objects the owner of another.
func (r *run) restoreDependents(ctx context.Context) error {
	for _, ref := range slices.SortedFunc(maps.Keys(r.given), func(a, b scenario.Ref) int { return cmp.Compare(a.String(), b.String()) }) {
		document := r.applied[ref]
		if document == nil {
			continue
		}
		resource, _, err := r.resource(ref, r.namespace)
		if err == nil {
			_, err = resource.Get(ctx, ref.Name, metav1.GetOptions{})
		}
		if apierrors.IsNotFound(err) {
			delete(r.applied, ref)
			err = r.apply(ctx, document, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) supply(ctx context.Context, target scenario.Ref) error {
	for ref, document := range r.given {
		if target.StandsFor(ref) {
			delete(r.applied, ref)
			return errors.Join(r.apply(ctx, document, ""), r.restoreDependents(ctx))
		}
	}
	return nil // the trace shows that nothing came
}

// apply sends only what differs from the user's last version, as `kubectl
// apply` does. So defaults that the operator wrote into the spec stay.
func (r *run) apply(ctx context.Context, document json.RawMessage, namespaceOverride string) error {
	object, err := decode(document)
	if err != nil {
		return err
	}
	ref := refOf(object)
	ref.Namespace = cmp.Or(namespaceOverride, ref.Namespace)
	resource, namespace, err := r.resource(ref, r.namespace)
	if err != nil {
		return err
	}
	object.SetNamespace(namespace)
	if last, exists := r.applied[ref]; exists {
		var patch []byte
		if patch, err = jsonpatch.CreateMergePatch(last, document); err == nil {
			_, err = resource.Patch(ctx, ref.Name, types.MergePatchType, removeOnlyOwnKeys(patch, last), metav1.PatchOptions{})
		}
	} else {
		err = r.inNamespace(ctx, namespace, func() error {
			_, err := resource.Create(ctx, object, metav1.CreateOptions{})
			if apierrors.IsAlreadyExists(err) && !ref.Is(r.Resource) { // a prerequisite that the manifests have too
				_, err = resource.Patch(ctx, ref.Name, types.MergePatchType, document, metav1.PatchOptions{})
			}
			return err
		})
	}
	if err == nil {
		r.applied[ref] = document
	}
	return err
}

// removeOnlyOwnKeys rewrites a patch that removes all labels or annotations so that
// it removes only those that the user applied. The operator may keep its own there.
func removeOnlyOwnKeys(patch, last []byte) []byte {
	var changes, before struct {
		Metadata map[string]json.RawMessage `json:"metadata"`
	}
	var whole map[string]any
	if json.Unmarshal(patch, &changes) != nil || json.Unmarshal(last, &before) != nil || json.Unmarshal(patch, &whole) != nil {
		return patch
	}
	for _, name := range []string{"labels", "annotations"} {
		var keys map[string]any
		if string(changes.Metadata[name]) != "null" || json.Unmarshal(before.Metadata[name], &keys) != nil {
			continue
		}
		for key := range keys {
			keys[key] = nil
		}
		whole["metadata"].(map[string]any)[name] = keys
		patch, _ = json.Marshal(whole)
	}
	return patch
}

func (r *run) tamper(ctx context.Context, patches []scenario.Patch) error {
	for _, patch := range patches {
		resource, _, err := r.resource(patch.Target, r.namespace)
		if err != nil {
			return err
		}
		style := types.MergePatchType
		if scheme.Scheme.Recognizes(schema.FromAPIVersionAndKind(patch.Target.APIVersion, patch.Target.Kind)) {
			style = types.StrategicMergePatchType
		}
		targets, err := r.matching(ctx, patch.Target)
		if err != nil {
			return err
		}
		for _, target := range targets {
			_, err = resource.Patch(ctx, target.Name, style, patch.Patch, metav1.PatchOptions{FieldManager: "kubectl-edit"})
			if _, rejected := rejection(err); err != nil && !rejected { // the trace shows which patches were accepted
				return err
			}
		}
	}
	return nil
}

// remove deletes each object that the target stands for.
func (r *run) remove(ctx context.Context, target scenario.Ref) error {
	targets, err := r.matching(ctx, target)
	for _, one := range targets {
		err = errors.Join(err, ignoreGone(r.delete(ctx, one, metav1.DeletePropagationBackground)))
	}
	return err
}

// matching returns the objects that a pattern stands for, and any other target as it is.
func (r *run) matching(ctx context.Context, target scenario.Ref) (refs []scenario.Ref, _ error) {
	if !strings.HasSuffix(target.Name, scenario.AnyEnding) {
		return []scenario.Ref{target}, nil
	}
	resource, _, err := r.resource(target, r.namespace)
	if err != nil {
		return nil, err
	}
	list, err := resource.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		if one := target; target.Names(item.GetName()) {
			one.Name = item.GetName()
			refs = append(refs, one)
		}
	}
	return refs, nil
}

func (r *run) delete(ctx context.Context, target scenario.Ref, policy metav1.DeletionPropagation) error {
	resource, _, err := r.resource(target, r.namespace)
	if err != nil {
		return err
	}
	delete(r.applied, target)
	return resource.Delete(ctx, target.Name, metav1.DeleteOptions{PropagationPolicy: &policy})
}
