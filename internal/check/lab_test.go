package check

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

type (
	world    = trialtest.World
	operator = func(*world)
)

var store = trialtest.Store

// labOf is a patient lab in which the operator answers every case. The edits are its plan and its controls.
func labOf(op operator, sample field.Object, edits ...cases.Edit) Lab {
	record := func(all ...trial.Case) (recordings []*trial.Recording) {
		for _, c := range all {
			recordings = append(recordings, trialtest.Run(c, op))
		}
		return recordings
	}
	creates := record(Create(sample), Create(sample))
	return Lab{Quick: record, Patient: record, Subject: &Subject{
		Ref: trialtest.Shop, Sample: sample, Plan: &cases.Plan{Edits: edits}, Controls: edits, Means: trial.Annotation,
		Baseline: creates[0], Children: compare.StateOf(creates[0]), Noise: compare.Noise{}.With(statesOf(creates)...),
	}}
}

func editOf(name, before, after string) cases.Edit {
	return cases.Edit{Field: name, Root: name, Before: store(before), After: store(after)}
}

var outcomeNames = map[Outcome]string{Moot: "moot", Pass: "pass", Inconclusive: "inconclusive", Refused: "refused", Blocked: "blocked"}

// expect takes the outcome, or a suspicion's severity, and after ": " a part of what the verdict says.
func expect(t *testing.T, verdict Verdict, want string) {
	t.Helper()
	outcome, text := outcomeNames[verdict.Outcome], verdict.Reason
	if s := verdict.Suspicion; s != nil {
		outcome, text = cmp.Or(outcome, string(s.Severity)), s.Message+" "+s.Fix
		for _, e := range s.Objects {
			text += fmt.Sprintf(" %s %s: want %v, got %v.", e.Ref, e.Path, e.Want, e.Got)
		}
	}
	if wanted, part, _ := strings.Cut(want, ": "); outcome != wanted || !strings.Contains(text, part) {
		t.Errorf("got %s: %s\nwant %s", outcome, text, want)
	}
}

func TestNamed(t *testing.T) {
	if all, err := Named(); err != nil || len(all) != len(All()) {
		t.Errorf("no name gives %d checks and %v", len(all), err)
	}
	if one, err := Named("panic"); err != nil || len(one) != 1 || one[0] != panics {
		t.Errorf("panic gives %v and %v", one, err)
	}
	if _, err := Named("updaet"); err == nil || !strings.Contains(err.Error(), "the checks are update, ") {
		t.Errorf("a misspelt name gives %v", err)
	}
}

func TestDescribe(t *testing.T) {
	subject := &Subject{Sample: store("size: 1, old: true")}
	steps := trial.Case{apply(store("size: 2, old: true")), apply(store("size: 2, tier: gold")), {Verb: trial.Delete, Target: &trialtest.Shop}}
	got := strings.Join(subject.Describe(Experiment{Steps: steps}), "; ")
	if want := `create the sample, but set spec.size to 2; edit it: remove spec.old, set spec.tier to "gold"; delete Store shop`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
