package stable

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/kit/internal/hazard"
)

// The moment cannot be held on a real cluster: the generation is observed, the revision
// is not yet raised, and the old pod is not yet deleted.
func TestPodOfAMendedTemplateIsNotBlamed(t *testing.T) {
	const common = `{metadata: {generation: 2, annotations: {deployment.kubernetes.io/revision: "1"}}, status: {observedGeneration: 2}}`
	set := hazard.Parse(t, hazard.Deployment, common, "{kind: ReplicaSet, metadata: {uid: set, ownerReferences: [{uid: web, controller: true}]}}")
	pod := hazard.Parse(t, `{apiVersion: v1, kind: Pod, metadata: {name: p, ownerReferences: [{uid: set, controller: true}]},
  status: {containerStatuses: [{name: web, state: {waiting: {reason: CrashLoopBackOff}}}]}}`)
	for edit, want := range map[string]State{
		"{}": Failed,
		`spec: {template: {spec: {containers: [{name: web, image: "web:1", args: [--mended]}]}}}`: Progressing,
	} {
		web := hazard.Parse(t, hazard.Deployment, common, "metadata: {uid: web}", edit)
		if got := blame(Status{State: Progressing}, web, []*unstructured.Unstructured{set}, []*unstructured.Unstructured{pod}); got.State != want {
			t.Errorf("with %s it is %s, want %s", edit, got, want)
		}
	}
}
