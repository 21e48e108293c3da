package testenv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/intercept"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

func (r *run) disrupt(ctx context.Context, what scenario.Disruption, target *scenario.Ref) (err error) {
	pods := r.servingPods(target)
	if r.disrupted = len(pods) > 0; what == scenario.Uncordon {
		return r.restoreNodes(ctx)
	} else if !r.disrupted {
		return nil
	}
	switch oldest := pods[0]; what {
	case scenario.Evict:
		r.disrupted, err = r.evict(ctx, oldest)
	case scenario.Crash:
		err = r.kubelet.Crash(ctx, oldest)
	case scenario.Fail:
		err = r.kubelet.Fail(ctx, oldest)
	case scenario.NewAddress:
		err = r.kubelet.RecreateSandbox(ctx, oldest)
	case scenario.DeleteAll, scenario.DeleteHalf:
		for i, pod := range slices.SortedFunc(slices.Values(pods), byName) {
			if what == scenario.DeleteAll || i%2 == 0 {
				err = errors.Join(err, ignoreGone(r.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{})))
			}
		}
	case scenario.Drain:
		r.disrupted, err = r.drain(ctx, oldest.Spec.NodeName)
	default:
		err = fmt.Errorf("unknown disruption %q", what)
	}
	return err
}

// servingPods are the scenario's pods that run and are meant to keep running, the oldest first. With a target, they are those that descend from it.
func (r *run) servingPods(target *scenario.Ref) (pods []*corev1.Pod) {
	all := r.interceptor.Since(r.installed)
	var descends func(intercept.Object) bool
	descends = func(o intercept.Object) bool {
		owner := metav1.GetControllerOf(new(objects.Metadata(o.Object)))
		i := slices.IndexFunc(all, func(other intercept.Object) bool { return owner != nil && other.UID == owner.UID })
		return target == nil || target.StandsFor(o.Ref) || i >= 0 && descends(all[i])
	}
	for _, o := range all {
		var pod corev1.Pod
		if o.Ref.Kind == "Pod" && json.Unmarshal(o.Object, &pod) == nil && objects.IsServing(pod) && descends(o) {
			pods = append(pods, &pod)
		}
	}
	if r.isLive() { // each has a part of its own, so every run must meet the same one
		slices.SortFunc(pods, byName)
	}
	return pods
}

func (r *run) evict(ctx context.Context, pod *corev1.Pod) (evicted bool, _ error) {
	// The client would try ten times, for as long as a disruption budget asks it to wait.
	err := r.client.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}).MaxRetries(0).Do(ctx).Error()
	if _, refused := rejection(err); refused {
		return false, nil
	}
	return err == nil, err
}

// drain asks once for each pod, and like kubectl leaves those of a DaemonSet. The operator's own pod stays too.
func (r *run) drain(ctx context.Context, node string) (evictedAny bool, _ error) {
	if _, err := r.client.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, []byte(`{"spec": {"unschedulable": true}}`), metav1.PatchOptions{}); err != nil {
		return false, err
	}
	for _, pod := range r.servingPods(nil) {
		if owner := metav1.GetControllerOf(pod); pod.Spec.NodeName != node || owner != nil && owner.Kind == "DaemonSet" {
			continue
		}
		evicted, err := r.evict(ctx, pod)
		if evictedAny = evictedAny || evicted; err != nil {
			return false, err
		}
	}
	return evictedAny, nil
}
