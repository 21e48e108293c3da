// Package waiver has the table of excuses. A violation is a finding unless one of them has evidence
// that it is not the operator's fault: a control run, or the schema. What an operator writes in its
// log or its status may suggest which control to run, and decides nothing.
package waiver

import (
	"cmp"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
)

// A Waiver is one kind of excuse.
type Waiver struct {
	Name string
	// Doc says what evidence it needs.
	Doc string
	// Outcome is that of a case whose violations it excuses.
	Outcome check.Outcome
	Cost    Cost

	find func(question) (evidence string, found bool)
}

// Cost is how long a waiver's control runs take. The runner saves the costly ones for what still looks wrong later.
type Cost int

// The costs, from the lowest.
const (
	// SharedRuns serve many cases, or are seldom needed.
	SharedRuns Cost = iota
	// OwnRuns are a few for each violation.
	OwnRuns
	// AMinute is a wait of up to that long.
	AMinute
)

// All has the waivers in the order in which they are asked.
var All = []*Waiver{badValue, blocked, refused, halfBuilt, described, policy, timer}

// An Excuse is a waiver with its evidence.
type Excuse struct {
	*Waiver
	Evidence string
}

// A question is what a waiver is asked: does something excuse how this attempt fell short?
type question struct {
	env      check.Env
	of       check.Case
	severity check.Severity
	*check.Attempt
}

func ask(env check.Env, c check.Case, severity check.Severity, attempt check.Attempt) question {
	attempt.Resource = cmp.Or(attempt.Resource, env.Ref)
	return question{env, c, severity, &attempt}
}

// asking is the step that asked for the work, and since is what happened from there on.
func (q question) asking() scenario.Step { return q.Steps[q.From] }
func (q question) since() []trace.Step   { return q.Trace.From(q.From) }

// isViolation is false for an input that only had no effect.
func (q question) isViolation() bool { return q.severity != "" }

// Find returns the first excuse for a violation, among the waivers that cost no more than most.
func Find(env check.Env, c check.Case, v check.Violation, most Cost) (Excuse, bool) {
	if v.Attempt == nil {
		return Excuse{}, false
	}
	q := ask(env, c, v.Severity, *v.Attempt)
	for _, w := range All {
		if w.Cost > most {
			continue
		}
		if evidence, found := w.find(q); found {
			return Excuse{w, evidence}, true
		}
	}
	return Excuse{}, false
}

// Explain tells whether an input that had no effect was in fact not taken.
func Explain(env check.Env, c check.Case, doubt check.Attempt) (Excuse, bool) {
	q := ask(env, c, "", doubt)
	if evidence, found := badValue.find(q); found {
		return Excuse{badValue, evidence}, true
	}
	evidence, found := refused.find(q)
	if dials := logs.Dials(q.since()...); found && len(dials) > 0 { // what it says may be about its application
		return Excuse{blocked, needsAnswer(dials[0])}, true
	}
	return Excuse{refused, evidence}, found
}

// BlockedOn is the address that the operator waits for, if that is the excuse.
func (e Excuse) BlockedOn() string {
	if e.Waiver != blocked {
		return ""
	}
	return strings.TrimPrefix(e.Evidence, needsAnswer(""))
}
