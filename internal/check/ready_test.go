package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

// A rollout is what an operator can see of its DaemonSet.
type rollout struct {
	generation                      any
	observed, updated, podsAreReady bool
}

// readyLab has an operator with one DaemonSet, which obeys the step's hold.
func readyLab(report func(*world, rollout)) Lab {
	edit := editOf("spec.image", "image: a", "image: b")
	return labOf(func(w *world) {
		hold := w.Step.Hold.What
		w.Put("DaemonSet agent", "spec: {template: {spec: {containers: [{name: a, image: ?}]}}}", w.Spec("image"))
		if hold == "" || hold == trial.Pods {
			w.Write(trial.Node, trialtest.Object(fmt.Sprint("Pod agent-", w.Spec("image")),
				"metadata: {ownerReferences: [{kind: DaemonSet}]}, status: {conditions: [{type: Ready, status: ?}]}", truth(hold == "")))
		}
		report(w, rollout{w.Field("Store shop", "metadata.generation"), hold != trial.Controller, hold != trial.Rollout, hold != trial.Pods})
	}, edit.Before, edit)
}

func truth(is bool) string { return map[bool]string{true: "True", false: "False"}[is] }

func TestReady(t *testing.T) {
	const (
		plain      = "conditions: [{type: Ready, status: ?}]"
		generation = "conditions: [{type: Ready, status: ?, observedGeneration: ?}]"
		available  = "conditions: [{type: Available, status: ?, observedGeneration: ?}]"
		tooEarly   = "error: the counts of the DaemonSet's previous generation"
	)
	for _, test := range []struct {
		name   string
		report func(*world, rollout)
		// want has the verdict with no pod ready, and then the one with an old generation.
		want []string
	}{
		{"correct", func(w *world, r rollout) {
			w.Status(generation, truth(r.observed && r.updated && r.podsAreReady), r.generation)
		}, []string{"pass", "pass"}},
		{"reads old counts", func(w *world, r rollout) {
			w.Status(generation, truth(r.updated && r.podsAreReady), r.generation)
		}, []string{"pass", tooEarly}},
		{"reads old counts into a phase", func(w *world, r rollout) {
			w.Status("phase: ?", map[bool]string{true: "Running", false: "NotReady"}[r.updated && r.podsAreReady])
		}, []string{"pass", tooEarly}},
		{"truthfully carries the old generation", func(w *world, r rollout) {
			w.Status(generation, truth(r.podsAreReady), 1)
		}, []string{"pass", "pass"}},
		{"is not yet rewritten", func(w *world, r rollout) {
			if r.observed {
				w.Status(plain, truth(r.updated && r.podsAreReady))
			}
		}, []string{"pass", "pass"}},
		{"means serving", func(w *world, r rollout) {
			w.Status(generation, truth(r.podsAreReady || r.generation != int64(1)), r.generation)
		}, []string{"pass", "pass"}},
		{"means that all pods are ready", func(w *world, r rollout) { w.Status(plain, truth(r.podsAreReady)) }, []string{"pass", "pass"}},
		{"is available while all pods are ready", func(w *world, r rollout) {
			w.Status(available, truth(r.podsAreReady), r.generation)
		}, []string{"pass", "pass"}},
		{"is available by old counts", func(w *world, r rollout) {
			w.Status(available, truth(r.updated && r.podsAreReady), r.generation)
		}, []string{"pass", tooEarly}},
		{"is always ready", func(w *world, _ rollout) { w.Status(plain, "True") }, []string{"error: not one pod is ready", "pass"}},
		{"is always deployed", func(w *world, _ rollout) { w.Status("phase: Deployed") }, []string{"pass", "pass"}},
		{"counts pods that are not ready", func(w *world, _ rollout) { w.Status("readyReplicas: 3") }, []string{"error: status.readyReplicas"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			lab := readyLab(test.report)
			experiments, notApplicable := ready.Plan(lab)
			if len(experiments) != len(test.want) {
				t.Fatalf("got %d experiments, want %d. %s", len(experiments), len(test.want), notApplicable)
			}
			for i, e := range experiments {
				expect(t, ready.Judge(lab, e), test.want[i])
			}
		})
	}
}

func TestReadyIsNotApplicable(t *testing.T) {
	for want, lab := range map[string]Lab{
		"reports no readiness": readyLab(func(w *world, _ rollout) { w.Status("replicas: 3") }),
		"has no Deployment":    labOf(staleAnd(always, says("ready: true")), store("")),
	} {
		if experiments, why := ready.Plan(lab); len(experiments) > 0 || !strings.Contains(why, want) {
			t.Errorf("got %d experiments and %q, want none and %q", len(experiments), why, want)
		}
	}
}
