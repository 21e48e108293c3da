package kubelet

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// bySIGKILL is the exit code of a container that was killed.
const bySIGKILL = 137

// Crash ends a pod's containers. They are started again at once.
func (k *Kubelet) Crash(ctx context.Context, pod *corev1.Pod) error {
	if k.IsLive(pod) {
		k.live.Crash(pod)
		return nil
	}
	return k.changeStatus(ctx, pod, crashContainers)
}

// RecreateSandbox is a Crash after which the pod has a new address, unless it has that of its node.
func (k *Kubelet) RecreateSandbox(ctx context.Context, pod *corev1.Pod) error {
	if k.IsLive(pod) {
		k.syncing.Lock()
		defer k.syncing.Unlock()
		k.live.ReplaceSandbox(pod)
		return nil
	}
	return k.changeStatus(ctx, pod, func(pod *corev1.Pod) {
		if crashContainers(pod); !pod.Spec.HostNetwork {
			pod.Status.PodIP = k.Addresses.Next()
			pod.Status.PodIPs = []corev1.PodIP{{IP: pod.Status.PodIP}}
		}
	})
}

// Fail ends a pod as an eviction under memory pressure does, which leaves the object.
func (k *Kubelet) Fail(ctx context.Context, pod *corev1.Pod) error {
	return k.changeStatus(ctx, pod, func(pod *corev1.Pod) {
		const message = "The node was low on resource: memory."
		if k.IsLive(pod) {
			k.live.Halt(pod)
			k.live.Observe(ctx, pod)
		}
		for i, last := range pod.Status.ContainerStatuses {
			if last.State.Running != nil {
				pod.Status.ContainerStatuses[i] = exited(last, bySIGKILL)
			}
		}
		stopContainers(pod, k.runtime)
		pod.Status.Reason, pod.Status.Message = "Evicted", message
		podutil.UpdatePodCondition(&pod.Status, &corev1.PodCondition{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonTerminationByKubelet, Message: message,
		})
	})
}

func crashContainers(pod *corev1.Pod) {
	old := pod.Status.DeepCopy()
	for i, last := range pod.Status.ContainerStatuses {
		if last.State.Running != nil {
			now := exited(last, bySIGKILL)
			now.LastTerminationState, now.State = now.State, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
			pod.Status.ContainerStatuses[i] = now
		}
	}
	setConditions(pod, old)
}

func (k *Kubelet) changeStatus(ctx context.Context, pod *corev1.Pod, change func(*corev1.Pod)) error {
	pods := k.client.CoreV1().Pods(pod.Namespace)
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		latest, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		if err == nil {
			change(latest)
			_, err = pods.UpdateStatus(ctx, latest, metav1.UpdateOptions{})
		}
		return err
	})
}
