// Package objects is a view of a trace: what exists at its end, who made it, and whose it is.
package objects

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// An Object is one that was created during a trace, in its last version.
type Object struct {
	trace.Version
	Meta    metav1.ObjectMeta
	Creator trace.Client
	// CreatedIn is the index of the step that created it.
	CreatedIn int
}

// A List is in the order of creation.
type List []*Object

// AtEnd returns the objects that exist at the end of a trace, also those that are being deleted.
func AtEnd(t *trace.Trace) (all List) {
	byUID := map[types.UID]*Object{}
	for i, step := range t.Steps {
		for _, version := range step.Versions {
			if version.Created && !trace.IsChatter(version.Ref.Kind) && !trace.IsLeaderLock(version) {
				byUID[version.UID] = &Object{Creator: version.Writer, CreatedIn: i}
				all = append(all, byUID[version.UID])
			}
			if known := byUID[version.UID]; known != nil {
				known.Version = version
			}
		}
	}
	all = slices.DeleteFunc(all, func(o *Object) bool { return o.Deleted })
	for _, o := range all {
		o.Meta = Metadata(o.Object)
	}
	return all
}

// Metadata reads the metadata of an object.
func Metadata(document json.RawMessage) metav1.ObjectMeta {
	var object metav1.PartialObjectMetadata
	_ = json.Unmarshal(document, &object) // the API server has checked it
	return object.ObjectMeta
}

// Where returns the objects that match.
func (all List) Where(matches func(*Object) bool) List {
	return slices.DeleteFunc(slices.Clone(all), func(o *Object) bool { return !matches(o) })
}

// WithUID returns that object, or nil.
func (all List) WithUID(uid types.UID) *Object {
	if i := slices.IndexFunc(all, func(o *Object) bool { return o.UID == uid }); i >= 0 {
		return all[i]
	}
	return nil
}

// Pods leaves out those that are terminating.
func (all List) Pods() List {
	return all.Where(func(o *Object) bool { return o.Ref.Kind == "Pod" && o.Meta.DeletionTimestamp == nil })
}

// UnreadyPods are those that are neither ready nor done.
func (all List) UnreadyPods() List {
	return all.Pods().Where(func(o *Object) bool { pod := o.Pod(); return !IsReady(pod) && pod.Status.Phase != corev1.PodSucceeded })
}

// DownPods are those that are not ready, and have not ended.
func (all List) DownPods() List {
	return all.UnreadyPods().Where(func(o *Object) bool { return o.Pod().Status.Phase != corev1.PodFailed })
}

// Images are those of the pods.
func (all List) Images() sets.Set[string] {
	images := sets.New[string]()
	for _, o := range all.Pods() {
		spec := o.Pod().Spec
		for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
			images.Insert(c.Image)
		}
	}
	return images
}

// MountedClaims names the PVCs of the pods.
func (all List) MountedClaims() sets.Set[string] {
	claims := sets.New[string]()
	for _, o := range all.Pods() {
		for _, volume := range o.Pod().Spec.Volumes {
			if claim := volume.PersistentVolumeClaim; claim != nil {
				claims.Insert(claim.ClaimName)
			}
		}
	}
	return claims
}

// Stalled are the operator's workloads that have fewer running pods than they ask for.
func (all List) Stalled() (workloads []scenario.Ref) {
	running := map[*Object]int{}
	for _, pod := range all.Pods() {
		if pod.Pod().Status.Phase == corev1.PodRunning {
			running[all.Root(pod)]++
		}
	}
	for _, o := range all.Where(func(o *Object) bool { return o.Creator == trace.Operator && IsWorkload(o.Ref.Kind) }) {
		var workload struct{ Spec struct{ Replicas *int } }
		if json.Unmarshal(o.Object, &workload) == nil && running[o] < ptr.Deref(workload.Spec.Replicas, 1) {
			workloads = append(workloads, o.Ref)
		}
	}
	return workloads
}

// Root is the operator's child that an object descends from, such as a pod's Deployment. It is nil if there is none.
func (all List) Root(o *Object) *Object {
	for o != nil && o.Creator != trace.Operator {
		owner := metav1.GetControllerOfNoCopy(&o.Meta)
		if owner == nil || o.Creator == trace.User {
			return nil
		}
		o = all.WithUID(owner.UID)
	}
	return o
}

// Pod decodes an object that is one.
func (o *Object) Pod() (pod corev1.Pod) {
	_ = json.Unmarshal(o.Object, &pod) // the API server has checked it
	return pod
}

// IsReady reports whether a pod's Ready condition is true.
func IsReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
}

// IsServing reports whether a pod runs, and is meant to keep running.
func IsServing(pod corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil && cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) == corev1.RestartPolicyAlways
}

// UnreadyContainer names the first container that keeps a pod from being ready, or "".
func UnreadyContainer(pod corev1.Pod) string {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if !c.Ready && pod.Status.Phase != corev1.PodSucceeded {
			return c.Name
		}
	}
	return ""
}

// IsCrashLooping reports whether a container is not ready, and has ended again after its restart.
func IsCrashLooping(pod corev1.Pod) bool {
	return slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
		return !c.Ready && c.RestartCount >= 2
	})
}

// WhyDown says in a few words why a pod is not ready.
func WhyDown(pod corev1.Pod) string {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch end := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); {
		case c.Ready:
		case end != nil && (c.State.Running == nil || IsCrashLooping(pod)):
			return strings.TrimSuffix(fmt.Sprintf("the container %s keeps ending, with exit code %d: %s", c.Name, end.ExitCode, strings.TrimSpace(end.Message)), ": ")
		case c.State.Running != nil:
			return fmt.Sprintf("the container %s runs, and does not get ready", c.Name)
		}
	}
	return cmp.Or(WhyPending(pod), "it is not ready")
}

// WhyPending has the words of the kubelet or the scheduler for a pod that has not started, or "".
func WhyPending(pod corev1.Pod) string {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := c.State.Waiting; waiting != nil && waiting.Message != "" {
			return waiting.Message
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	return ""
}

// IsWorkload reports whether objects of a kind keep pods running from a template.
func IsWorkload(kind string) bool {
	return slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"}, kind)
}

// IsConfig reports whether a kind is ConfigMap or Secret.
func IsConfig(kind string) bool { return kind == "ConfigMap" || kind == "Secret" }

// IsMadeOnce reports whether objects of a kind hold data or do a thing once, so that no operator should simply make them again.
func IsMadeOnce(kind string) bool {
	return slices.Contains([]string{"Job", "PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition", "ControllerRevision"}, kind)
}
