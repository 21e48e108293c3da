package child

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// prune deletes the owner's children that are unwanted. It reports as kept those of a
// kept kind, and all of them unless mayDelete is set.
func (p *pass) prune(ctx context.Context, unwanted func(ref) bool, mayDelete bool) (Changes, error) {
	known, err := p.known(ctx)
	if err != nil {
		return nil, err
	}
	known = slices.DeleteFunc(known, func(r ref) bool { return !unwanted(r) })
	slices.SortFunc(known, func(a, b ref) int { return cmp.Compare(a.String(), b.String()) })
	var changes Changes
	for _, r := range slices.Compact(known) {
		var action Action
		err := retryRaces(func() (err error) {
			action, err = p.pruneOne(ctx, r, mayDelete)
			return err
		})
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
	refs := slices.Collect(maps.Keys(p.notes))
	for _, k := range p.kinds {
		marked, err := p.marked(ctx, k, func(client.Object) bool { return true })
		if err != nil {
			return nil, err
		}
		refs = append(refs, marked...)
	}
	return refs, nil
}

// marked lists the cached objects of one kind that are marked as the owner's, and
// that match. Match gets the cache's own copy.
func (p *pass) marked(ctx context.Context, k *kind, match func(client.Object) bool) ([]ref, error) {
	list, byOwner := k.newList(), client.MatchingFields{p.index(): client.ObjectKeyFromObject(p.owner).String()}
	if err := p.cluster.GetCache().List(ctx, list, byOwner, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing %s: %w", k.Kind, err)
	}
	var refs []ref
	err := meta.EachListItem(list, func(item runtime.Object) error {
		if obj := item.(client.Object); match(obj) {
			refs = append(refs, ref{k, client.ObjectKeyFromObject(obj)})
		}
		return nil
	})
	return refs, err
}

// pruneOne returns no action if there is nothing of ours at r.
func (p *pass) pruneOne(ctx context.Context, r ref, mayDelete bool) (Action, error) {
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
	switch {
	case !p.isChild(live) || live.GetDeletionTimestamp() != nil:
		return "", nil
	case r.kind.kept || !mayDelete:
		return Kept, nil
	}
	if err := p.confirmOwner(ctx, r, live); err != nil {
		return "", err
	}
	if err := p.delete(ctx, r, live); err != nil {
		return "", client.IgnoreNotFound(err)
	}
	return Deleted, nil
}
