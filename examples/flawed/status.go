package main

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A rollout is a workload's status, in the same words for every kind.
type rollout struct {
	// current is false while the cache or the workload's controller is behind.
	current              bool
	want, updated, ready int32
	// total counts old pods too.
	total int32
}

func (o rollout) countsFull() bool {
	return o.updated == o.want && o.ready == o.want && o.total == o.want
}

func (r *reconciler) setConditions(ctx context.Context, depot *Depot, applied workloads) error {
	servers, err := r.rolloutOf(ctx, applied.servers, &appsv1.StatefulSet{})
	if err != nil {
		return err
	}
	agent, err := r.rolloutOf(ctx, applied.agent, r.emptyAgent())
	if err != nil {
		return err
	}
	ready := (servers.current || r.bug == staleServers) && servers.countsFull() && (agent.current || r.bug == staleAgent) && agent.countsFull()
	if r.bug == readyWithoutPods {
		ready = true
	}
	if was := meta.FindStatusCondition(depot.Status.Conditions, "Ready"); r.bug == staysReady && was != nil && was.ObservedGeneration == depot.Generation {
		ready = ready || was.Status == metav1.ConditionTrue
	}
	set := func(kind string, holds bool, reason, otherwise, message string) {
		condition := metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: reason, ObservedGeneration: depot.Generation}
		if !holds {
			condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, otherwise, message
		}
		meta.SetStatusCondition(&depot.Status.Conditions, condition)
	}
	set("Accepted", applied.refusal == "", "Accepted", "Refused", applied.refusal)
	set("Ready", ready && depot.Status.WarmUpSteps == warmUpSteps, "RolledOut", "RollingOut", "")
	// Oddity: these mean "serving" and "every server is ready", and so stay true on an old generation.
	set("Healthy", servers.ready > 0 || agent.ready > 0, "Serving", "NoPodReady", "")
	set("Available", servers.ready >= max(servers.want, 1), "AllPodsReady", "SomePodsNotReady", "")
	// Oddity: a status that is never the same for long.
	depot.Status.Heartbeat = metav1.NewTime(time.Now().Truncate(time.Second))
	return nil
}

// refuseName is an oddity: the API server accepts the name, and the operator says no.
func (r *reconciler) refuseName(ctx context.Context, depot *Depot) error {
	refusal := metav1.Condition{Type: "Accepted", Status: metav1.ConditionFalse, Reason: "Refused", Message: "the name is too long"}
	if !meta.SetStatusCondition(&depot.Status.Conditions, refusal) {
		return nil
	}
	return r.Status().Update(ctx, depot)
}

func (r *reconciler) rolloutOf(ctx context.Context, applied, found client.Object) (rollout, error) {
	if err := r.Get(ctx, client.ObjectKeyFromObject(applied), found); err != nil {
		return rollout{want: 1}, client.IgnoreNotFound(err)
	}
	var o rollout
	var observed int64
	switch w := found.(type) {
	case *appsv1.StatefulSet:
		s := w.Status
		observed, o = s.ObservedGeneration, rollout{want: *w.Spec.Replicas, updated: s.UpdatedReplicas, ready: s.ReadyReplicas, total: s.Replicas}
	case *appsv1.Deployment:
		s := w.Status
		observed, o = s.ObservedGeneration, rollout{want: *w.Spec.Replicas, updated: s.UpdatedReplicas, ready: s.ReadyReplicas, total: s.Replicas}
	case *appsv1.ReplicaSet:
		s := w.Status
		observed, o = s.ObservedGeneration, rollout{want: s.Replicas, updated: s.Replicas, ready: s.ReadyReplicas, total: s.Replicas}
	case *appsv1.DaemonSet:
		s := w.Status
		observed, o = s.ObservedGeneration, rollout{want: s.DesiredNumberScheduled, updated: s.UpdatedNumberScheduled, ready: s.NumberReady, total: s.CurrentNumberScheduled}
	}
	o.current = observed == found.GetGeneration() && found.GetAnnotations()[hashKey] == applied.GetAnnotations()[hashKey]
	if observed == 0 {
		o.want = max(o.want, 1) // it has no status yet
	}
	return o, nil
}
