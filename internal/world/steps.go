package world

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/trial"
)

func (r *run) act(ctx context.Context, step trial.Step) error {
	switch step.Verb {
	case trial.Apply:
		for _, document := range step.Objects {
			if err := r.apply(ctx, document, step.Namespace); err != nil {
				return err
			}
		}
		return nil
	case trial.Delete:
		if step.Foreground {
			return r.delete(ctx, *step.Target, metav1.DeletePropagationForeground)
		}
		return r.delete(ctx, *step.Target, metav1.DeletePropagationBackground)
	case trial.Tamper:
		for _, target := range step.Removes {
			if err := ignoreGone(r.delete(ctx, target, metav1.DeletePropagationBackground)); err != nil {
				return err
			}
		}
		return r.tamper(ctx, step.Patches)
	case trial.Prod:
		if step.Means == "" {
			return r.prod(ctx, trial.Restart)
		}
		return r.prod(ctx, step.Means)
	case trial.Wait:
		return nil
	case trial.Upgrade:
		return r.deploy(ctx, r.setup.Current)
	}
	return fmt.Errorf("no step is called %q", step.Verb)
}

// apply sends only what differs from the user's last version, as `kubectl
// apply` does. So defaults that the operator wrote into the spec stay.
func (r *run) apply(ctx context.Context, document json.RawMessage, elsewhere string) error {
	object, err := decode(document)
	if err != nil {
		return err
	}
	ref := refOf(object)
	ref.Namespace = cmp.Or(elsewhere, ref.Namespace)
	resource, namespace, err := r.resource(ref, r.namespace)
	if err != nil {
		return err
	}
	object.SetNamespace(namespace)
	if last, exists := r.applied[ref]; exists {
		var patch []byte
		if patch, err = jsonpatch.CreateMergePatch(last, document); err == nil {
			_, err = resource.Patch(ctx, ref.Name, types.MergePatchType, keepOthersKeys(patch, last), metav1.PatchOptions{})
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

// keepOthersKeys makes a patch that removes all labels or annotations remove
// only the user's. The operator may keep its own there.
func keepOthersKeys(patch, last []byte) []byte {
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

func (r *run) tamper(ctx context.Context, patches []trial.Patch) error {
	for _, patch := range patches {
		resource, _, err := r.resource(patch.Target, r.namespace)
		if err != nil {
			return err
		}
		style := types.MergePatchType
		if scheme.Scheme.Recognizes(schema.FromAPIVersionAndKind(patch.Target.APIVersion, patch.Target.Kind)) {
			style = types.StrategicMergePatchType
		}
		_, err = resource.Patch(ctx, patch.Target.Name, style, patch.Patch, metav1.PatchOptions{FieldManager: "kubectl-edit"})
		if _, rejected := rejection(err); err != nil && !rejected { // the recording shows which were made
			return err
		}
	}
	return nil
}

func (r *run) delete(ctx context.Context, target trial.Ref, policy metav1.DeletionPropagation) error {
	resource, _, err := r.resource(target, r.namespace)
	if err != nil {
		return err
	}
	delete(r.applied, target)
	return resource.Delete(ctx, target.Name, metav1.DeleteOptions{PropagationPolicy: &policy})
}
