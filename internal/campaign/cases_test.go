package campaign

import (
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

func TestTheCaseThatShowedAFindingPassesOnceItIsFixed(t *testing.T) {
	crashes := func(w *world, pace trial.Pace) {
		if correct(w, pace); w.Step.Verb == trial.Tamper {
			w.Log("panic: the child is gone")
		}
	}
	denied := func(w *world, pace trial.Pace) {
		if correct(w, pace); w.Spec("tier") != nil {
			w.Deny("get", "nodes")
		}
	}
	for name, buggy := range map[string]script{"update": stale, "panic": crashes, "rbac": denied} {
		t.Run(name, func(t *testing.T) {
			runOf := func(s script) *Result {
				return run(t, campaignOf(Options{Checks: must(check.Named(name, "drift"))}, "tier"), s)
			}
			before, after := runOf(buggy), runOf(correct)
			f := before.Findings[slices.IndexFunc(before.Findings, func(f *Finding) bool { return f.Check == name })]
			if len(f.Cases) != 1 {
				t.Fatalf("its cases are %v", f.Cases)
			}
			for _, id := range f.Cases {
				passed := func(r CaseResult) bool { return r.ID == id && r.Check == name && r.Passed }
				if slices.ContainsFunc(before.Results, passed) || !slices.ContainsFunc(after.Results, passed) {
					t.Errorf("%s is %s before, and %s after", id, trialtest.JSON(before.Results), trialtest.JSON(after.Results))
				}
			}
		})
	}
}

func TestACaseIDGoesByTheSampleButNotByItsSecrets(t *testing.T) {
	id := func(spec string) CaseID {
		c, sample := campaignOf(Options{}, "tier"), trialtest.Store(spec)
		c.store.secrets.Add("first-password", "second-password")
		return idOfCase(&subject{secretValues: c.secretsIn(sample)}, check.Experiment{Steps: check.Create(sample)})
	}
	if first := id("tier: gold, login: first-password"); first != id("tier: gold, login: second-password") || first == id("tier: iron, login: first-password") {
		t.Error("the tier must make a difference, and the password none")
	}
}
