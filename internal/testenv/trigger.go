package testenv

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// maxExtraTriggers bounds the triggers for an operator that changes something in every reconcile.
const maxExtraTriggers = 5

// triggerUntilStable triggers reconciles until the given number of them in a row have changed nothing.
func (r *run) triggerUntilStable(ctx context.Context, trigger scenario.Trigger, triggers int, wait settleOptions) (trace.End, error) {
	wait.quiet = min(wait.quiet, shortQuiet)
	start := r.interceptor.Activity().Writes
	writes := func() int {
		if trigger == scenario.Restart { // restarts are slow, so rewriting the same object does not earn another
			return r.interceptor.Activity().Objects
		}
		return r.interceptor.Activity().Writes
	}
	for sent, unchanged := 0, 0; unchanged < triggers && sent < triggers+maxExtraTriggers; sent++ {
		before := writes()
		if err := r.trigger(ctx, trigger); err != nil {
			return "", err
		}
		if end, _ := r.settle(wait); end != trace.Settled {
			return end, nil
		}
		if unchanged++; writes() > before {
			unchanged = 0
		}
	}
	if r.interceptor.Activity().Writes > start && r.Pace.Quiet > wait.quiet {
		end, _ := r.settle(settleOptions{quiet: r.Pace.Quiet})
		return end, nil
	}
	return trace.Settled, nil
}

// generateName has no effect once an object exists, but can still be changed.
var triggerPatches = map[scenario.Trigger]string{
	scenario.Touch:      `{"metadata": {"generateName": "%s-%d"}}`,
	scenario.Annotation: `{"metadata": {"annotations": {%q: "%d"}}}`,
}

// A decoy is a child that is created and deleted at once. It starts no pods and holds no data.
var decoys = map[scenario.Trigger]string{
	scenario.DecoyConfigMap:   `"apiVersion": "v1", "kind": "ConfigMap"`,
	scenario.DecoyService:     `"apiVersion": "v1", "kind": "Service", "spec": {"clusterIP": "None"}`,
	scenario.DecoyDeployment:  `"apiVersion": "apps/v1", "kind": "Deployment", ` + emptyWorkload,
	scenario.DecoyStatefulSet: `"apiVersion": "apps/v1", "kind": "StatefulSet", ` + emptyWorkload,
}

const emptyWorkload = `"spec": {"replicas": 0, "selector": {"matchLabels": {"decoy": "true"}},
	"template": {"metadata": {"labels": {"decoy": "true"}}, "spec": {"containers": [{"name": "decoy", "image": "decoy"}]}}}`

func (r *run) trigger(ctx context.Context, trigger scenario.Trigger) error {
	if trigger == scenario.Restart || trigger == "" {
		return r.restartOperator(ctx)
	}
	for ref := range r.applied { // a scenario may have several resources of the kind
		if ref.GroupKind() == r.Resource.GroupKind() && ref != r.Resource {
			if err := r.triggerResource(ctx, ref, trigger); err != nil {
				return err
			}
		}
	}
	return r.triggerResource(ctx, r.Resource, trigger)
}

func (r *run) triggerResource(ctx context.Context, ref scenario.Ref, trigger scenario.Trigger) error {
	resource, _, err := r.resource(ref, r.namespace)
	if err != nil {
		return err
	}
	if patch, marks := triggerPatches[trigger]; marks {
		mark := fmt.Appendf(nil, patch, scenario.TriggerMark, time.Now().UnixNano())
		_, err := resource.Patch(ctx, ref.Name, types.MergePatchType, mark, metav1.PatchOptions{})
		return ignoreGone(err)
	}
	owner, err := resource.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return ignoreGone(err)
	}
	decoy, err := decode([]byte("{" + decoys[trigger] + "}"))
	if err != nil {
		return err
	}
	decoy.SetName(scenario.TriggerMark)
	decoy.SetNamespace(owner.GetNamespace())
	decoy.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	decoys, _, err := r.resource(refOf(decoy), r.namespace)
	if err != nil {
		return err
	}
	if _, err := decoys.Create(ctx, decoy, metav1.CreateOptions{}); err != nil {
		return err
	}
	return ignoreGone(decoys.Delete(ctx, scenario.TriggerMark, metav1.DeleteOptions{}))
}

func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
