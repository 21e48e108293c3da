package check

import (
	"testing"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

const (
	configVolume = "volumes: [{name: v, configMap: {name: c}}], "
	fromEnv      = "containers: [{name: app, envFrom: [{configMapRef: {name: c}}]}]"
	fromMount    = configVolume + "containers: [{name: app, volumeMounts: [{name: v}]}]"
)

// reads has a pod with this spec beside a ConfigMap that follows the tier.
func reads(pod string) operator {
	return func(w *world) {
		w.Sync("ConfigMap c", "data: {tier: ?, other: same}", w.Spec("tier"))
		w.Sync("Deployment app", "spec: {template: {spec: {"+pod+"}}}", w.Spec("tier"))
		w.Roll("Deployment app")
	}
}

func TestStaleConfiguration(t *testing.T) {
	key := func(name string) string {
		return "containers: [{name: app, env: [{name: A, valueFrom: {configMapKeyRef: {name: c, key: " + name + "}}}]}]"
	}
	subPath := func(name string) string {
		return configVolume + "containers: [{name: app, volumeMounts: [{name: v, subPath: " + name + "}]}]"
	}
	expectAll(t, update, []scenario{
		{"envFrom", reads(fromEnv), "error: through the environment"},
		{"one key", reads(key("tier")), "error: through the environment"},
		{"a subPath", reads(subPath("tier")), "error: through a subPath mount"},
		{"a mount", reads(fromMount), "warning: reads the file again"},
		{"a projected mount", reads("volumes: [{name: v, projected: {sources: [{configMap: {name: c}}]}}], containers: [{name: app, volumeMounts: [{name: v}]}]"), "warning: reads the file again"},
		{"another key", reads(key("other")), "pass"},
		{"another subPath", reads(subPath("other")), "pass"},
		{"another item", reads("volumes: [{name: v, configMap: {name: c, items: [{key: other, path: o}]}}], containers: [{name: app, volumeMounts: [{name: v}]}]"), "pass"},
		{"a Secret of the same name", reads("containers: [{name: app, envFrom: [{secretRef: {name: c}}]}]"), "pass"},
		{"a checksum", reads("hostname: ?, " + fromEnv), "pass"},
		{"it deletes the pods", both(when(isEdit, func(w *world) { w.Remove("Pod app-0") }), reads(fromEnv)), "pass"},
		{"a reload sidecar", reads(configVolume + "containers: [{name: app, volumeMounts: [{name: v}]}, {name: config-reloader}]"), "pass"},
		{"it tells the application", both(reads(fromMount), when(isEdit, dials)), "pass"},
		{"it execs a reload", both(reads(fromMount), when(isEdit, func(w *world) {
			w.Record.Requests = append(w.Record.Requests, trial.Request{Verb: "create", Resource: "pods", Subresource: "exec"})
		})), "pass"},
	}, tierEdit)
}

func TestAChecksumThatIsAUIDStillAsksForNewPods(t *testing.T) {
	withToken := func(last string) field.Object { return store("tier: 3f2b8c1e-5d4a-4b6f-9a70-1c2d3e4f5a6" + last) }
	lab := labOf(func(w *world) {
		w.Sync("ConfigMap c", "data: {tier: ?}", w.Spec("tier"))
		w.Sync("StatefulSet app", "spec: {updateStrategy: {type: OnDelete}, template: {spec: {hostname: ?, "+fromEnv+"}}}", w.Spec("tier"))
		if w.Index == 0 {
			w.Roll("StatefulSet app")
		}
	}, withToken("1"))
	expect(t, update.Decide(lab, Experiment{Field: "spec.tier", Steps: trial.Case{apply(withToken("1")), apply(withToken("2"))}}), "pass")
}
