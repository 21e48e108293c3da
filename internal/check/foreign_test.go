package check

import (
	"testing"

	"github.com/seatrial/seatrial/internal/trial"
)

var replicasEdit = editOf("spec.replicas", "replicas: 1, image: 'app:1'", "replicas: 2, image: 'app:1'")

func TestForeign(t *testing.T) {
	wipes := func(path string) operator {
		return both(serves, func(w *world) { w.Sync("Service web", "metadata: {"+path+": null}") })
	}
	expectAll(t, foreign, []scenario{
		{"correct", both(serves, runs("Deployment app")), "pass"},
		{"the child is overwritten", follows, "error: child: annotations, finalizers, labels."},
		{"annotations alone", wipes("annotations"), "error: child: annotations."},
		{"finalizers alone", wipes("finalizers"), "error: child: finalizers."},
		{"only when an edit changes the child", func(w *world) {
			if w.Field("Service web", "metadata.labels.tier") != w.Spec("tier") {
				follows(w)
			}
		}, "error: wipes what others put"},
		{"a rollout restart", func(w *world) {
			w.Sync("Deployment app", "spec: {template: {metadata: {annotations: null}}}")
		}, "error: child: the mark of kubectl rollout restart."},
		{"a crash", both(follows, on(trial.Tamper, ends(trial.Crashed, "exit status 2"))), "inconclusive: crashed"},
	}, tierEdit)
}

func TestReplicasAreAnAutoscalersOnlyWhereUnset(t *testing.T) {
	scales := func(unset operator) operator {
		return func(w *world) {
			if w.Spec("replicas") == nil {
				unset(w)
			} else {
				w.Sync("Deployment app", "spec: {replicas: ?}", w.Spec("replicas"))
			}
		}
	}
	forces := func(w *world) { w.Sync("Deployment app", "spec: {replicas: 1}") }
	expectAll(t, foreign, []scenario{
		{"left alone", scales(when(atFirst, forces)), "pass"},
		{"undone", scales(forces), "warning: spec.replicas: want 2, got 1"},
		{"a default in the spec", scales(both(forces, func(w *world) { w.Sync(shop, "spec: {replicas: 1}") })), "pass"},
	}, replicasEdit)
	overriding := editOf("spec.replicas", "clusterSize: 1, replicas: 2", "clusterSize: 1, replicas: 3")
	expectAll(t, foreign, []scenario{{"another field gives the count", scales(forces), "pass"}}, overriding)
	described := replicasEdit
	described.HasDefault = true
	expectAll(t, foreign, []scenario{{"a default in the description", scales(forces), "pass"}}, described)
}
