package child

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// prune deletes the owner's children that are unwanted.
func (p *pass) prune(ctx context.Context, unwanted func(ref) bool) (Changes, error) {
	known, err := p.known(ctx)
	if err != nil {
		return nil, err
	}
	known = slices.DeleteFunc(known, func(r ref) bool { return !unwanted(r) })
	slices.SortFunc(known, func(a, b ref) int { return cmp.Compare(a.String(), b.String()) })
	var changes Changes
	for _, r := range slices.Compact(known) {
		var action Action
		for range attempts {
			if action, err = p.pruneOne(ctx, r); !lostRace(err) {
				break
			}
		}
		if err != nil {
			return changes, fmt.Errorf("%s: %w", r, err)
		}
		if action != "" {
			changes = append(changes, r.change(action, nil))
		}
	}
	return changes, nil
}

// known lists the objects marked as the owner's, and those written too recently to
// be in the cache. It may list one twice.
func (p *pass) known(ctx context.Context) ([]ref, error) {
	var refs []ref
	for r := range p.notes {
		refs = append(refs, r)
	}
	marked := client.MatchingFields{p.index(): client.ObjectKeyFromObject(p.owner).String()}
	for _, k := range p.kinds {
		list := k.newList()
		if err := p.cluster.GetCache().List(ctx, list, marked, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing %s: %w", k.Kind, err)
		}
		err := meta.EachListItem(list, func(obj runtime.Object) error {
			refs = append(refs, ref{k, client.ObjectKeyFromObject(obj.(client.Object))})
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return refs, nil
}

// pruneOne returns no action if there is nothing of ours at r.
func (p *pass) pruneOne(ctx context.Context, r ref) (Action, error) {
	if p.notes[r].deleted && apierrors.IsNotFound(p.cluster.GetCache().Get(ctx, r.key, r.kind.new())) {
		delete(p.notes, r)
		return "", nil
	}
	live, err := p.read(ctx, r, digest{})
	if err != nil {
		return "", err
	}
	if live == nil {
		delete(p.notes, r)
		return "", nil
	}
	p.notes[r] = note{version: live.GetResourceVersion()}
	// People and controllers copy labels and annotations, but not managed fields.
	standing, _ := p.standingOf(live, p.owner)
	switch {
	case standing != ours || !p.hasApplied(live) || live.GetDeletionTimestamp() != nil:
		return "", nil
	case r.kind.GroupKind() == claimKind && !p.options.PruneClaims:
		return Kept, nil
	}
	if err := p.confirmOwner(ctx, live); err != nil {
		return "", err
	}
	return Deleted, p.delete(ctx, r, live)
}

// finalize does for the children without an owner reference what the garbage
// collector does for the rest. It cannot honour --cascade=orphan: the collector may
// have removed every trace of that before we look.
func (p *pass) finalize(ctx context.Context) (Changes, error) {
	if !controllerutil.ContainsFinalizer(p.owner, p.finalizer()) {
		return nil, nil
	}
	changes, err := p.prune(ctx, func(r ref) bool { return !canRefer(r.key, p.owner) })
	if err != nil {
		return changes, err
	}
	return changes, client.IgnoreNotFound(p.setFinalizer(ctx, false))
}

// setFinalizer patches nothing else: an update would write the Go type's zero values
// into the user's spec.
func (p *pass) setFinalizer(ctx context.Context, present bool) error {
	if controllerutil.ContainsFinalizer(p.owner, p.finalizer()) == present {
		return nil
	}
	patched := p.owner.DeepCopyObject().(client.Object)
	if present {
		controllerutil.AddFinalizer(patched, p.finalizer())
	} else {
		controllerutil.RemoveFinalizer(patched, p.finalizer())
	}
	finalizers := slices.Clone(patched.GetFinalizers())
	patch := client.MergeFromWithOptions(p.owner, client.MergeFromWithOptimisticLock{})
	if err := p.cluster.GetClient().Patch(ctx, patched, patch, client.FieldOwner(p.manager())); err != nil {
		return fmt.Errorf("setting the owner's finalizer: %w", err)
	}
	p.owner.SetFinalizers(finalizers)
	p.owner.SetResourceVersion(patched.GetResourceVersion())
	return nil
}
