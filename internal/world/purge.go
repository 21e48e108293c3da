package world

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/world/gate"
)

// children are the objects that the operator has made in this case.
func (w *world) children() []gate.Object {
	return slices.DeleteFunc(w.gate.Since(w.installed), func(o gate.Object) bool {
		return o.Maker != trial.Operator || trial.IsChatter(o.Ref.Kind) || isLeaderLock(o)
	})
}

// purge erases what the case made. It needs neither the operator nor a finalizer's consent.
func (r *run) purge(ctx context.Context) error {
	r.hold(trial.Hold{})
	for range 10 {
		erased := 0
		for _, object := range r.gate.Since(r.installed) {
			if isLeaderLock(object) {
				continue
			}
			if object.Ref.Kind == "Service" {
				r.freeNodePorts(ctx, object.Ref)
			}
			if err := object.Erase(ctx); err != nil {
				return fmt.Errorf("cleaning up %s: %w", object.Ref, err)
			}
			if !trial.IsChatter(object.Ref.Kind) {
				erased++
			}
		}
		if erased == 0 {
			return nil
		}
		// A reconcile that was under way may still make a child. A timer finds nothing left to work on.
		r.gate.Begin()
		if end, _ := r.settle(waiting{quiet: min(max(r.Pace.Quiet, r.slack), briefQuiet)}); end != trial.Settled {
			r.stopOperator()
		}
	}
	r.stopOperator()
	return errors.New("the operator keeps making objects for a resource that is gone")
}

// freeNodePorts has the API server itself remove a Service, since only that releases them.
// The finalizers go second, when no one can add another. What still stays is erased all the same.
func (w *world) freeNodePorts(ctx context.Context, service trial.Ref) {
	services := w.client.CoreV1().Services(service.Namespace)
	if services.Delete(ctx, service.Name, metav1.DeleteOptions{}) == nil {
		_, _ = services.Patch(ctx, service.Name, types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`), metav1.PatchOptions{})
	}
}
