package operator

import (
	"context"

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
func Report(ctx context.Context, syncer *child.Syncer, owner client.Object, conditions *[]metav1.Condition, changes child.Changes, syncErr error) (ctrl.Result, error) {
	for _, change := range changes {
		if change.Action != child.Unchanged {
			ctrl.LoggerFrom(ctx).Info(change.String())
		}
	}
	result, err := syncer.WriteStatus(ctx, owner, func() { meta.SetStatusCondition(conditions, stable.Ready(owner, changes, syncErr)) })
	if err != nil || !result.IsZero() {
		return result, err
	}
	return result, syncErr
}

// Reconciler calls sync with each resource that still exists.
func Reconciler[T client.Object](c client.Client, sync func(context.Context, T) (ctrl.Result, error)) reconcile.Reconciler {
	return reconcile.AsReconciler(c, syncFunc[T](sync))
}

type syncFunc[T client.Object] func(context.Context, T) (ctrl.Result, error)

func (f syncFunc[T]) Reconcile(ctx context.Context, obj T) (ctrl.Result, error) { return f(ctx, obj) }
