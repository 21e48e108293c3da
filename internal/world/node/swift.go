package node

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/apis/core"
	conversions "k8s.io/kubernetes/pkg/apis/core/v1"
)

// Hasten makes a pod that is about to be stored look as it would a moment
// later, placed and running, and a claim bound. That spares the writes in
// between, and all that answers them.
func (s *Simulator) Hasten(object runtime.Object) {
	switch internal := object.(type) {
	case *core.Pod:
		var pod corev1.Pod
		if conversions.Convert_core_Pod_To_v1_Pod(internal, &pod, nil) != nil || pod.Spec.NodeName != "" || len(pod.Spec.SchedulingGates) > 0 {
			return
		}
		if node := s.place(&pod); node != nil {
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
