package scheduler

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestOnlyAPodThatIgnoresOthersTakesTheShortcut(t *testing.T) {
	const room = "status: {allocatable: {cpu: 64, pods: 110}}"
	var nodes []*corev1.Node
	if err := yaml.UnmarshalStrict([]byte(`[
  {metadata: {name: plain}, `+room+`},
  {metadata: {name: cordoned, labels: {pool: cordoned}}, spec: {unschedulable: true}, `+room+`},
  {metadata: {name: tainted, labels: {pool: tainted}}, spec: {taints: [{key: gpu, effect: NoSchedule}]}, `+room+`}]`), &nodes); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ name, spec, want string }{
		{"no constraint", "", "plain"},
		{"a cordon", "nodeSelector: {pool: cordoned}", ""},
		{"a taint", "nodeSelector: {pool: tainted}", ""},
		{"a toleration", "nodeSelector: {pool: tainted}, tolerations: [{key: gpu, operator: Exists}]", "tainted"},
		{"preferred anti-affinity", "affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}}", "plain"},
		{"required anti-affinity", "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{}]}}", ""},
		{"a hard spread", "topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}]", ""},
		{"a host port", "containers: [{ports: [{hostPort: 80}]}]", ""},
		{"a small request", "containers: [{resources: {requests: {cpu: 2}}}]", "plain"},
		{"a large request", "containers: [{resources: {requests: {cpu: 40}}}]", ""},
		{"a resource that no node has", "containers: [{resources: {requests: {example.com/gpu: 1}}}]", ""},
		{"a scheduling gate", "schedulingGates: [{name: wait}]", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			var pod corev1.Pod
			if err := yaml.UnmarshalStrict([]byte("{"+test.spec+"}"), &pod.Spec); err != nil {
				t.Fatal(err)
			}
			var got string
			if node := Shortcut(&pod, nodes); node != nil {
				got = node.Name
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
