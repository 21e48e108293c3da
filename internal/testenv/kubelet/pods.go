package kubelet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	kubeletevents "k8s.io/kubernetes/pkg/kubelet/events"
	"k8s.io/utils/ptr"
)

func (k *Kubelet) syncPod(ctx context.Context, pod *corev1.Pod) error {
	if pod.Spec.NodeName == "" {
		return nil
	}
	k.syncing.Lock()
	defer k.syncing.Unlock()
	node, err := k.nodes.Get(pod.Spec.NodeName)
	if err != nil { // no kubelet would hear of it
		k.anyWaiting.Store(true)
		return nil //nolint:nilerr // it is synced again if the node comes
	}
	if pod.DeletionTimestamp != nil {
		return k.terminate(ctx, pod)
	}
	if podutil.IsPodTerminal(pod) {
		if k.IsLive(pod) {
			k.live.Halt(pod)
		}
		return nil
	}
	if k.IsLive(pod) && k.isPastDeadline(pod) {
		return k.endLate(ctx, pod)
	}
	before := pod.Status.DeepCopy()
	var obstacles []obstacle
	if k.admit(pod, node) {
		obstacles = k.run(ctx, pod, node)
	}
	if equality.Semantic.DeepEqual(before, &pod.Status) {
		return nil
	}
	for _, o := range obstacles {
		reason := kubeletevents.FailedToCreateContainer
		if o.container == "" {
			reason = kubeletevents.FailedMountVolume
		}
		k.events.Event(pod, corev1.EventTypeWarning, reason, o.message)
	}
	_, err = k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// run starts whatever can start, and sets the pod's status. It returns what keeps the rest waiting.
func (k *Kubelet) run(ctx context.Context, pod *corev1.Pod, node *corev1.Node) (obstacles []obstacle) {
	status := &pod.Status
	if status.StartTime == nil {
		status.StartTime = ptr.To(metav1.Now())
		if len(node.Status.Addresses) > 0 {
			status.HostIP = node.Status.Addresses[0].Address
			status.HostIPs = []corev1.HostIP{{IP: status.HostIP}}
		}
	}
	// A cache may not have an object yet that was made a moment before the pod.
	if status.Phase == corev1.PodPending && len(obstaclesOf(pod, k.cached)) > 0 {
		k.anyWaiting.Store(true)
		obstacles = obstaclesOf(pod, liveSources(ctx, k.client))
	}
	if k.IsLive(pod) {
		k.live.Observe(ctx, pod)
	} else if status.PodIP == "" && (len(obstacles) == 0 || obstacles[0].container != "") {
		if status.PodIP = status.HostIP; !pod.Spec.HostNetwork || status.HostIP == "" {
			status.PodIP = k.Addresses.Next()
		}
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
	syncContainers(pod, k.runtimeOf(pod), obstacles)
	return obstacles
}

// terminate ends a pod that is being deleted.
func (k *Kubelet) terminate(ctx context.Context, pod *corev1.Pod) error {
	pods, hasGrace := k.client.CoreV1().Pods(pod.Namespace), ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0
	switch {
	case hasGrace && k.holdingTermination.Load():
		return nil
	case k.IsLive(pod) && !podutil.IsPodTerminal(pod):
		return k.terminateLive(ctx, pod)
	case hasGrace && k.sleepsBeforeStop && !k.IsLive(pod) && time.Now().Before(endOfPreStop(pod)):
		time.AfterFunc(time.Until(endOfPreStop(pod)), k.Resync)
		return nil
	case len(pod.Finalizers) > 0 && !podutil.IsPodTerminal(pod): // only such a pod stays for long enough to show its last status
		stopContainers(pod, k.runtime)
		_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		return err
	case hasGrace:
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	}
	return nil
}

// endOfPreStop is when the longest sleep among the pod's preStop hooks is over, or else its grace period.
func endOfPreStop(pod *corev1.Pod) time.Time {
	var sleep int64
	for _, c := range pod.Spec.Containers {
		if c.Lifecycle != nil && c.Lifecycle.PreStop != nil && c.Lifecycle.PreStop.Sleep != nil {
			sleep = max(sleep, c.Lifecycle.PreStop.Sleep.Seconds)
		}
	}
	return pod.DeletionTimestamp.Add(-time.Duration(max(*pod.DeletionGracePeriodSeconds-sleep, 0)) * time.Second)
}
