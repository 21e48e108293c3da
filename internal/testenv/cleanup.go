package testenv

import (
	"bytes"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/intercept"
	"github.com/seatrial/seatrial/internal/trace"
)

// children are the objects that the operator has created in this scenario.
func (tc *testCluster) children() []intercept.Object {
	return slices.DeleteFunc(tc.interceptor.Since(tc.installed), func(o intercept.Object) bool {
		return o.Creator != trace.Operator || trace.IsChatter(o.Ref.Kind) || isLeaderLock(o)
	})
}

// cleanUp deletes what the scenario created straight from storage, whatever finalizers it has.
func (r *run) cleanUp(ctx context.Context) error {
	r.hold(scenario.Hold{})
	r.interceptor.HoldWatches(intercept.WatchHold{})
	r.interceptor.TakeDelayed()()
	for range 10 {
		deleted := 0
		for _, object := range r.interceptor.Since(r.installed) {
			if isLeaderLock(object) || r.isInstalledNode(object.Ref) {
				continue
			}
			if object.Ref.Kind == "Service" && bytes.Contains(object.Object, []byte(`odePort":`)) { // also healthCheckNodePort
				r.freeNodePorts(ctx, object.Ref)
			}
			if object.ForceDelete(); !trace.IsChatter(object.Ref.Kind) {
				deleted++
			}
		}
		if deleted == 0 {
			r.provisioner.ExpectNone()
			return r.restoreNodes(ctx)
		}
		// A reconcile in progress may still create a child. A later requeue finds its resource gone.
		r.interceptor.Begin()
		if end, _ := r.settle(settleOptions{quiet: min(r.quiet, shortQuiet)}); end != trace.Settled {
			r.stopOperator()
		}
	}
	r.stopOperator()
	return errors.New("the operator keeps creating objects for a resource that was deleted")
}

// freeNodePorts deletes a Service through the API, since only that releases its node ports. Finalizers are
// removed after the delete, when no one can add another. If this fails, the caller still deletes it from storage.
func (tc *testCluster) freeNodePorts(ctx context.Context, service scenario.Ref) {
	services := tc.client.CoreV1().Services(service.Namespace)
	if services.Delete(ctx, service.Name, metav1.DeleteOptions{}) == nil {
		_, _ = services.Patch(ctx, service.Name, types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`), metav1.PatchOptions{})
	}
}
