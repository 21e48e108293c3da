package child

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// keeps reports whether objects of a kind must never be deleted, because data would
// go with them, and names the option that allows it.
func (o Options) keeps(kind schema.GroupKind) (kept bool, option string) {
	switch kind {
	case schema.GroupKind{Kind: "PersistentVolumeClaim"}:
		return !o.PruneClaims, "PruneClaims"
	case schema.GroupKind{Kind: "PersistentVolume"}:
		return !o.PruneVolumes, "PruneVolumes"
	case schema.GroupKind{Kind: "Namespace"}:
		return !o.PruneNamespaces, "PruneNamespaces"
	case schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}:
		return !o.PruneCRDs, "PruneCRDs"
	}
	return false, ""
}

// needsReference reports whether the garbage collector is to delete r with the owner.
func (p *pass) needsReference(r ref) bool { return !r.kind.kept && canRefer(r.key, p.owner) }

// needsFinalizer reports whether Sync is to delete r with the owner.
func (p *pass) needsFinalizer(r ref) bool { return !r.kind.kept && !canRefer(r.key, p.owner) }

// detachKept takes the owner's reference off every child of a kept kind, wanted or
// not. One has it if it was applied by an earlier release, or under other options.
// A wanted one may have it from anyone, and need not have been adopted yet.
func (p *pass) detachKept(ctx context.Context, wanted []*wish) error {
	attached, err := p.attached(ctx, wanted)
	if err != nil {
		return err
	}
	for _, r := range attached {
		err := retryRaces(func() error {
			live, err := p.read(ctx, r, digest{})
			if err != nil || live == nil {
				return err
			}
			if standing, _ := p.standingOf(live, p.owner); standing != ours || !p.hasApplied(live) && !isWanted(wanted, r) {
				return nil
			}
			return p.detach(ctx, r, live)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
	}
	return nil
}

// attached lists the objects of a kept kind, wanted or marked as the owner's, that
// have its reference in the cache. It may list one twice.
func (p *pass) attached(ctx context.Context, wanted []*wish) ([]ref, error) {
	var refs []ref
	for _, w := range wanted {
		if !w.kind.kept {
			continue
		}
		// An error is left to the child's turn: here it would block the owner's deletion.
		if cached := w.kind.new(); p.cluster.GetCache().Get(ctx, w.key, cached) == nil && refersTo(cached, p.owner) {
			refs = append(refs, w.ref)
		}
	}
	for _, k := range p.kinds {
		if !k.kept {
			continue
		}
		marked, err := p.marked(ctx, k, func(cached client.Object) bool { return refersTo(cached, p.owner) })
		if err != nil {
			return nil, err
		}
		refs = append(refs, marked...)
	}
	return refs, nil
}

// detach removes the owner's reference from a child of a kept kind, and refreshes
// live. An apply would leave a reference that another manager also owns.
func (p *pass) detach(ctx context.Context, r ref, live client.Object) error {
	if !r.kind.kept || !refersTo(live, p.owner) {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"resourceVersion": live.GetResourceVersion(),
		"ownerReferences": p.otherReferences(live),
		// The reference may be all that says whose it is.
		"annotations": map[string]any{ownerAnnotation: p.ownerMark(p.owner)},
	}})
	if err != nil {
		return err
	}
	return p.patch(ctx, r, live, patch)
}

func (p *pass) otherReferences(obj client.Object) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(obj.GetOwnerReferences()), func(r metav1.OwnerReference) bool { return r.UID == p.owner.GetUID() })
}
