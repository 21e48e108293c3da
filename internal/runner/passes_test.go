package runner_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// These name the pass in which a trace was run.
const (
	screening    = "screening"
	recheck      = "recheck"
	confirmation = "confirmation"
)

// A probe is a check that the runner has never heard of. It judges each edit by its pass, and counts them.
type probe struct {
	verdict func(pass string, c check.Case) check.Verdict

	mu     sync.Mutex
	passes map[string]int
}

// tellsItsPace answers a touch, and logs how it is run.
func tellsItsPace(c *cluster, pace protocol.Pace) {
	c.Put("Service web", "")
	c.Log(fmt.Sprintf("trigger %q, new process %t", c.Step.Trigger, pace.NewProcess))
}

func (p *probe) run(t *testing.T, edits ...plan.Edit) *finding.Result {
	t.Helper()
	p.passes = map[string]int{}
	chk := &check.Check{Name: "probe", Plan: func(env check.Env) ([]check.Case, string) { return check.EditCases(env.Plan.Edits), "" }}
	chk.Judge = func(env check.Env, c check.Case) check.Verdict {
		got := env.Run(c.Steps.Then(scenario.OneMoreChance()))
		var pass string
		switch last := got.Steps[len(c.Steps)]; {
		case last.Skipped && got.Last().Log[0] == `trigger "", new process false`:
			pass = screening
		case slices.Equal(last.Log, []string{`trigger "touch", new process false`}):
			pass = recheck
		case slices.Equal(last.Log, []string{`trigger "", new process true`}): // no trigger means a restart
			pass = confirmation
		default:
			t.Errorf("no pass ends with %+v", last)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.passes[pass]++
		return p.verdict(pass, c)
	}
	return run(t, runnerOf(runner.Options{Checks: []*check.Check{chk}, Generate: only(edits...)}, manyFields...), tellsItsPace)
}

// editsOf has some values for each of the first fields.
func editsOf(fields, values int) (edits []plan.Edit) {
	for value := range values {
		for _, name := range manyFields[:fields] {
			edits = append(edits, checktest.Edit("spec."+name, "", fmt.Sprintf("%s: v%d", name, value)))
		}
	}
	return edits
}

func TestWhichCasesTakeWhichPass(t *testing.T) {
	violates := func(symptom string, severity check.Severity) check.Verdict {
		return check.Violates(check.Violation{Symptom: symptom, Severity: severity})
	}
	var (
		passed, wrong, other, mild = check.Passed(), violates("wrong", check.Error), violates("other", check.Error), violates("mild", check.Warning)
		blocked, unsure, refused   = check.Verdict{Outcome: check.Blocked}, check.CannotTell("too dark: to see"), check.Verdict{Outcome: check.Refused}
		anyField                   = check.Violates(check.Violation{Symptom: "wrong", Severity: check.Error, AnyField: true})
	)
	type verdicts = [3]check.Verdict
	for name, test := range map[string]struct {
		fields, values int
		// verdicts are those of screening, the recheck and the confirmation.
		verdicts                verdicts
		rechecks, confirmations int
		want                    string
		symptoms, flaky         int
	}{
		"a pass is final":                                  {2, 10, verdicts{passed}, 0, 0, "passed", 0, 0},
		"the API server's refusal is final":                {2, 10, verdicts{refused}, 0, 0, "refused", 0, 0},
		"an error is confirmed once for each field":        {2, 10, verdicts{wrong, wrong, wrong}, 2, 2, "failed", 1, 0},
		"an error of any field is confirmed once":          {2, 10, verdicts{anyField, anyField, anyField}, 1, 1, "failed", 1, 0},
		"an error that a recheck clears speaks for none":   {2, 10, verdicts{wrong, passed, passed}, 20, 3, "passed", 0, 2},
		"nor does one that a confirmation clears":          {2, 10, verdicts{wrong, wrong, passed}, 2, 20, "passed", 0, 2},
		"three warnings that vanish speak for the rest":    {1, 20, verdicts{mild, mild, passed}, 1, 3, "passed", 0, 1},
		"a refusal speaks for the field's other values":    {2, 10, verdicts{wrong, wrong, refused}, 2, 2, "refused", 0, 0},
		"what only a confirmation shows must show twice":   {1, 1, verdicts{wrong, wrong, other}, 1, 2, "failed", 1, 0},
		"an error that comes back is found":                {2, 10, verdicts{wrong, passed, wrong}, 20, 40, "failed", 1, 0},
		"being blocked is doubted only so often":           {10, 3, verdicts{blocked, blocked, blocked}, 12, 12, "blocked", 0, 0},
		"what only haste blocks is judged":                 {10, 3, verdicts{blocked, blocked, wrong}, 12, 60, "failed", 1, 0},
		"one reason for not knowing is doubted twice":      {10, 3, verdicts{unsure, unsure, unsure}, 2, 2, "inconclusive", 0, 0},
		"what only haste leaves unknown is judged":         {10, 3, verdicts{unsure, unsure, passed}, 2, 30, "passed", 0, 0},
		"a confirmation that cannot tell reports no error": {1, 1, verdicts{wrong, wrong, unsure}, 1, 1, "inconclusive", 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			p := &probe{verdict: func(pass string, _ check.Case) check.Verdict {
				return test.verdicts[slices.Index([]string{screening, recheck, confirmation}, pass)]
			}}
			result, cases := p.run(t, editsOf(test.fields, test.values)...), test.fields*test.values
			if p.passes[screening] != cases || p.passes[recheck] != test.rechecks || p.passes[confirmation] != test.confirmations {
				t.Errorf("got %v, want %d rechecks and %d confirmations", p.passes, test.rechecks, test.confirmations)
			}
			if len(result.Symptoms) != test.symptoms || len(result.Flaky) != test.flaky || len(result.Results) != cases ||
				slices.ContainsFunc(result.Results, func(r finding.CaseResult) bool { return r.Verdict != test.want }) {
				t.Errorf("want all %s, got %s", test.want, tracetest.JSON(result))
			}
		})
	}
}

func TestOneValueThatPassesHidesNoOther(t *testing.T) {
	p := &probe{verdict: func(pass string, c check.Case) check.Verdict {
		if _, added := c.ChangedValues(); pass == confirmation && added[0] != "v7" {
			return check.Passed()
		}
		return check.Violates(check.Violation{Symptom: "wrong", Severity: check.Error})
	}}
	if result := p.run(t, editsOf(1, 10)...); len(result.Symptoms) != 1 || !strings.Contains(result.Symptoms[0].Steps[1], "v7") {
		t.Errorf("got %s", tracetest.JSON(result.Symptoms))
	}
}

func TestWhatEachConfirmationShowsOtherwiseIsFlaky(t *testing.T) {
	var confirmations int
	p := &probe{verdict: func(pass string, _ check.Case) check.Verdict {
		if pass != confirmation {
			return check.CannotTell("too dark")
		}
		confirmations++
		return check.Violates(check.Violation{Symptom: fmt.Sprint(confirmations), Severity: check.Error})
	}}
	if result := p.run(t, editsOf(1, 1)...); len(result.Symptoms) > 0 || len(result.Flaky) != 1 || result.Inconclusive != 1 {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}

func TestEditsThatATimerBringsAreNotAllConfirmed(t *testing.T) {
	var confirmations int
	result := run(t, runnerOf(runner.Options{}, manyFields...), func(c *cluster, pace protocol.Pace) {
		if c.Index == 0 || c.Step.Verb != scenario.Apply {
			copies(c)
		} else if pace.NewProcess {
			confirmations++
		}
	})
	if len(result.Symptoms)+len(result.Flaky) > 0 || len(result.Waived) == 0 || confirmations > len(manyFields)/2 || result.Tallies["update"].Judged != result.Cases {
		t.Errorf("%d confirmations for %s", confirmations, tracetest.JSON(result))
	}
}

func TestShrinkingNeedsNoKnowledgeOfTheCheck(t *testing.T) {
	const setup = "f1: a, f2: needed, f3: c"
	edit := checktest.Edit("spec.f0", setup, setup+", f0: x, f4: y")
	for name, test := range map[string]struct {
		severity func(spec field.Object) check.Severity
		steps    string
		fields   []string
	}{
		"what the violation does not need is left out": {
			func(field.Object) check.Severity { return check.Error },
			`create the sample, but set spec.f2 to "needed"; edit it: set spec.f0 to "x"`, []string{"spec.f0", "spec.f2"},
		},
		"what makes it an error stays": {
			func(spec field.Object) check.Severity {
				if spec["f3"] == nil {
					return check.Warning
				}
				return check.Error
			},
			`create the sample, but set spec.f2 to "needed", set spec.f3 to "c"; edit it: set spec.f0 to "x"`, []string{"spec.f0", "spec.f2", "spec.f3"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := &probe{verdict: func(_ string, c check.Case) check.Verdict {
				if spec := c.Steps.LastResource()["spec"].(field.Object); spec["f0"] != nil && spec["f2"] != nil {
					return check.Violates(check.Violation{Symptom: "wrong", Severity: test.severity(spec)})
				}
				return check.Passed()
			}}
			found := onlySymptom(t, p.run(t, edit))
			if steps := strings.Join(found.Steps, "; "); steps != test.steps || !slices.Equal(found.Fields, test.fields) || found.Severity != check.Error {
				t.Errorf("got the %s %s, with the fields %v", found.Severity, steps, found.Fields)
			}
		})
	}
}
