package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

const tierLabel = "metadata: {labels: {tier: ?}}"

var tierEdit = editOf("spec.tier", "tier: silver", "tier: gold")

func follows(w *world) { w.Put("Service web", tierLabel, w.Spec("tier")) }
func stale(w *world)   { w.PutOnce("Service web", tierLabel, w.Spec("tier")) }

func always(*world) bool    { return true }
func isGold(w *world) bool  { return w.Spec("tier") == "gold" }
func isEdit(w *world) bool  { return w.Index == 1 && w.Step.Verb == trial.Apply }
func isFresh(w *world) bool { return w.Index == 0 && isGold(w) }

// staleAnd has the bug, and also does something else at times.
func staleAnd(when func(*world) bool, also operator) operator {
	return func(w *world) {
		if stale(w); when(w) {
			also(w)
		}
	}
}

func ends(end trial.End, reason string) operator {
	return func(w *world) { w.Record.End, w.Record.Reason = end, reason }
}

func says(status string) operator { return func(w *world) { w.Status(status) } }

func event(body string) operator { return func(w *world) { w.Put("Event e", body) } }

func dials(w *world) { w.Record.Dials = []string{"shop-client:2181"} }

func TestUpdate(t *testing.T) {
	const (
		found   = "error: Service web metadata.labels.tier: want gold, got silver"
		refusal = "conditions: [{type: Ready, status: 'False', reason: Refused, message: the tier is fixed}]"
	)
	invalid := func(w *world) {
		w.Invalid("Service web", `Service "web" is invalid: spec.clusterIP: field is immutable`)
	}
	passwords := 0
	for _, test := range []struct {
		name     string
		operator operator
		want     string
	}{
		{"correct", follows, "pass"},
		{"stale", stale, found},
		{"a child is left", func(w *world) { w.Put(fmt.Sprint("Service ", w.Spec("tier")), "") }, "error: Service silver : want <nil>, got (exists)"},
		{"a child is absent", staleAnd(isFresh, func(w *world) { w.Put("ConfigMap extra", "") }), "error: The ConfigMap is made on create"},
		{"late", staleAnd(func(w *world) bool { return w.Step.Verb == trial.Prod }, follows), "warning: only when something else causes a reconcile"},
		{"asleep between two tries", staleAnd(func(w *world) bool { return w.Step.Verb == trial.Prod || w.Step.Long }, follows), "pass"},
		{"a last retry at the address that the edit moves", staleAnd(always, func(w *world) {
			w.Put("Deployment app", tierLabel, w.Spec("tier"))
			if w.Record.Dials = []string{fmt.Sprint(w.Spec("tier"), ":2181")}; isEdit(w) {
				w.Record.Dials = append(w.Record.Dials, "silver:2181")
				w.Log("dial tcp silver:2181: connection refused")
			}
		}), found},
		{"a random password", func(w *world) {
			passwords++
			w.PutOnce("ConfigMap login", "data: {password: ?}", passwords)
			follows(w)
		}, "pass"},

		{"a generated password stays", func(w *world) {
			if passwords++; !isGold(w) {
				w.PutOnce("Secret login", "data: {password: ?}", []byte(fmt.Sprint("password-", passwords)))
			}
			follows(w)
		}, "pass"},
		{"a key is never taken out", func(w *world) {
			w.Sync("Service web", "metadata: {labels: {?: here}}", fmt.Sprint("is-gold-", isGold(w)))
		}, "error: takes out of the spec stays on the child, though one that it adds arrives"},

		{"refused by a webhook", staleAnd(isEdit, ends(trial.Rejected, "tier is immutable")), "refused: tier is immutable"},
		{"the webhook is down", staleAnd(isEdit, ends(trial.Rejected, "failed calling webhook")), "inconclusive"},
		{"refused in a condition", staleAnd(isEdit, says(refusal)), "refused: the tier is fixed"},
		{"refused in a phase", staleAnd(isEdit, says("phase: Failed")), "refused: status.phase"},
		{"a condition that always objects", staleAnd(always, says(refusal)), found},
		{"a condition that is content", staleAnd(isEdit, says("conditions: [{type: Failed, status: 'False'}]")), found},
		{"refused in an event", staleAnd(isEdit, event("type: Warning, reason: Kept, message: the tier is fixed")), "refused: the tier is fixed"},
		{"a normal event", staleAnd(isEdit, event("type: Normal, reason: Updated")), found},
		{"an event about a race", staleAnd(isEdit, event("type: Warning, message: the object has been modified")), found},
		{"our value is bad in a child", staleAnd(isGold, invalid), "refused: the value is not valid in a child"},
		{"a child is rejected only on update", staleAnd(isEdit, invalid), "error: rejects the operator's update, and nothing tells the user"},

		{"a new dial", staleAnd(isEdit, dials), "blocked: shop-client:2181"},
		{"a dial known only from the log", staleAnd(isEdit, func(w *world) { w.Log("dial tcp 240.0.0.7:2181: connect: connection refused") }), "blocked: 240.0.0.7:2181"},
		{"a dial of a pod", staleAnd(isEdit, func(w *world) { w.Record.Dials = []string{"241.0.0.7:8000"} }), "blocked: from a pod, on port 8000"},
		{"an exec that fails", staleAnd(isEdit, func(w *world) {
			w.Record.Requests = append(w.Record.Requests, trial.Request{Verb: "create", Resource: "pods", Subresource: "exec", Code: 500})
		}), "blocked: its pods by exec"},
		{"a dial that no edit gets past", staleAnd(always, dials), "blocked: shop-client:2181"},
		{"a dial that is logged late, as the sample's is", staleAnd(always, func(w *world) {
			w.Put("StatefulSet db", tierLabel, w.Spec("tier"))
			if dials(w); !isGold(w) || isEdit(w) {
				w.Log("checking its health: dial tcp 240.0.0.7:2181: connect: connection refused")
			}
		}), found},
		{"a dial of a pod that has no address yet", staleAnd(always, func(w *world) {
			w.Put("StatefulSet db", tierLabel, w.Spec("tier"))
			if dials(w); isEdit(w) {
				w.Write("statefulset-controller", trialtest.Object("Pod db-1", ""))
				w.Log("dial tcp :2181: connect: connection refused")
			}
		}), found},
		{"a dial of a host that stays unknown", staleAnd(always, func(w *world) {
			w.Put("StatefulSet db", tierLabel, w.Spec("tier"))
			if dials(w); isEdit(w) {
				w.Log("dial tcp :2181: connect: connection refused")
			}
		}), "blocked: shop-client:2181"},
		{"a dial after the work is done", staleAnd(always, func(w *world) {
			w.Put("StatefulSet db", tierLabel, w.Spec("tier"))
			dials(w)
		}), found},

		{"restless", staleAnd(isEdit, ends(trial.Restless, "")), "inconclusive: never came to rest"},
		{"a crash is for another check", staleAnd(isEdit, ends(trial.Crashed, "exit status 2")), "inconclusive: crashed"},
		{"the reference fails too", staleAnd(isFresh, func(w *world) { w.Log("error=\"no gold\"\nerror=\"no gold\"\nerror=\"no gold\"") }), "inconclusive: too: no gold"},
		{"one error in the reference", staleAnd(isFresh, func(w *world) { w.Log(`error="no gold"`) }), found},
		{"no children at all", func(*world) {}, "inconclusive: no children"},
	} {
		t.Run(test.name, func(t *testing.T) {
			expect(t, update.Judge(labOf(test.operator, tierEdit.Before, tierEdit), editExperiment(tierEdit)), test.want)
		})
	}
}

func TestUpdateNeedsAWholeReference(t *testing.T) {
	op := func(w *world) {
		if w.Put("ConfigMap base", ""); w.Spec("other") == nil {
			follows(w)
		}
	}
	judge := func(name string, reference bool) Verdict {
		edit := editOf(name, "", "other: x")
		edit.Reference = reference
		return update.Judge(labOf(op, edit.Before), editExperiment(edit))
	}
	expect(t, judge("spec.paused", false), "inconclusive: nothing to compare")
	expect(t, judge("spec.tlsSecret", true), "inconclusive: may name something that does not exist")
	expect(t, judge("spec.headless", false), "error: The Service stays behind")
}

func TestUpdateComparesWithWhatIsStored(t *testing.T) {
	// The default of size depends on the tier at the time, and stays when that changes.
	defaulting := func(put func(*world, string, string, ...any)) operator {
		return func(w *world) {
			if w.Index == 0 && w.Spec("size") == nil {
				w.Put("Store shop", "spec: {tier: ?, size: ?}", w.Spec("tier"), w.Spec("tier"))
			} else if w.Spec("size") == nil {
				w.Put("Store shop", "spec: {tier: ?, size: ?}", w.Spec("tier"), w.Field("ConfigMap c", "data.size"))
			}
			put(w, "ConfigMap c", "data: {tier: ?, size: ?}", w.Spec("tier"), w.Spec("size"))
		}
	}
	expect(t, update.Judge(labOf(defaulting((*world).Put), tierEdit.Before), editExperiment(tierEdit)), "pass")
	expect(t, update.Judge(labOf(defaulting((*world).PutOnce), tierEdit.Before), editExperiment(tierEdit)), "error: data.tier: want gold, got silver")
}

func TestUpdateTellsEffectFromNone(t *testing.T) {
	lab := labOf(follows, tierEdit.Before)
	if !update.Judge(lab, editExperiment(tierEdit)).Effect || update.Judge(lab, editExperiment(editOf("spec.note", "", "note: x"))).Effect {
		t.Error("the tier has an effect, and the note has none")
	}
}

func TestWhatStaysOfAnOverrideHasOneCause(t *testing.T) {
	lays := func(from, member string) operator {
		return func(w *world) {
			if w.Sync("Deployment app", "spec: {replicas: 1}"); w.Spec(from+member) != nil {
				w.Sync("Deployment app", "spec: {"+member+": ?}", w.Spec(from+member))
			}
		}
	}
	const overlay = "error: takes out of an override for a child"
	for name, test := range map[string]struct {
		operator operator
		edit     cases.Edit
		want     string
	}{
		"a field of it": {lays("override.spec.", "minReadySeconds"), editOf("spec.override", "override: {spec: {minReadySeconds: 7}}", "tier: gold"), overlay},
		"another":       {lays("override.spec.", "revisionHistoryLimit"), editOf("spec.override", "override: {spec: {revisionHistoryLimit: 7}}", "tier: gold"), overlay},
		"one that is never updated": {func(w *world) {
			if w.Step.Verb == trial.Apply && w.Get("Deployment app") == nil {
				lays("override.spec.", "minReadySeconds")(w)
			}
		}, editOf("spec.override", "override: {spec: {minReadySeconds: 7}}", "tier: gold"), "error: stays in spec.minReadySeconds"},
		"a container's": {func(w *world) {
			const app = "spec: {template: {spec: {containers: [{name: app%s}]}}}"
			if strings.Contains(fmt.Sprint(w.Spec("override")), "workingDir") {
				w.Put("Deployment app", fmt.Sprintf(app, ", workingDir: /data"))
			}
			w.PutOnce("Deployment app", fmt.Sprintf(app, ""))
		}, editOf("spec.override", "override: {spec: {template: {spec: {containers: [{name: app, workingDir: /data}]}}}}",
			"override: {spec: {template: {spec: {containers: [{name: app}]}}}}"), overlay},
		"a field of ours": {lays("", "minReadySeconds"), editOf("spec.minReadySeconds", "minReadySeconds: 7", "tier: gold"), "error: stays in spec.minReadySeconds"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, worst(update, wholeLab(test.operator, test.edit)), test.want) })
	}
}
