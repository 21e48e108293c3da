package testenv

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/apis/core"
	conversions "k8s.io/kubernetes/pkg/apis/core/v1"

	"github.com/seatrial/seatrial/internal/testenv/scheduler"
)

// fastForwardPods is for the installation, whose claims outlive each scenario and so need real volumes.
func (c *cluster) fastForwardPods(ctx context.Context, object runtime.Object) {
	if _, isPod := object.(*core.Pod); isPod {
		c.fastForward(ctx, object)
	}
}

// fastForward makes a claim that is about to be stored bound, and a pod scheduled and running, where nothing else could come of them.
func (c *cluster) fastForward(ctx context.Context, object runtime.Object) {
	switch internal := object.(type) {
	case *core.PersistentVolumeClaim:
		c.provisioner.FastForward(internal)
	case *core.Pod:
		var pod corev1.Pod
		if internal.Spec.NodeName != "" || conversions.Convert_core_Pod_To_v1_Pod(internal, &pod, nil) != nil {
			return
		}
		claims, complete := c.kubelet.Claims(ctx, &pod)
		node := scheduler.Shortcut(&pod, c.cachedNodes())
		if node == nil || !complete || slices.ContainsFunc(claims, func(claim *corev1.PersistentVolumeClaim) bool { return !c.provisioner.IsFastForwarded(claim) }) {
			c.provisioner.Expect(&pod)
			return
		}
		if c.kubelet.FastForward(ctx, &pod, node); conversions.Convert_v1_PodStatus_To_core_PodStatus(&pod.Status, &internal.Status, nil) == nil {
			internal.Spec.NodeName = node.Name
		}
	}
}
