package finding

import (
	"cmp"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
)

// This file reads the words that version 1 and 2 of a finding file, and the reports beside them, had for a scenario.

// oldReconcile is now [scenario.Reconcile].
const oldReconcile scenario.Verb = "prod"

// storedFile has the keys of every version.
type storedFile struct {
	File
	Experiment *oldCase `json:"experiment"`
	Lent       []string `json:"lent"`
}

type oldCase struct {
	check.Case
	Steps []oldStep `json:"steps"`
}

type oldStep struct {
	scenario.Step
	Means scenario.Trigger `json:"means"`
	Fault *oldFault        `json:"fault"`
}

type oldFault struct {
	scenario.Fault
	Mishap scenario.FaultType `json:"mishap"`
}

func (stored storedFile) migrated() File {
	f := stored.File
	if old := stored.Experiment; old != nil {
		f.Case = old.Case
		f.Case.Steps = each(old.Steps, oldStep.migrated)
	}
	if f.Version < 3 && f.Run == (RunOptions{}) { // the first files had none
		f.Run.Seed = plan.DefaultSeed
	}
	f.Version, f.Granted = fileVersion, append(f.Granted, stored.Lent...)
	return f
}

func (old oldStep) migrated() scenario.Step {
	step := old.Step
	step.Verb, step.Trigger = migratedVerb(step.Verb), cmp.Or(step.Trigger, old.Means)
	if old.Fault != nil {
		step = step.WithFault(old.Fault.Fault, cmp.Or(old.Fault.Type, old.Fault.Mishap))
	}
	return step
}

func migratedVerb(verb scenario.Verb) scenario.Verb {
	if verb == oldReconcile {
		return scenario.Reconcile
	}
	return verb
}

// migrate brings the report of an earlier release up to date.
func (r *Report) migrate() {
	for i, c := range r.Coverage { // the first reports had the address only in the reason
		if address, blocked := strings.CutPrefix(c.Reason, "the operator first needs an answer from "); blocked && c.BlockedOn == "" {
			r.Coverage[i].BlockedOn = address
		}
	}
	for _, f := range r.AllFindings() {
		for i, step := range f.Timeline {
			f.Timeline[i].Verb = migratedVerb(step.Verb)
		}
	}
}
