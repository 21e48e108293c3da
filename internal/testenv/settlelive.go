package testenv

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

func (r *run) awaitLive(ctx context.Context, step scenario.Step, wait settleOptions, first bool) (trace.End, time.Duration, error) {
	if len(step.IfMissing) > 0 { // the pods may be waiting for those
		if end, pause := r.settle(wait); end != trace.Settled {
			return end, pause, nil
		}
		if end, err := r.supplyMissing(ctx, step, wait); end != trace.Settled || err != nil {
			return end, 0, err
		}
	}
	return r.settleLive(ctx, wait.quiet, first)
}

// settleLive is [testCluster.settle] beside an application, which is never idle, and which an operator may poll for ever.
//
// So only news counts: the operator or the kubelet gets an object to where it has not been. The step ends after
// the quiet time with no news if all is up, and otherwise once patience has run out. Meanwhile reconciles are triggered.
func (r *run) settleLive(ctx context.Context, quiet time.Duration, first bool) (_ trace.End, pause time.Duration, _ error) {
	const interval = 100 * time.Millisecond
	var idle, nextTrigger time.Duration
	stages, last := sets.New[string](), [3]int{}
	for began := time.Now(); time.Since(began) < protocol.LiveStepLimit+r.Pace.Patience; time.Sleep(interval) {
		if r.operatorExited() {
			return trace.Crashed, pause, nil
		}
		activity, pods := r.interceptor.Activity(), r.livePods()
		if err := r.live.Err(); err != nil || activity.Endless {
			return trace.Unsettled, pause, err
		}
		for _, pod := range pods {
			stages.Insert(stageOf(pod))
		}
		if r.live.IsPulling() {
			began = time.Now()
		}
		if now := [...]int{activity.News, stages.Len(), len(pods)}; now != last {
			last, pause, idle, nextTrigger = now, max(pause, idle), 0, quiet/2
		} else if activity.Open == 0 && !r.live.IsWaiting() && !r.outside.Busy() {
			idle += interval
		}
		if idle >= max(quiet, r.Pace.Patience) || idle >= quiet && r.isUp(ctx, pods, first) || idle >= r.Pace.Patience/2 && onlyCrashLoops(pods) {
			return trace.Settled, pause, nil
		}
		if trigger := r.Pace.Trigger; idle >= nextTrigger && slices.Contains(scenario.CheapTriggers, trigger) {
			nextTrigger += quiet
			_ = r.trigger(ctx, trigger) // it only saves time, and a webhook that is away may turn it down
		}
	}
	return trace.Unsettled, pause, nil
}

// stageOf leaves out the count of restarts, so that a crash loop is no news.
func stageOf(pod *corev1.Pod) string {
	stage := fmt.Sprint(pod.UID, pod.Status.PodIP, pod.Status.Phase, pod.DeletionTimestamp != nil)
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		stage += fmt.Sprint(c.Ready, c.State.Running != nil)
	}
	return stage
}

func isComing(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return !podutil.IsPodTerminal(pod) && (!objects.IsReady(*pod) || pod.DeletionTimestamp != nil || owner != nil && owner.Kind == "Job")
}

// onlyCrashLoops is false of a container that has ended a few times, and now takes its time to start.
func onlyCrashLoops(pods []*corev1.Pod) bool {
	mayComeUp := func(pod *corev1.Pod) bool {
		c, _ := podutil.GetContainerStatus(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), objects.UnreadyContainer(*pod))
		return isComing(pod) && (!objects.IsCrashLooping(*pod) || c.State.Running != nil)
	}
	return slices.ContainsFunc(pods, isComing) && !slices.ContainsFunc(pods, mayComeUp)
}

// isUp reports whether nothing shows that more is to come.
func (r *run) isUp(ctx context.Context, pods []*corev1.Pod, first bool) bool {
	if slices.ContainsFunc(pods, isComing) || first && len(r.children()) < r.Pace.Children || r.awaitsReplicas() {
		return false
	}
	resources, _, err := r.resource(r.Resource, r.namespace)
	if err != nil {
		return true
	}
	resource, err := resources.Get(ctx, r.Resource.Name, metav1.GetOptions{})
	if err != nil {
		return true
	}
	return resource.GetDeletionTimestamp() == nil && (r.Pace.NeverDone || !status.IsUnfinished(resource.Object)) && len(status.Lacking(resource.Object, r.Pace.Reports)) == 0
}

// awaitsReplicas is also true while a workload waits out its minReadySeconds, and between two pods that an operator replaces by the clock.
func (c *cluster) awaitsReplicas() bool {
	apps := c.Informers.Apps().V1()
	statefulSets, _ := apps.StatefulSets().Lister().List(labels.Everything()) // a cache cannot fail
	replicaSets, _ := apps.ReplicaSets().Lister().List(labels.Everything())
	for _, set := range statefulSets {
		if min(set.Status.AvailableReplicas, set.Status.UpdatedReplicas) < ptr.Deref(set.Spec.Replicas, 1) {
			return true
		}
	}
	for _, set := range replicaSets {
		if set.Status.AvailableReplicas < ptr.Deref(set.Spec.Replicas, 1) {
			return true
		}
	}
	return false
}
