package kubelet

import (
	"context"
	"hash/crc32"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/scenario"
)

func (s *Simulator) syncPod(ctx context.Context, pod *corev1.Pod) error {
	pods := s.client.CoreV1().Pods(pod.Namespace)
	if pod.DeletionTimestamp != nil {
		if ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0 {
			return nil // only finalizers keep it
		}
		if s.holdingTermination.Load() {
			return nil
		}
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: ptr.To[int64](0),
			Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
		})
	}
	if podutil.IsPodTerminal(pod) || len(pod.Spec.SchedulingGates) > 0 {
		return nil
	}
	before := pod.Status.DeepCopy()
	if pod.Spec.NodeName != "" {
		s.run(pod)
	} else if node := s.schedule(pod); node != nil {
		return pods.Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Kind: "Node", Name: node.Name},
		}, metav1.CreateOptions{})
	} else {
		setCondition(pod, corev1.PodScheduled, false, corev1.PodReasonUnschedulable)
	}
	if equality.Semantic.DeepEqual(before, &pod.Status) {
		return nil
	}
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// schedule honours node selectors, node affinity and taints. It does not count
// resources, nor look at other pods.
func (s *Simulator) schedule(pod *corev1.Pod) *corev1.Node {
	required := nodeaffinity.GetRequiredNodeAffinity(pod)
	fitting := slices.DeleteFunc(slices.Clone(s.nodes), func(node *corev1.Node) bool {
		matches, _ := required.Match(node)
		_, untolerated := scheduling.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, pod.Spec.Tolerations,
			func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }, false)
		return !matches || untolerated
	})
	if len(fitting) == 0 {
		return nil
	}
	return fitting[crc32.ChecksumIEEE([]byte(pod.Name))%uint32(len(fitting))]
}

// run sets the status that a kubelet would report once the containers have started.
func (s *Simulator) run(pod *corev1.Pod) {
	status := &pod.Status
	if status.StartTime == nil {
		status.StartTime = ptr.To(metav1.Now())
		status.PodIP = s.addresses.next()
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
		for _, node := range s.nodes {
			if node.Name == pod.Spec.NodeName {
				status.HostIP = node.Status.Addresses[0].Address
				status.HostIPs = []corev1.HostIP{{IP: status.HostIP}}
			}
		}
	}
	status.ObservedGeneration = pod.Generation
	stuck := slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers),
		func(c corev1.Container) bool { return strings.Contains(c.Image, scenario.Unobtainable) })
	held := s.holds(pod) && !podutil.IsPodReady(pod)
	finishes := pod.Spec.RestartPolicy != corev1.RestartPolicyAlways

	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *status.StartTime}}
	completed := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		Reason: "Completed", StartedAt: *status.StartTime, FinishedAt: *status.StartTime,
	}}
	state, initState, ready, reason := running, completed, false, "ContainersNotReady"
	switch {
	case stuck:
		status.Phase = corev1.PodPending
		state = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "the image cannot be pulled"}}
		initState = state
	case held:
		status.Phase = corev1.PodRunning
	case finishes:
		status.Phase, state, reason = corev1.PodSucceeded, completed, "PodCompleted"
	default:
		status.Phase, ready, reason = corev1.PodRunning, true, ""
	}
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, c := range pod.Spec.InitContainers {
		if c.RestartPolicy != nil { // a sidecar
			status.InitContainerStatuses = append(status.InitContainerStatuses, containerStatus(c, state, ready))
		} else {
			status.InitContainerStatuses = append(status.InitContainerStatuses, containerStatus(c, initState, !stuck))
		}
	}
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(c, state, ready))
	}
	setCondition(pod, corev1.PodScheduled, true, "")
	setCondition(pod, corev1.PodInitialized, !stuck || len(pod.Spec.InitContainers) == 0, "")
	setCondition(pod, corev1.ContainersReady, ready, reason)
	setCondition(pod, corev1.PodReady, ready, reason)
}

func containerStatus(c corev1.Container, state corev1.ContainerState, ready bool) corev1.ContainerStatus {
	return corev1.ContainerStatus{Name: c.Name, Image: c.Image, State: state, Ready: ready, Started: ptr.To(state.Running != nil)}
}

func setCondition(pod *corev1.Pod, kind corev1.PodConditionType, holds bool, reason string) {
	status := corev1.ConditionFalse
	if holds {
		status = corev1.ConditionTrue
	}
	podutil.UpdatePodCondition(&pod.Status, &corev1.PodCondition{Type: kind, Status: status, Reason: reason})
}
