package kubelet

import (
	"context"
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// NumberedNodes are node-1, node-2 and so on, for [Kubelet.Register].
func NumberedNodes(count int) []corev1.Node {
	nodes := make([]corev1.Node, count)
	for i := range nodes {
		nodes[i].Name = fmt.Sprint("node-", i+1)
	}
	return nodes
}

var defaultCapacity = corev1.ResourceList{
	corev1.ResourceCPU:                     resource.MustParse("64"),
	corev1.ResourceMemory:                  resource.MustParse("256Gi"),
	corev1.ResourceEphemeralStorage:        resource.MustParse("2Ti"),
	corev1.ResourceHugePagesPrefix + "2Mi": resource.MustParse("32Gi"),
	corev1.ResourceHugePagesPrefix + "1Gi": resource.MustParse("32Gi"),
	corev1.ResourcePods:                    resource.MustParse("1000"),
}

// Register creates the nodes, ready, with the usual labels and capacity wherever they have none of their own.
func (k *Kubelet) Register(ctx context.Context, nodes []corev1.Node) error {
	zones, address := []string{"zone-a", "zone-b", "zone-c"}, netip.MustParseAddr("240.1.0.0")
	for i, given := range nodes {
		node := given.DeepCopy()
		node.Labels = labels.Merge(labels.Set{
			corev1.LabelHostname:       node.Name,
			corev1.LabelOSStable:       "linux",
			corev1.LabelArchStable:     "amd64",
			corev1.LabelTopologyRegion: "region-1",
			corev1.LabelTopologyZone:   zones[i%len(zones)],
			"example.com/pool":         "general",
			"example.com/disk":         "ssd",
		}, node.Labels)
		address = address.Next()
		node.Status = corev1.NodeStatus{
			Capacity:   merged(defaultCapacity, node.Status.Capacity),
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.String()}, {Type: corev1.NodeHostName, Address: node.Name}},
			Conditions: healthyConditions(),
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: protocol.KubernetesVersion, OperatingSystem: "linux", Architecture: "amd64"},
		}
		node.Status.Allocatable = merged(node.Status.Capacity, given.Status.Allocatable)
		if _, err := k.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
			return fmt.Errorf("creating the node %s: %w", node.Name, err)
		}
	}
	return nil
}

func healthyConditions() []corev1.NodeCondition {
	now := metav1.Now()
	conditions := []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastHeartbeatTime: now, LastTransitionTime: now}}
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		conditions = append(conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse, LastHeartbeatTime: now, LastTransitionTime: now})
	}
	return conditions
}

func merged(defaults, own corev1.ResourceList) corev1.ResourceList {
	all := corev1.ResourceList{}
	for _, list := range []corev1.ResourceList{defaults, own} {
		for name, quantity := range list {
			all[name] = quantity
		}
	}
	return all
}

// syncNode makes an extended resource allocatable once it is in the node's capacity.
func (k *Kubelet) syncNode(ctx context.Context, node *corev1.Node) error {
	allocatable := merged(node.Status.Capacity, node.Status.Allocatable)
	if len(allocatable) == len(node.Status.Allocatable) {
		return nil
	}
	node.Status.Allocatable = allocatable
	_, err := k.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	return err
}
