package child_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/internal/hazard"
)

func TestReplicasFromZeroToNilGetTheDefault(t *testing.T) {
	for action, patch := range map[string]string{
		"updated":   "{}",
		"recreated": "spec: {selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}}",
	} {
		t.Run(action, func(t *testing.T) {
			f := newFixture(t, child.Options{}, false)
			const paused = "spec: {paused: true}"
			f.must(f.sync("created", hazard.Parse(t, hazard.Deployment, paused)))
			f.must(f.sync(action, child.Recreate(hazard.Parse(t, hazard.Deployment, paused, patch, "spec: {replicas: null}"))))
			live := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
			if f.read(live); *live.Spec.Replicas != 1 {
				t.Errorf("it has %d replicas, want 1", *live.Spec.Replicas)
			}
		})
	}
}

// A fleet is a custom workload whose count of replicas has the Go type T.
type fleet[T any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size      int `json:"size"`
		Scaled[T] `json:",inline"`
	} `json:"spec"`
}

type Scaled[T any] struct {
	Replicas T `json:"replicas,omitempty"`
}

func (f *fleet[T]) DeepCopyObject() runtime.Object { return new(*f) }

func TestReplicasAreKeptOnlyWhereNilIsNotZero(t *testing.T) {
	t.Run("a plain field", func(t *testing.T) { dropReplicas(t, "PlainFleet", int32(3), 0) })
	t.Run("a pointer", func(t *testing.T) { dropReplicas(t, "PointerFleet", new(int32(3)), 3) })
}

// dropReplicas takes a fleet from count to the zero value of its type.
func dropReplicas[T any](t *testing.T, kind string, count T, want int64) {
	live := define(t, kind, "scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}")
	hazard.Register(live.GroupVersionKind(), &fleet[T]{})
	f := newFixture(t, child.Options{Kinds: []client.Object{live.DeepCopy()}}, false)
	wanted := &fleet[T]{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
	wanted.Spec.Replicas = count
	f.must(f.sync("created", wanted))
	wanted.Spec.Scaled = Scaled[T]{}
	f.must(f.sync("updated", wanted))
	live.SetName("a")
	f.read(live)
	if got, _, _ := unstructured.NestedInt64(live.Object, "spec", "replicas"); got != want {
		t.Errorf("it has %d replicas, want %d", got, want)
	}
}
