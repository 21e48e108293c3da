package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

func TestRestart(t *testing.T) {
	names := 0
	chained := func(w *world) {
		if exists(w) && w.Get("Service web") == nil {
			serves(w)
			w.Own(shop, "ConfigMap c", "")
		}
	}
	expectAll(t, restart, []scenario{
		{"correct", both(finalizes(always), serves, runs("Deployment app"), says("phase: Ready")), "pass"},
		{"one create decides another", chained, "error: the ConfigMap is never made"},
		{"one update decides another", func(w *world) {
			if w.Index == 0 || w.Field("Service web", "metadata.labels.tier") != w.Spec("tier") {
				serves(w)
				w.Own(shop, "ConfigMap c", "data: {tier: ?}", w.Spec("tier"))
			}
		}, "error: ConfigMap c data.tier: want gold, got silver"},
		{"a child is made twice", func(w *world) {
			if exists(w) && w.Field(shop, "status.made") == nil {
				names++
				w.Own(shop, fmt.Sprint("ConfigMap run-", names), "metadata: {generateName: run-}")
				w.Status("made: true")
			}
		}, "error: a ConfigMap is left"},
		{"it never says that it is ready", func(w *world) {
			if w.Get("Service web") == nil {
				both(serves, says("phase: Ready"))(w)
			}
		}, "error: status.phase: want Ready"},
		{"the finalizer goes before the cleaning up", func(w *world) {
			if w.Deleting(shop) && w.Field(shop, "metadata.finalizers") != nil {
				finalizes(always)(w)
				w.Remove("ConfigMap shop-config")
			} else if exists(w) && !w.Deleting(shop) {
				finalizes(always)(w)
				w.Sync("ConfigMap shop-config", "")
			}
		}, "error: a ConfigMap is left"},
		{"a generated password", both(serves, generates("Secret login")), "pass"},
		{"a Job that ran or not", func(w *world) {
			if w.Get("Service web") == nil {
				serves(w)
				w.Own(shop, "Job setup", "")
			}
		}, "pass"},
		{"a status that a failed dial leaves behind", func(w *world) {
			if w.Get("Service web") == nil {
				both(serves, says("phase: Ready"))(w)
			}
			dials(w)
		}, "pass"},
		{"blocked", both(chained, when(func(w *world) bool { return w.Record.Struck && exists(w) && w.Get("ConfigMap c") == nil }, dials)), "blocked: shop-client"},
	}, tierEdit)
}

func TestRestartPlansEveryWriteAndEachMishap(t *testing.T) {
	experiments, _ := restart.Plan(wholeLab(when(exists, both(serves, says("phase: Creating"), says("phase: Ready"), event("")))))
	var got []string
	for _, e := range experiments {
		f := e.Steps[len(e.Steps)-1].Fault
		got = append(got, fmt.Sprint(f.Mishap, " ", f.Resource, " ", f.Nth))
	}
	if want := "kill services 1, kill stores 1, kill stores 2, conflict stores 1, failure services 1, lost-reply services 1"; strings.Join(got, ", ") != want {
		t.Errorf("got %q\nwant %s", got, want)
	}
}

func TestRestartEditsTheConfigurationThoughALabelReachesMoreChildren(t *testing.T) {
	label := editOf("metadata.labels", "tier: silver", "tier: silver")
	label.After = field.With(label.After, field.Keys("metadata", "labels", "team"), "blue")
	lab := labOf(func(w *world) {
		team := w.Field(shop, "metadata.labels.team")
		w.Own(shop, "Secret login", "metadata: {labels: {team: ?}}", team)
		w.Own(shop, "Service web", "metadata: {labels: {team: ?}}", team)
		w.Own(shop, "Deployment app", "metadata: {labels: {team: ?}}", team)
		if w.Field("ConfigMap c", "data.tier") != w.Spec("tier") {
			w.Own(shop, "ConfigMap c", "data: {tier: ?}", w.Spec("tier"))
			w.Own(shop, "Deployment app", "spec: {template: {metadata: {annotations: {tier: ?}}}}", w.Spec("tier"))
		}
	}, tierEdit.Before, label, tierEdit)
	expect(t, worst(restart, lab), "error: of the Deployment never ends")
}

func TestAFaultThatMeetsNoWriteIsNoPass(t *testing.T) {
	lab := wholeLab(serves)
	step := faulted(apply(lab.Sample), trial.Fault{Verb: "create", Resource: "services", Nth: 2}, trial.Kill)
	expect(t, restart.Judge(lab, Experiment{Aspect: disturbed, Steps: trial.Case{step}}), "moot")
}
