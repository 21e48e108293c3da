package kubelet

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/apis/core"
	conversions "k8s.io/kubernetes/pkg/apis/core/v1"
)

// FastForward makes a pod that is about to be stored scheduled and running, and a
// PVC bound. That saves the status updates in between, and the reconciles that they cause.
func (s *Simulator) FastForward(object runtime.Object) {
	switch internal := object.(type) {
	case *core.Pod:
		var pod corev1.Pod
		if conversions.Convert_core_Pod_To_v1_Pod(internal, &pod, nil) != nil || pod.Spec.NodeName != "" || len(pod.Spec.SchedulingGates) > 0 {
			return
		}
		if node := s.schedule(&pod); node != nil {
			pod.Spec.NodeName = node.Name
			s.run(&pod)
			if conversions.Convert_v1_PodStatus_To_core_PodStatus(&pod.Status, &internal.Status, nil) == nil {
				internal.Spec.NodeName = node.Name
			}
		}
	case *core.PersistentVolumeClaim:
		internal.Status.Phase, internal.Status.AccessModes = core.ClaimBound, internal.Spec.AccessModes
		internal.Status.Capacity = core.ResourceList{core.ResourceStorage: *internal.Spec.Resources.Requests.Storage()}
	}
}
