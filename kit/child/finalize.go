package child

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// finalize does for the children that cannot carry an owner reference what the
// garbage collector does for the rest.
func (p *pass) finalize(ctx context.Context) (Changes, error) {
	if !controllerutil.ContainsFinalizer(p.owner, p.finalizer()) {
		return nil, nil
	}
	policy, err := p.propagation(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding out whether the owner was deleted with --cascade=orphan: %w", err)
	}
	changes, err := p.prune(ctx, func(r ref) bool { return !canRefer(r.key, p.owner) }, policy == cascading)
	if err != nil {
		return changes, err
	}
	if policy == unknown && len(changes) > 0 {
		log.FromContext(ctx).Info("Keeping children, since their owner may have been deleted with --cascade=orphan", "children", changes.String())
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
