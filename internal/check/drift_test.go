package check

import (
	"net/http"
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/trial"
)

func TestDrift(t *testing.T) {
	once := when(atFirst, serves)
	expectAll(t, drift, []scenario{
		{"correct", both(serves, runs("Deployment app")), "pass"},
		{"deleted for good", once, "error: A deleted Service never comes back"},
		{"only the ports are copied", both(stalePorts, func(w *world) { w.Sync("Service web", "spec: {ports: [{port: 80, targetPort: 8080}]}") }), "error: spec.selector.app: want shop, got edited-by-hand"},
		{"an image stays", func(w *world) { w.PutOnce("Deployment app", webWorkload, 1, "app:1") }, "error: want app:1, got edited-by-hand"},
		{"late", both(once, on(trial.Prod, serves)), "warning: until something else, such as a timer, causes a reconcile"},
		{"on time, but it loses a conflict", both(once, on(trial.Prod, serves), on(trial.Tamper, conflicts)), "pass"},
		{"a generated password", both(serves, when(atFirst, generates("Secret login"))), "pass"},
		{"a Secret that follows from the spec", when(atFirst, func(w *world) { w.Put("Secret login", "data: {user: ?}", []byte("admin")) }), "error: A deleted Secret"},
		{"a Job and a claim", both(serves, when(atFirst, func(w *world) { w.Put("Job setup", ""); w.Put("PersistentVolumeClaim data", "") })), "pass"},
		{"a generated name", both(serves, when(atFirst, func(w *world) { w.Put("ConfigMap run-x7k2p", "metadata: {generateName: run-}") })), "pass"},
		{"blocked", both(once, on(trial.Tamper, dials)), "blocked: shop-client:2181"},
		{"refused", both(once, when(later, says(refusesAll))), "refused: not allowed now"},
		{"a crash", both(once, on(trial.Tamper, ends(trial.Crashed, "exit status 2"))), "inconclusive: crashed"},
	})
}

func conflicts(w *world) {
	w.Record.Requests = append(w.Record.Requests, trial.Request{Verb: "update", Resource: "services", Name: "web", Code: http.StatusConflict})
}

func stalePorts(w *world) { w.PutOnce("Service web", webService, "silver") }

func TestAChildThatNoSampleOwnsIsTheFirstOnes(t *testing.T) {
	lab := wholeLab(both(serves, func(w *world) { w.Sync("ConfigMap shared", "") }))
	for _, first := range []bool{true, false} {
		lab.First = first
		experiments, _ := drift.Plan(lab)
		if got := slices.ContainsFunc(experiments, func(e Experiment) bool { return e.About == "ConfigMap" }); got != first {
			t.Errorf("first is %v, and the ConfigMap is tested: %v", first, got)
		}
	}
}

func TestARetryThatComesByChanceHidesNoLateRepair(t *testing.T) {
	backedOff := false
	lab := wholeLab(func(w *world) {
		backedOff = w.Index > 0 && (backedOff || w.Step.Long)
		if dials(w); w.Step.Verb != trial.Tamper || !backedOff {
			serves(w)
		}
	})
	experiments, _ := drift.Plan(lab)
	expect(t, drift.Judge(lab, experiments[0]), "warning: until something else")
}
