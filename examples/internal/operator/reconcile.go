package operator

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/stable"
)

// Report ends a reconcile. It puts the results of Sync into the Ready condition
// among conditions, which are owner's, and writes the status if that changed it.
func Report(ctx context.Context, c client.Client, owner client.Object, conditions *[]metav1.Condition, changes child.Changes, syncErr error) (ctrl.Result, error) {
	for _, change := range changes {
		if change.Action != child.Unchanged {
			ctrl.LoggerFrom(ctx).Info(change.String())
		}
	}
	if meta.SetStatusCondition(conditions, stable.Ready(owner, changes, syncErr)) {
		switch err := c.Status().Update(ctx, owner); {
		case apierrors.IsConflict(err): // usually the cache has yet to see our last status
			return ctrl.Result{RequeueAfter: 20 * time.Millisecond}, nil
		case client.IgnoreNotFound(err) != nil:
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{}, syncErr
}

// Reconciler calls sync with each resource that still exists.
func Reconciler[T client.Object](c client.Client, sync func(context.Context, T) (ctrl.Result, error)) reconcile.Reconciler {
	return reconcile.AsReconciler(c, syncFunc[T](sync))
}

type syncFunc[T client.Object] func(context.Context, T) (ctrl.Result, error)

func (f syncFunc[T]) Reconcile(ctx context.Context, obj T) (ctrl.Result, error) { return f(ctx, obj) }
