package runner

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestStandIns(t *testing.T) {
	object := func(kindAndName, body string) []json.RawMessage {
		kind, name, _ := strings.Cut(kindAndName, " ")
		return []json.RawMessage{fmt.Appendf(nil, `{"kind": %q, "metadata": {"name": %q}%s}`, kind, name, body)}
	}
	for name, test := range map[string]struct {
		manifests, before, after []json.RawMessage
		specs                    []string
		want                     string
	}{
		"a class that nothing defines": {specs: []string{"storageClassName: gp3"}, want: "StorageClass gp3, Store shop"},
		"classes of the test cluster":  {specs: []string{"storageClassName: fast, priorityClassName: system-node-critical"}, want: "Store shop"},
		"classes that the user defines": {
			manifests: object("PriorityClass high", ""), after: object("StorageClass gp3", ""),
			specs: []string{"storageClassName: gp3, priorityClassName: high"}, want: "Store shop, StorageClass gp3",
		},
		"a class that another object names": {
			before: object("PersistentVolumeClaim data", `, "spec": {"storageClassName": "gp3"}`),
			specs:  []string{""}, want: "StorageClass gp3, PersistentVolumeClaim data, Store shop",
		},
		"a class that the operator may create": {
			manifests: object("ClusterRole operator", `, "rules": [{"resources": ["ingressclasses"], "verbs": ["create"]}]`),
			specs:     []string{"ingressClassName: edge"}, want: "Store shop, if missing IngressClass edge",
		},
		"ServiceAccounts": {
			specs: []string{"serviceAccountName: a", "serviceAccountName: b"},
			want:  "Store shop, if missing ServiceAccount a; Store shop, if missing ServiceAccount b",
		},
		"a ServiceAccount that the operator is then told to create": {
			specs: []string{"serviceAccount: {name: a, create: false}", "serviceAccount: {name: a, create: true}"},
			want:  "Store shop, if missing ServiceAccount a; remove ServiceAccount a, Store shop",
		},
		"a made-up key of the user's ConfigMap": {
			after: object("ConfigMap own", `, "data": {"k": "v"}`),
			specs: []string{"configMapKeyRef: {name: own, key: key-bcdfg}", "configMapKeyRef: {name: own, key: k}"},
			want:  "ConfigMap own k key-bcdfg, Store shop; ConfigMap own k, Store shop",
		},
		"a made-up key of a ConfigMap that the operator may create": {specs: []string{"configMapKeyRef: {name: own, key: key-bcdfg}"}, want: "Store shop"},
	} {
		t.Run(name, func(t *testing.T) {
			var steps scenario.Scenario
			for _, spec := range test.specs {
				steps = append(steps, scenario.Applying(tracetest.Store(spec)))
			}
			p := &project.Project{Current: protocol.Release{Installation: protocol.Installation{Manifests: test.manifests}}}
			var got []string
			for _, step := range prerequisitesOf(p, project.Sample{Before: test.before, After: test.after}).addTo(steps) {
				var parts []string
				for _, ref := range step.Removes {
					parts = append(parts, "remove "+ref.String())
				}
				for _, document := range step.Objects {
					data, _ := field.Decode(document)["data"].(field.Object)
					parts = append(parts, strings.Join(append([]string{identityOf(field.Decode(document)).String()}, slices.Sorted(maps.Keys(data))...), " "))
				}
				for _, document := range step.IfMissing {
					parts = append(parts, "if missing "+identityOf(field.Decode(document)).String())
				}
				got = append(got, strings.Join(parts, ", "))
			}
			if strings.Join(got, "; ") != test.want {
				t.Errorf("got %q, want %s", got, test.want)
			}
		})
	}
}
