package kubelet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// admit fails a new pod that names its own node and does not fit there. Any other has had the scheduler's checks.
func (k *Kubelet) admit(pod *corev1.Pod, node *corev1.Node) (admitted bool) {
	if _, scheduled := podutil.GetPodCondition(&pod.Status, corev1.PodScheduled); scheduled != nil {
		return true
	}
	all, _ := k.podLister.List(labels.Everything()) // a cache cannot fail
	info := framework.NewNodeInfo(slices.DeleteFunc(all, func(other *corev1.Pod) bool {
		return other.Spec.NodeName != node.Name || other.Status.StartTime == nil || podutil.IsPodTerminal(other)
	})...)
	info.SetNode(node)
	for _, failure := range scheduler.AdmissionCheck(pod, info, false) {
		pod.Status.Phase, pod.Status.Reason, pod.Status.Message = corev1.PodFailed, failure.Name, "Pod was rejected: "+failure.Reason
		if lacking := failure.InsufficientResource; lacking != nil {
			pod.Status.Reason, pod.Status.Message = "OutOf"+string(lacking.ResourceName), "Pod was rejected: "+lacking.Reason
		}
	}
	return pod.Status.Phase != corev1.PodFailed
}
