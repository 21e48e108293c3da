package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

// This file has what the tests of the checks about a whole resource share.

const (
	shop        = "Store shop"
	webService  = "spec: {selector: {app: shop}, ports: [{port: 80, targetPort: 8080}]}, " + tierLabel
	webWorkload = "spec: {replicas: ?, template: {spec: {containers: [{name: app, image: ?}]}}}"
	refusesAll  = "conditions: [{type: Ready, status: 'False', reason: Refused, message: not allowed now}]"
)

func serves(w *world) { w.Own(shop, "Service web", webService, w.Spec("tier")) }

func runs(workload string) operator {
	return func(w *world) {
		w.Own(shop, workload, webWorkload, w.Spec("replicas"), w.Spec("image"))
		w.Roll(workload)
	}
}

func both(all ...operator) operator {
	return func(w *world) {
		for _, op := range all {
			op(w)
		}
	}
}

func when(holds func(*world) bool, op operator) operator {
	return func(w *world) {
		if holds(w) {
			op(w)
		}
	}
}

func on(verb trial.Verb, op operator) operator {
	return when(func(w *world) bool { return w.Step.Verb == verb }, op)
}

func atFirst(w *world) bool { return w.Index == 0 }
func later(w *world) bool   { return w.Index > 0 }
func exists(w *world) bool  { return w.Get(shop) != nil }

// generates makes a Secret with a new password, if there is none.
func generates(name string) operator {
	made := 0
	return func(w *world) {
		made++
		w.PutOnce(name, "data: {password: ?}", fmt.Append(nil, "password-", made))
	}
}

func wholeLab(op operator, edits ...cases.Edit) Lab {
	sample := tierEdit.Before
	if len(edits) > 0 {
		sample = edits[0].Before
	}
	lab := labOf(op, sample, edits...)
	lab.First = true
	return lab
}

// worst plans a check and judges it as a campaign does: quickly, and what that suspects again with patience.
func worst(c *Check, lab Lab) (worst Verdict) {
	quick := lab
	quick.Patient = nil
	experiments, _ := c.Plan(quick)
	for _, e := range experiments {
		verdict := c.Judge(quick, e)
		if verdict.Suspicion != nil {
			verdict = c.Judge(lab, e)
		}
		if verdict.Outcome > worst.Outcome || verdict.Suspicion != nil && verdict.Suspicion.Severity < worst.Suspicion.Severity {
			worst = verdict
		}
	}
	return worst
}

type scenario struct {
	name     string
	operator operator
	want     string
}

func expectAll(t *testing.T, c *Check, scenarios []scenario, edits ...cases.Edit) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { expect(t, worst(c, wholeLab(s.operator, edits...)), s.want) })
	}
}

func seenIn(op operator, all ...trial.Case) Seen {
	return func(yield func(trial.Case, *trial.Recording) bool) {
		for _, c := range all {
			if !yield(c, trialtest.Run(c, op)) {
				return
			}
		}
	}
}

func TestACheckWithNothingToTestSaysWhy(t *testing.T) {
	lab := wholeLab(func(*world) {}, tierEdit)
	for _, c := range []*Check{drift, foreign, restart, rollback, isolation} {
		if experiments, why := c.Plan(lab); len(experiments) > 0 || why == "" {
			t.Errorf("%s plans %d experiments, and says %q", c.Name, len(experiments), why)
		}
	}
}

func TestARecordingThatIsCutShortIsNoEvidence(t *testing.T) {
	op := both(serves, runs("Deployment app"))
	for _, c := range []*Check{drift, foreign, churn, deletion, restart, rollback, rbac, isolation} {
		experiments, _ := c.Plan(wholeLab(op, imageEdit))
		if len(experiments) == 0 {
			t.Errorf("%s plans nothing", c.Name)
		}
		for _, e := range experiments {
			for length := range len(e.Steps) {
				lab := wholeLab(op, imageEdit)
				lab.Patient = func(all ...trial.Case) (recordings []*trial.Recording) {
					for _, r := range lab.Quick(all...) {
						recordings = append(recordings, &trial.Recording{Steps: r.Until(length).Steps, Broken: "the world failed"})
					}
					return recordings
				}
				expect(t, c.Judge(lab, e), "inconclusive: the world failed")
			}
		}
	}
}

func TestAFindingFileWithStepsTakenOutFindsNothingInACorrectOperator(t *testing.T) {
	lab := wholeLab(both(serves, runs("Deployment app")), imageEdit)
	for _, c := range []*Check{drift, foreign, restart, rbac} {
		experiments, _ := c.Plan(lab)
		for _, e := range experiments {
			for length := 1; length < len(e.Steps); length++ {
				if verdict := c.Judge(lab, e.with(e.Steps[:length])); verdict.Suspicion != nil {
					t.Errorf("%s %s, %d steps: %s", c.Name, e.Aspect, length, verdict.Suspicion.Message)
				}
			}
		}
	}
}

func TestDescribeTellsEveryKindOfStep(t *testing.T) {
	subject, create := &Subject{Sample: store("")}, apply(store(""))
	web, admin := trial.Ref{Kind: "Service", Name: "web"}, trial.Ref{Kind: "Service", Name: "admin"}
	fault := trial.Fault{Verb: "update", Resource: "stores", Subresource: "status", Name: "shop", Nth: 2}
	for want, step := range map[string]trial.Step{
		"create the sample in the namespace elsewhere":                   {Verb: trial.Apply, Objects: create.Objects, Namespace: "elsewhere"},
		"delete Store shop in the foreground":                            {Verb: trial.Delete, Target: &trialtest.Shop, Foreground: true},
		"by hand: delete Service web; delete Service admin":              {Verb: trial.Tamper, Removes: []trial.Ref{web, admin}},
		"on Service web and Service admin, set spec.replicas to 3":       {Verb: trial.Tamper, Patches: []trial.Patch{patchOf(web, replicasField, 3), patchOf(admin, replicasField, 3)}},
		"restart the operator":                                           {Verb: trial.Prod, Means: trial.Restart},
		"kill the operator after its update of stores/status shop (numb": faulted(create, fault, trial.Kill),
		"(number 2), until the next step":                                faulted(create, fault, trial.Stop),
		"with a conflict":                                                faulted(create, fault, trial.Conflict),
		"with a 500":                                                     faulted(create, fault, trial.Failure),
		"lose the reply":                                                 faulted(create, fault, trial.LostReply),
	} {
		if got := subject.Describe(Experiment{Steps: trial.Case{step}})[0]; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
