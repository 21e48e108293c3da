package world

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/trial"
)

// mostFruitful ends the prodding of an operator that changes something each time.
const mostFruitful = 5

// prodUntilDry prods until the operator has changed nothing for dry prods in a row.
func (r *run) prodUntilDry(ctx context.Context, means trial.Means, dry int, wait waiting) (trial.End, error) {
	wait.quiet = min(wait.quiet, briefQuiet)
	start := r.gate.Activity().Writes
	fruits := func() int {
		if means == trial.Restart { // too dear to repeat for an operator that changes one object each time
			return r.gate.Activity().Objects
		}
		return r.gate.Activity().Writes
	}
	for prods, inVain := 0, 0; inVain < dry && prods < dry+mostFruitful; prods++ {
		before := fruits()
		if err := r.prod(ctx, means); err != nil {
			return "", err
		}
		if end, _ := r.settle(wait); end != trial.Settled {
			return end, nil
		}
		if inVain++; fruits() > before {
			inVain = 0
		}
	}
	if r.gate.Activity().Writes > start && r.Pace.Quiet > wait.quiet {
		end, _ := r.settle(waiting{quiet: r.Pace.Quiet})
		return end, nil
	}
	return trial.Settled, nil
}

// An object that exists has no use for its generateName, which may still be changed.
var prodPatches = map[trial.Means]string{
	trial.Touch:      `{"metadata": {"generateName": "%s-%d"}}`,
	trial.Annotation: `{"metadata": {"annotations": {%q: "%d"}}}`,
}

// Decoys start no pods and hold no data.
var decoys = map[trial.Means]string{
	trial.DecoyConfigMap:   `"apiVersion": "v1", "kind": "ConfigMap"`,
	trial.DecoyService:     `"apiVersion": "v1", "kind": "Service", "spec": {"clusterIP": "None"}`,
	trial.DecoyDeployment:  `"apiVersion": "apps/v1", "kind": "Deployment", ` + emptyWorkload,
	trial.DecoyStatefulSet: `"apiVersion": "apps/v1", "kind": "StatefulSet", ` + emptyWorkload,
}

const emptyWorkload = `"spec": {"replicas": 0, "selector": {"matchLabels": {"decoy": "true"}},
	"template": {"metadata": {"labels": {"decoy": "true"}}, "spec": {"containers": [{"name": "decoy", "image": "decoy"}]}}}`

func (r *run) prod(ctx context.Context, means trial.Means) error {
	if means == trial.Restart || means == "" {
		return r.restartOperator(ctx)
	}
	for ref := range r.applied { // a case may have several resources of the kind
		if ref.GroupKind() == r.Resource.GroupKind() && ref != r.Resource {
			if err := r.prodResource(ctx, ref, means); err != nil {
				return err
			}
		}
	}
	return r.prodResource(ctx, r.Resource, means)
}

func (r *run) prodResource(ctx context.Context, ref trial.Ref, means trial.Means) error {
	resource, _, err := r.resource(ref, r.namespace)
	if err != nil {
		return err
	}
	if patch, marks := prodPatches[means]; marks {
		mark := fmt.Appendf(nil, patch, trial.ProdMark, time.Now().UnixNano())
		_, err := resource.Patch(ctx, ref.Name, types.MergePatchType, mark, metav1.PatchOptions{})
		return ignoreGone(err)
	}
	owner, err := resource.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return ignoreGone(err)
	}
	decoy, err := decode([]byte("{" + decoys[means] + "}"))
	if err != nil {
		return err
	}
	decoy.SetName(trial.ProdMark)
	decoy.SetNamespace(owner.GetNamespace())
	decoy.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	decoys, _, err := r.resource(refOf(decoy), r.namespace)
	if err != nil {
		return err
	}
	if _, err := decoys.Create(ctx, decoy, metav1.CreateOptions{}); err != nil {
		return err
	}
	return ignoreGone(decoys.Delete(ctx, trial.ProdMark, metav1.DeleteOptions{}))
}

func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
