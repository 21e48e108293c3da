package runner_test

import (
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestTheCaseThatShowedAFindingPassesOnceItIsFixed(t *testing.T) {
	crashes := func(c *cluster, pace protocol.Pace) {
		if correct(c, pace); c.Step.Verb == scenario.Tamper {
			c.Log("panic: the child is gone")
		}
	}
	denied := func(c *cluster, pace protocol.Pace) {
		if correct(c, pace); c.Spec("tier") != nil {
			c.Deny("get", "nodes")
		}
	}
	for name, buggy := range map[string]operator{"update": stale, "panic": crashes, "rbac": denied} {
		t.Run(name, func(t *testing.T) {
			runOf := func(s operator) *finding.Result {
				return run(t, runnerOf(runner.Options{Checks: named(name, "drift")}, "tier"), s)
			}
			before, after := runOf(buggy), runOf(correct)
			f := before.Symptoms[slices.IndexFunc(before.Symptoms, func(f finding.Symptom) bool { return f.Check == name })]
			if len(f.Cases) != 1 {
				t.Fatalf("its cases are %v", f.Cases)
			}
			for _, id := range f.Cases {
				passed := func(r finding.CaseResult) bool { return r.ID == id && r.Check == name && r.Passed }
				if slices.ContainsFunc(before.Results, passed) || !slices.ContainsFunc(after.Results, passed) {
					t.Errorf("%s is %s before, and %s after", id, tracetest.JSON(before.Results), tracetest.JSON(after.Results))
				}
			}
		})
	}
}

func TestACaseIDGoesByTheSampleButNotByItsSecrets(t *testing.T) {
	id := func(spec string) finding.CaseID {
		p := checktest.Setup{Spec: spec}.Project(t)
		p.Secrets().Add("first-password", "second-password")
		return run(t, must(runner.New(p, runner.Options{Checks: named("deletion")})), correct).Results[0].ID
	}
	if first := id("tier: gold, login: first-password"); first != id("tier: gold, login: second-password") || first == id("tier: iron, login: first-password") {
		t.Error("the tier must make a difference, and the password none")
	}
}
