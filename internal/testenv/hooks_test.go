package testenv

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

func hookJob(name, image string) json.RawMessage {
	return documents(`{apiVersion: batch/v1, kind: Job, metadata: {name: ` + name + `},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: ` + image + `}]}}}}`)[0]
}

// withDoubledKeys is a Deployment that a server-side apply would reject.
func withDoubledKeys(image, more string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: chart-side` + more + `}, spec: {replicas: 0, selector: {matchLabels: {app: side}},
  template: {metadata: {labels: {app: side}}, spec: {containers: [{name: a, image: ` + image + `,
    env: [{name: LOG, value: info}, {name: LOG, value: debug}], ports: [{containerPort: 80}, {containerPort: 80}]}]}}}}`
}

var (
	chartInstall = protocol.Installation{
		PreHooks:  []protocol.Hook{{Manifest: hookJob("chart-migrate", "old"), DeleteBefore: true}},
		Manifests: slices.Concat(operatorManifests, documents(withDoubledKeys("old", ", labels: {dropped: a}"), "{apiVersion: v1, kind: Secret, metadata: {name: chart-gone}}")),
	}
	chartUpgrade = protocol.Installation{
		PreHooks: []protocol.Hook{
			{Manifest: documents("{apiVersion: v1, kind: Secret, metadata: {name: chart-key}}")[0], DeleteAfter: true},
			{Manifest: hookJob("chart-migrate", "new"), DeleteBefore: true},
		},
		Manifests: slices.Concat(operatorManifests, documents(withDoubledKeys("new", ""))),
		Removed:   []scenario.Ref{{APIVersion: "v1", Kind: "Secret", Name: "chart-gone"}, {APIVersion: "example.com/v1", Kind: "Unknown", Name: "skipped"}},
		PostHooks: []protocol.Hook{{Manifest: hookJob("chart-verify", "new")}},
	}
)

func testUpgrade(t *testing.T, record recorder) {
	var got []string
	for _, v := range record(t, 0, scenario.Step{Verb: scenario.Upgrade})[0].Versions {
		switch object := string(v.Object); {
		case !strings.HasPrefix(v.Ref.Name, "chart-") || v.Ref.Kind == "Pod" || v.Ref.Kind == "ReplicaSet":
		case v.Created:
			got = append(got, "create "+v.Ref.Name)
		case v.Deleted:
			got = append(got, "delete "+v.Ref.Name)
		case strings.Contains(object, `"type":"Complete"`):
			got = append(got, "finish "+v.Ref.Name)
		case v.Writer == trace.User && v.Ref.Kind == "Deployment":
			got = append(got, "patch "+v.Ref.Name)
			if strings.Count(object, `"LOG"`) != 2 || strings.Contains(object, "dropped") || !strings.Contains(object, `"image":"new"`) {
				t.Errorf("want both variables, the new image and no label: %s", object)
			}
		}
	}
	want := []string{
		"create chart-key", "delete chart-migrate", "create chart-migrate", "finish chart-migrate", "delete chart-key",
		"patch chart-side", "delete chart-gone", "create chart-verify", "finish chart-verify",
	}
	if got = slices.Compact(got); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
