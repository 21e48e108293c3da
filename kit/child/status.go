package child

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// cacheCatchesUp is how soon to try again. A predicate may well drop the event that is still to come.
const cacheCatchesUp = 20 * time.Millisecond

// WriteStatus calls change, which edits the status of owner, and writes that if it differs.
// The status cannot go backwards: the write fails unless owner is the newest version. That
// is no error, and the result then asks for another reconcile, so return it.
// The operator's role must allow update on the status.
func (s *Syncer) WriteStatus(ctx context.Context, owner client.Object, change func()) (reconcile.Result, error) {
	before := owner.DeepCopyObject()
	key := client.ObjectKeyFromObject(owner)
	switch change(); {
	case s.memory.isBeforeStatus(key, owner): // then it may only look unchanged
		return reconcile.Result{RequeueAfter: cacheCatchesUp}, nil
	case equality.Semantic.DeepEqual(before, owner):
		return reconcile.Result{}, nil
	}
	if owner.GetResourceVersion() == "" {
		return reconcile.Result{}, errors.New("child: the owner must have been read from the cluster")
	}
	err := s.cluster.GetClient().Status().Update(ctx, owner)
	switch {
	case err == nil:
		s.memory.keepStatus(key, owner)
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: cacheCatchesUp}, nil
	case apierrors.IsNotFound(err) && apierrors.IsNotFound(s.cluster.GetAPIReader().Get(ctx, key, before.(client.Object))):
		return reconcile.Result{}, nil // and not for want of a status subresource
	}
	return reconcile.Result{}, err
}
