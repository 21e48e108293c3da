package kubelet

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/podspec"
)

// FastForward sets the status of a pod that is about to be stored, as it will be once it is on that node. That saves
// the updates in between, and the reconciles that they cause.
func (k *Kubelet) FastForward(ctx context.Context, pod *corev1.Pod, node *corev1.Node) {
	pod.Spec.NodeName = node.Name
	k.run(ctx, pod, node)
}

// Claims returns those of a pod, and whether they all exist.
func (k *Kubelet) Claims(ctx context.Context, pod *corev1.Pod) (claims []*corev1.PersistentVolumeClaim, complete bool) {
	complete = true
	for _, volume := range pod.Spec.Volumes {
		name := podspec.ClaimName(pod, volume)
		if name == "" {
			continue
		}
		claim, err := k.cached.claim(pod.Namespace, name)
		if err != nil {
			claim, err = liveSources(ctx, k.client).claim(pod.Namespace, name)
		}
		if complete = complete && err == nil; err == nil {
			claims = append(claims, claim)
		}
	}
	return claims, complete
}
