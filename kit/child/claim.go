package child

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// claim makes us the owner of the fields that the next apply must remove, since an
// apply removes only what its manager alone owns. They are those of the operator's
// former releases, and the obstacles. It also gives up replicas that the apply must
// not remove. No value changes until that apply, so the child is never seen half
// changed. Most updates need no claim. It refreshes live.
func (p *pass) claim(ctx context.Context, w *wish, live client.Object, have map[string]any) error {
	// Former managers are succeeded only once: their name is often "manager", and so is
	// that of any other Kubebuilder operator that writes here later.
	adopting := !p.hasApplied(live)
	owned, inherited := &fieldpath.Set{}, false
	var others []metav1.ManagedFieldsEntry
	for _, entry := range live.GetManagedFields() {
		former := adopting && entry.Subresource == "" && slices.Contains(p.options.FormerManagers, entry.Manager)
		if !former && !p.isApplied(entry) {
			others = append(others, entry)
			continue
		}
		set, err := fieldSet(entry)
		if err != nil {
			return err
		}
		owned, inherited = owned.Union(set), inherited || former
	}
	released := false
	if owned.Has(replicasPath) {
		var err error
		if released, err = p.keepsReplicas(ctx, w, have); err != nil {
			return err
		}
		if released {
			owned = owned.Difference(fieldpath.NewSet(replicasPath))
		}
	}
	seized := obstacles(w, have, owned)
	shared := false
	for i, entry := range others {
		set, err := fieldSet(entry)
		if err != nil {
			return err
		}
		if rest := set.RecursiveDifference(seized); !rest.Equals(set) {
			shared = true
			if others[i].FieldsV1, err = fieldsV1(rest); err != nil {
				return err
			}
		}
	}
	// An apply records a map by its entries, so a map is ours if anything in it is.
	unowned := false
	seized.Iterate(func(path fieldpath.Path) {
		unowned = unowned || owned.RecursiveDifference(fieldpath.NewSet(path)).Equals(owned)
	})
	if !inherited && !released && !shared && !unowned {
		return nil
	}
	fields, err := fieldsV1(owned.Union(seized))
	if err != nil {
		return err
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"resourceVersion": live.GetResourceVersion(),
		// Should we crash now, the child must not look finished.
		"annotations": map[string]any{digestAnnotation: nil},
		"managedFields": append(others, metav1.ManagedFieldsEntry{
			Manager: p.manager(), Operation: metav1.ManagedFieldsOperationApply, Time: new(metav1.Now()),
			APIVersion: w.body.GetAPIVersion(), FieldsType: "FieldsV1", FieldsV1: fields,
		}),
	}})
	if err != nil {
		return err
	}
	return p.patch(ctx, w.ref, live, patch)
}

func fieldsV1(set *fieldpath.Set) (*metav1.FieldsV1, error) {
	text, err := set.ToJSON()
	return metav1.NewFieldsV1(string(text)), err
}
