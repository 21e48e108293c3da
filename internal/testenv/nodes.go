package testenv

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/kubelet"
)

// testNodes are enough for five replicas that must each have a node, and one more during a rollout.
const testNodes = 6

// nodesOf returns the Nodes among the manifests, or else the usual ones.
func nodesOf(manifests []json.RawMessage) (nodes []corev1.Node, err error) {
	for _, manifest := range manifests {
		var head metav1.PartialObjectMetadata
		if json.Unmarshal(manifest, &head) != nil || head.GroupVersionKind() != corev1.SchemeGroupVersion.WithKind("Node") {
			continue
		}
		var node corev1.Node
		if err := json.Unmarshal(manifest, &node); err != nil {
			return nil, fmt.Errorf("the Node %s of the manifests: %w", head.Name, err)
		}
		nodes = append(nodes, node)
	}
	if len(nodes) == 0 {
		return kubelet.NumberedNodes(testNodes), nil
	}
	return nodes, nil
}

func (c *cluster) cachedNodes() []*corev1.Node {
	nodes, _ := c.Informers.Core().V1().Nodes().Lister().List(labels.Everything()) // a cache cannot fail
	return nodes
}

// restoreNodes undoes a scenario's labels, taints, cordons and status, which would decide where the next one's pods go.
func (tc *testCluster) restoreNodes(ctx context.Context) error {
	nodes, cached := tc.client.CoreV1().Nodes(), tc.Informers.Core().V1().Nodes().Lister()
	for _, installed := range tc.installedNodes {
		now, err := cached.Get(installed.Name)
		wanted := installed.DeepCopy()
		wanted.ResourceVersion, wanted.UID, wanted.ManagedFields = "", "", nil
		switch {
		case err != nil:
			_, err = nodes.Create(ctx, wanted, metav1.CreateOptions{})
		case !labels.Equals(now.Labels, wanted.Labels) || !labels.Equals(now.Annotations, wanted.Annotations) || !equality.Semantic.DeepEqual(now.Spec, wanted.Spec):
			_, err = nodes.Update(ctx, wanted, metav1.UpdateOptions{})
		}
		if err == nil && now != nil && !equality.Semantic.DeepEqual(now.Status, wanted.Status) {
			_, err = nodes.UpdateStatus(ctx, wanted, metav1.UpdateOptions{})
		}
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("restoring the node %s: %w", installed.Name, err)
		}
	}
	return nil
}

// isInstalledNode is also true of one that was deleted and has been restored.
func (tc *testCluster) isInstalledNode(ref scenario.Ref) bool {
	return ref.Kind == "Node" && slices.ContainsFunc(tc.installedNodes, func(node *corev1.Node) bool { return node.Name == ref.Name })
}
