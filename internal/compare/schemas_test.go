package compare

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

func TestListItemsAreNamedByTheSchemasKeys(t *testing.T) {
	for name, test := range map[string]struct{ kind, object, path string }{
		"a Service's port": {"v1 Service", "spec: {ports: [{name: a, port: 53, protocol: UDP}]}", "spec.ports[port=53].name"},
		"a mount":          {"v1 Pod", "spec: {containers: [{name: a, volumeMounts: [{name: b, mountPath: /c}]}]}", "spec.containers[name=a].volumeMounts[mountPath=/c].name"},
		"an owner":         {"v1 Pod", "metadata: {ownerReferences: [{name: a, uid: b}]}", "metadata.ownerReferences[name=a].uid"},
		"an atomic list":   {"v1 Pod", "spec: {tolerations: [{key: a}]}", "spec.tolerations[key=a].key"},
		"a PVC template":   {"apps/v1 StatefulSet", "spec: {volumeClaimTemplates: [{metadata: {name: a}}]}", "spec.volumeClaimTemplates[name=a].metadata.name"},
		"no key at all":    {"rbac.authorization.k8s.io/v1 Role", "rules: [{verbs: [get]}]", `rules[0].verbs["get"]`},
		"an unknown kind":  {"example.com/v1 Till", "refs: [{kind: Secret, name: a}]", "refs[name=a].kind"},
	} {
		object, err := yaml.YAMLToJSON([]byte(test.object))
		if err != nil {
			t.Fatal(err)
		}
		apiVersion, kind, _ := strings.Cut(test.kind, " ")
		leaves := LeavesOf(trace.Version{Ref: scenario.Ref{APIVersion: apiVersion, Kind: kind}, Object: object})
		if _, found := leaves[test.path]; !found {
			t.Errorf("%s: got %q, want %s among them", name, slices.Sorted(maps.Keys(leaves)), test.path)
		}
	}
}
