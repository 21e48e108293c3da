package testenv

import (
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyThePodsOfTheManifestsStaySimulated(t *testing.T) {
	isOfManifests := podsOf([]json.RawMessage{
		[]byte(`{"kind": "Deployment", "metadata": {"name": "store", "namespace": "system"}}`),
		[]byte(`{"kind": "StatefulSet", "metadata": {"name": "agent"}}`),
	})
	for _, row := range []struct {
		name, namespace, kind, owner string
		want                         bool
	}{
		{"the operator's", "system", "ReplicaSet", "store-5d4f", true},
		{"its namesake among the children", "default", "ReplicaSet", "store-5d4f", false},
		{"of a manifest with no namespace", "default", "StatefulSet", "agent", true},
		{"of another kind", "system", "StatefulSet", "store", false},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Namespace: row.namespace, Labels: map[string]string{"pod-template-hash": "5d4f"},
			OwnerReferences: []metav1.OwnerReference{{Kind: row.kind, Name: row.owner, Controller: new(true)}},
		}}
		if got := isOfManifests(pod); got != row.want {
			t.Errorf("%s: got %t", row.name, got)
		}
	}
}
