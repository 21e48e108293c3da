package child

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Sync makes the given children, in order, the only ones that owner has.
//
// A child is a typed object, an apply configuration or an unstructured object. A slice
// stands for its items and nil for no child, and any of these may be wrapped in
// [Recreate] or [RestartOn]. A child is not modified. Without a namespace it gets the
// owner's. Build it from nothing: every field that it sets is enforced, and one that it
// stops setting is removed, except that a workload keeps a count of replicas above 0.
// In a typed object a nil pointer is absent and any other is kept, even to 0, false or
// an empty struct; a plain field that is zero and tagged omitempty is absent.
//
// An object that already has a child's name is adopted if it has a reference to
// owner or the operator's managed-by label, and no other controller. If not, it is
// left alone, with a [NotOwnedError].
//
// A child that is refused (not owned, invalid, or with an [ImmutableError]) does not
// hold up the others, except a workload that restarts on it. Any other error ends the
// call, so that pods are not rolled before the configuration listed ahead of them is in
// place. Children that Sync made earlier and that are not given now are deleted, but
// only once all others are right. Before it deletes a child or lowers its replicas, Sync
// reads owner from the API server, and fails if that has another UID or a newer generation.
// Claims, volumes, Namespaces and CRDs are kept unless [Options] says otherwise.
// The error is a [reconcile.TerminalError] if only another spec can cure it.
//
// Call Sync for an owner that is being deleted, too. It then applies none of the children
// given, and deletes those that the garbage collector cannot, unless the owner was,
// or may have been, deleted with --cascade=orphan. Sync may change the finalizers and
// resourceVersion of owner, here and in the cluster.
func (s *Syncer) Sync(ctx context.Context, owner client.Object, children ...any) (Changes, error) {
	gvk, err := s.cluster.GetClient().GroupVersionKindFor(owner)
	if err != nil || gvk.GroupKind() != s.ownerKind || owner.GetUID() == "" {
		return nil, fmt.Errorf("child: the owner must be a %s that was read from the cluster", s.ownerKind.Kind)
	}
	key := client.ObjectKeyFromObject(owner)
	p := &pass{Syncer: s, owner: owner, reference: *metav1.NewControllerRef(owner, gvk), notes: s.memory.recall(key)}
	defer func() {
		s.memory.keep(key, p.notes, slices.Concat(p.blocked, p.refused))
		// The owner's deletion may have been announced while we worked.
		if s.cluster.GetCache().Get(ctx, key, s.options.Owner.DeepCopyObject().(client.Object), client.UnsafeDisableDeepCopy) != nil {
			s.memory.forget(key)
		}
	}()
	wanted, mistake := p.prepare(children)
	// First, so that no mistake in the spec leaves data to the garbage collector.
	if err := p.detachKept(ctx, wanted); err != nil {
		return nil, err
	}
	if owner.GetDeletionTimestamp() != nil {
		return p.finalize(ctx)
	}
	if mistake != nil {
		return nil, mistake
	}
	return p.run(ctx, wanted)
}

// A pass is one call of Sync.
type pass struct {
	*Syncer
	owner     client.Object
	reference metav1.OwnerReference
	notes     map[ref]note
	blocked   []ref // in a child's way, and worth a retry
	refused   []ref // a change to one of these wakes the owner too
	// isConfirmed is set once the API server has shown the owner to be current.
	isConfirmed bool
}

func (p *pass) run(ctx context.Context, wanted []*wish) (Changes, error) {
	remote := slices.ContainsFunc(wanted, func(w *wish) bool { return p.needsFinalizer(w.ref) })
	if remote {
		if err := p.setFinalizer(ctx, true); err != nil {
			return nil, err
		}
	}
	changes := make(Changes, 0, len(wanted))
	var refusals []error
	for _, w := range wanted {
		// Pods rolled now would start on the old data, and not again for the new.
		if slices.ContainsFunc(w.configs, p.unapplied) {
			changes = append(changes, w.change(Waiting, nil))
			continue
		}
		change, err := p.converge(ctx, w)
		switch {
		case isRefusal(err):
			change, refusals = w.change(Refused, nil), append(refusals, err)
			p.refused = append(p.refused, w.ref)
		case err != nil:
			return changes, err
		}
		changes = append(changes, change)
	}
	if err := errors.Join(refusals...); err != nil {
		if len(p.blocked) == 0 {
			err = terminal{err}
		}
		return changes, err
	}
	if len(p.blocked) > 0 {
		return changes, nil
	}
	pruned, err := p.prune(ctx, func(r ref) bool { return !isWanted(wanted, r) }, true)
	if err == nil && !remote {
		err = p.setFinalizer(ctx, false)
	}
	return append(changes, pruned...), err
}

func (p *pass) unapplied(r ref) bool {
	return slices.Contains(p.blocked, r) || slices.Contains(p.refused, r)
}

func isRefusal(err error) bool {
	_, immutable := errors.AsType[*ImmutableError](err)
	_, notOwned := errors.AsType[*NotOwnedError](err)
	return immutable || notOwned || apierrors.IsInvalid(err)
}

// terminal is a reconcile.TerminalError without that one's prefix, since the text
// goes into a condition.
type terminal struct{ error }

// Unwrap is how a controller learns not to retry.
func (t terminal) Unwrap() error { return reconcile.TerminalError(t.error) }

var errStaleOwner = errors.New("its owner is gone or being deleted")

// confirmOwner guards a write to a child that lacks its reference. The garbage
// collector may have orphaned it, and the cache may not show the owner's deletion yet.
func (p *pass) confirmOwner(ctx context.Context, r ref, live client.Object) error {
	if !p.needsReference(r) || refersTo(live, p.owner) {
		return nil
	}
	owner := p.options.Owner.DeepCopyObject().(client.Object)
	switch err := p.cluster.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(p.owner), owner); {
	case client.IgnoreNotFound(err) != nil:
		return fmt.Errorf("reading its owner: %w", err)
	case err != nil || owner.GetUID() != p.owner.GetUID() || owner.GetDeletionTimestamp() != nil:
		return errStaleOwner
	}
	return nil
}

var errOutdatedOwner = errors.New("its owner has changed since it was read")

// confirmSpec guards a write that cannot be taken back. After a restart, a cache may show any earlier state of the owner.
func (p *pass) confirmSpec(ctx context.Context) error {
	if p.isConfirmed {
		return nil
	}
	owner := p.options.Owner.DeepCopyObject().(client.Object)
	switch err := p.cluster.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(p.owner), owner); {
	case client.IgnoreNotFound(err) != nil:
		return fmt.Errorf("reading its owner: %w", err)
	case err == nil && (owner.GetUID() != p.owner.GetUID() || owner.GetGeneration() > p.owner.GetGeneration()):
		return errOutdatedOwner
	}
	p.isConfirmed = true
	return nil
}

// read returns the object at r, or nil if there is none. The cache answers unless
// it lags behind our own writes or lacks the object, which a narrowed cache may.
func (p *pass) read(ctx context.Context, r ref, sum digest) (client.Object, error) {
	obj := r.kind.new()
	err := p.cluster.GetCache().Get(ctx, r.key, obj)
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if n, noted := p.notes[r]; err == nil && (!noted || !n.outdates(obj)) {
		// A cache may strip managed fields. A note makes up for that.
		if len(obj.GetManagedFields()) > 0 || n == (note{version: obj.GetResourceVersion(), sum: sum}) {
			return obj, nil
		}
	}
	obj = r.kind.new()
	if err := p.cluster.GetAPIReader().Get(ctx, r.key, obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}
