package child

import (
	"context"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A propagation says what the owner's deletion asked for its children.
type propagation int

const (
	unknown propagation = iota
	orphaning
	cascading // in the background or the foreground
)

// propagation finds out how the owner was deleted. --cascade=orphan shows only as a
// finalizer, which the garbage collector removes within moments. After that the owner
// looks as it does after a plain deletion.
func (p *pass) propagation(ctx context.Context) (propagation, error) {
	owner, err := p.ownerAt(ctx, metav1.ListOptions{})
	if err != nil || owner == nil { // if it is gone, its children may be a namesake's by now
		return unknown, err
	}
	if found, err := p.propagationInHistory(ctx, owner); err != nil || found != unknown {
		return found, err
	}
	if slices.Contains(owner.Finalizers, metav1.FinalizerDeleteDependents) {
		return cascading, nil
	}
	return p.propagationInChildren(ctx)
}

// propagationInHistory steps back through the owner's versions to the last one before
// its deletion. The API server keeps them until it compacts, by default for five minutes.
func (p *pass) propagationInHistory(ctx context.Context, owner *metav1.PartialObjectMetadata) (propagation, error) {
	for owner.DeletionTimestamp != nil {
		if slices.Contains(owner.Finalizers, metav1.FinalizerOrphanDependents) {
			return orphaning, nil
		}
		version, err := strconv.ParseUint(owner.ResourceVersion, 10, 64)
		if err != nil { // an aggregated API server need not use numbers
			return unknown, nil
		}
		earlier, err := p.ownerAt(ctx, metav1.ListOptions{
			ResourceVersion: strconv.FormatUint(version-1, 10), ResourceVersionMatch: metav1.ResourceVersionMatchExact,
		})
		if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || apierrors.IsBadRequest(err) {
			return unknown, nil
		}
		if err != nil || earlier == nil || earlier.ResourceVersion == owner.ResourceVersion {
			return unknown, err
		}
		owner = earlier
	}
	return cascading, nil
}

// propagationInChildren goes by the children that were given a reference. The garbage
// collector takes it off them all before it removes the orphan finalizer. After a plain
// deletion they keep it, since our finalizer holds the owner.
func (p *pass) propagationInChildren(ctx context.Context) (propagation, error) {
	known, err := p.known(ctx)
	if err != nil {
		return unknown, err
	}
	found := unknown
	for _, r := range known {
		if !p.needsReference(r) {
			continue
		}
		live := r.kind.new() // not from the cache, which may lag behind the owner
		switch err := p.cluster.GetAPIReader().Get(ctx, r.key, live); {
		case client.IgnoreNotFound(err) != nil:
			return unknown, err
		case err != nil || !p.isChild(live):
		case !refersTo(live, p.owner):
			return orphaning, nil
		default:
			found = cascading
		}
	}
	return found, nil
}

// ownerAt reads the owner from the API server, and returns nil if it was not there.
// Only a list can ask for an exact resourceVersion.
func (p *pass) ownerAt(ctx context.Context, when metav1.ListOptions) (*metav1.PartialObjectMetadata, error) {
	owners := &metav1.PartialObjectMetadataList{}
	owners.SetGroupVersionKind(schema.FromAPIVersionAndKind(p.reference.APIVersion, p.reference.Kind+"List"))
	err := p.cluster.GetAPIReader().List(ctx, owners, &client.ListOptions{
		Namespace: p.owner.GetNamespace(), FieldSelector: fields.OneTermEqualSelector("metadata.name", p.owner.GetName()), Raw: &when,
	})
	if err != nil || len(owners.Items) != 1 || owners.Items[0].UID != p.owner.GetUID() {
		return nil, err
	}
	return &owners.Items[0], nil
}
