package testenv

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// podRetryLimit is how long a workload's controller gets to try again a pod that admission has refused.
const podRetryLimit = 10 * time.Second

// supplyMissing creates those of a settled step's IfMissing that the operator has not made, and lets it go on.
func (r *run) supplyMissing(ctx context.Context, step scenario.Step, wait settleOptions) (trace.End, error) {
	missing, err := r.missing(ctx, step)
	if len(missing) > 0 && r.Pace.Triggers == 0 { // the operator may make them in its next reconcile
		if end, err := r.triggerAndSettle(ctx, wait); end != trace.Settled {
			return end, err
		}
		missing, err = r.missing(ctx, step)
	}
	if len(missing) == 0 {
		return trace.Settled, err
	}
	for _, object := range missing {
		resource, _, err := r.resource(refOf(object), r.namespace)
		if err == nil {
			_, err = resource.Create(ctx, object, metav1.CreateOptions{})
		}
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return "", err
		}
		// We kept the operator waiting, so these lines must not pass for a lasting failure of its own.
		r.log.Drop(func(line string) bool {
			return strings.Contains(line, object.GetName()) && strings.Contains(line, "not found")
		})
	}
	if step.Hold.What != scenario.Controller && step.Hold.What != scenario.Rollout {
		wait.expected, wait.maxIdle = func() bool { return !slices.ContainsFunc(missing, r.awaitsFirstPod) }, podRetryLimit
	}
	end, err := r.triggerAndSettle(ctx, wait)
	if end == trace.Settled && r.Pace.Triggers > 0 {
		return r.triggerUntilStable(ctx, r.Pace.Trigger, r.Pace.Triggers, settleOptions{quiet: wait.quiet})
	}
	return end, err
}

func (r *run) triggerAndSettle(ctx context.Context, wait settleOptions) (trace.End, error) {
	if err := r.trigger(ctx, r.Pace.Trigger); err != nil {
		return "", err
	}
	end, _ := r.settle(wait)
	return end, nil
}

// missing returns those of a step's IfMissing that do not exist, each with its namespace.
func (r *run) missing(ctx context.Context, step scenario.Step) (missing []*unstructured.Unstructured, _ error) {
	for _, document := range step.IfMissing {
		object, err := decode(document)
		if err != nil {
			return nil, err
		}
		object.SetNamespace(cmp.Or(step.Namespace, object.GetNamespace()))
		resource, namespace, err := r.resource(refOf(object), r.namespace)
		if err != nil {
			return nil, err
		}
		object.SetNamespace(namespace)
		if _, err := resource.Get(ctx, object.GetName(), metav1.GetOptions{}); apierrors.IsNotFound(err) {
			missing = append(missing, object)
		} else if err != nil {
			return nil, err
		}
	}
	return missing, nil
}

// awaitsFirstPod reports whether a workload wants pods that admission refuses without the object, and has none yet.
// Its controller does not watch such objects, and sleeps until its back-off ends.
func (r *run) awaitsFirstPod(needed *unstructured.Unstructured) bool {
	uses := func(pod corev1.PodSpec) bool {
		names := map[string]*string{"ServiceAccount": &pod.ServiceAccountName, "PriorityClass": &pod.PriorityClassName, "RuntimeClass": pod.RuntimeClassName}
		return names[needed.GetKind()] != nil && *names[needed.GetKind()] == needed.GetName()
	}
	wanting, served := sets.New[types.UID](), sets.New[types.UID]()
	for _, object := range r.interceptor.Since(r.installed) {
		if namespace := needed.GetNamespace(); namespace != "" && object.Ref.Namespace != namespace {
			continue
		}
		switch object.Ref.Kind {
		case "Pod":
			var pod corev1.Pod
			if json.Unmarshal(object.Object, &pod) == nil && uses(pod.Spec) && metav1.GetControllerOf(&pod) != nil {
				served.Insert(metav1.GetControllerOf(&pod).UID)
			}
		case "ReplicaSet", "StatefulSet", "DaemonSet", "Job":
			var w workloadCounts
			if json.Unmarshal(object.Object, &w) == nil && uses(w.Spec.Template.Spec) && w.lacksPods() {
				wanting.Insert(object.UID)
			}
		}
	}
	return !served.IsSuperset(wanting)
}

// workloadCounts is what the kinds that make pods have in common. A DaemonSet and a Job have no replicas.
type workloadCounts struct {
	Spec struct {
		Replicas *int32                 `json:"replicas"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
	Status struct {
		Replicas int32 `json:"replicas"`
	} `json:"status"`
}

func (w workloadCounts) lacksPods() bool {
	return w.Spec.Replicas == nil || w.Status.Replicas < *w.Spec.Replicas
}
