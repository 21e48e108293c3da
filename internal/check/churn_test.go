package check

import (
	"fmt"
	"testing"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// ticks writes a value that differs from step to step.
func ticks(name, body string) operator {
	return func(w *world) { w.Sync(name, body, fmt.Sprint(w.Index)) }
}

func spins(w *world) {
	for i := range 12 {
		w.Sync("ConfigMap c", "data: {n: ?}", fmt.Sprint(i))
	}
}

func TestChurn(t *testing.T) {
	expectAll(t, churn, []scenario{
		{"correct", serves, "pass"},
		{"a value ticks", ticks("ConfigMap c", "data: {at: ?}"), "error: keeps changing the ConfigMap"},
		{"pods roll", ticks("Deployment app", "spec: {template: {metadata: {labels: {at: ?}}}}"), "error: Each change replaces its pods"},
		{"a list flips", func(w *world) {
			w.Sync("Service web", "spec: {externalIPs: ?}", [][]string{{"a", "b"}, {"b", "a"}}[w.Index%2])
		}, "error: keeps changing the Service"},
		{"a child is made anew", both(func(w *world) { w.Remove("Service web") }, serves), "error: keeps making or deleting a Service"},
		{"restless", both(spins, ends(trial.Restless, "")), "error: keeps changing the ConfigMap"},
		{"restless, with nothing to blame", both(serves, ends(trial.Restless, "")), "inconclusive: never came to rest"},
		{"idle writes", follows, "warning: change nothing: 1 in each reconcile"},

		{"a heartbeat in status", both(serves, func(w *world) { w.Status("beat: ?", w.Index) }), "pass"},
		{"a lease", both(serves, ticks("Lease lead", "spec: {holderIdentity: ?}")), "pass"},
		{"a leader's ConfigMap", both(serves, ticks("ConfigMap lead", "metadata: {annotations: {control-plane.alpha.kubernetes.io/leader: ?}}")), "pass"},
		{"events", both(serves, ticks("Event e", "message: ?")), "pass"},
		{"the prod is copied to a child", both(serves, when(func(w *world) bool { return w.Step.Means == trial.Annotation }, ticks("Service web", "metadata: {annotations: {prod: ?}}"))), "pass"},
		{"one late write", both(serves, when(later, func(w *world) { w.Sync("ConfigMap c", "") })), "pass"},
		{"reviews and dry runs", both(serves, func(w *world) {
			w.Record.Requests = append(w.Record.Requests, trial.Request{Verb: "create", Resource: "tokenreviews", Code: 201}, trial.Request{Verb: "patch", Resource: "services", DryRun: true, Code: 200})
		}), "pass"},
	}, tierEdit)
}

func TestScalingUpKeepsThePods(t *testing.T) {
	expectAll(t, churn, []scenario{
		{"correct", runs("StatefulSet db"), "pass"},
		{"the count is in the template", func(w *world) {
			w.Sync("StatefulSet db", "spec: {replicas: ?, template: {metadata: {labels: {of: ?}}}}", w.Spec("replicas"), fmt.Sprint(w.Spec("replicas")))
			w.Roll("StatefulSet db")
		}, "warning: spec.template.metadata.labels.of: want 1, got 3"},
	}, replicasEdit)
}

func TestChurnFollowsUpAnEditWithManyWrites(t *testing.T) {
	lab, steps := wholeLab(serves), editExperiment(tierEdit).Steps
	if experiments := churn.Review(lab, seenIn(serves, steps)); len(experiments) > 0 {
		t.Errorf("one write gives %v", experiments)
	}
	if experiments := churn.Review(lab, seenIn(when(isEdit, spins), steps[:1], steps)); len(experiments) != 1 || experiments[0].Field != "spec.tier" || experiments[0].Aspect != atRest {
		t.Errorf("many writes give %v", experiments)
	}
}

func TestChurnNamesTheFieldAndNotAMadeUpKey(t *testing.T) {
	lab := wholeLab(serves)
	lab.Plan.Fields = []cases.Field{{Name: "metadata.annotations"}}
	if got := lab.fieldAt(field.Keys("metadata", "annotations", "example.com/key")); got != "metadata.annotations" {
		t.Errorf("got %s", got)
	}
}
