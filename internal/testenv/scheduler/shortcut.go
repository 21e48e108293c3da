package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

// Shortcut returns a node for a pod whose place does not depend on any other pod. It returns nil where only the scheduler can tell.
func Shortcut(pod *corev1.Pod, nodes []*corev1.Node) *corev1.Node {
	if dependsOnOthers(pod) {
		return nil
	}
	required, requests := nodeaffinity.GetRequiredNodeAffinity(pod), resource.PodRequests(pod, resource.PodResourcesOptions{})
	var fitting []string
	for _, node := range nodes {
		matches, _ := required.Match(node) // the scheduler reports a selector that it cannot read
		_, untolerated := scheduling.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, pod.Spec.Tolerations,
			func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }, false)
		if matches && !untolerated && !node.Spec.Unschedulable && hasAmpleRoom(node, requests) {
			fitting = append(fitting, node.Name)
		}
	}
	if len(fitting) == 0 {
		return nil
	}
	chosen := byPreference(pod, fitting)[0]
	return nodes[slices.IndexFunc(nodes, func(node *corev1.Node) bool { return node.Name == chosen })]
}

func dependsOnOthers(pod *corev1.Pod) bool {
	affinity := ptr.Deref(pod.Spec.Affinity, corev1.Affinity{})
	hasHostPort := func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 })
	}
	return len(pod.Spec.SchedulingGates)+len(pod.Spec.ResourceClaims) > 0 ||
		affinity.PodAffinity != nil && len(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 ||
		affinity.PodAntiAffinity != nil && len(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 ||
		slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable == corev1.DoNotSchedule }) ||
		slices.ContainsFunc(pod.Spec.Containers, hasHostPort) || slices.ContainsFunc(pod.Spec.InitContainers, hasHostPort)
}

// hasAmpleRoom reports whether the node could hold more such pods than a sample has.
func hasAmpleRoom(node *corev1.Node, requests corev1.ResourceList) bool {
	const pods = 16
	for name, request := range requests {
		if room := node.Status.Allocatable[name]; pods*request.AsApproximateFloat64() > room.AsApproximateFloat64() {
			return false
		}
	}
	return node.Status.Allocatable.Pods().Value() >= pods
}
