package check

import (
	"fmt"
	"regexp"

	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
)

// An Outcome is how a case ended.
type Outcome int

// Where several checks judge one case, the highest outcome stands.
const (
	// Vacuous means that the case turned out to ask nothing. It is not counted.
	Vacuous Outcome = iota
	Pass
	Inconclusive
	Refused
	// Blocked is inconclusive because the operator waits for its application.
	Blocked
	Violated
)

// A Verdict is what a check makes of one case. The zero value is vacuous.
type Verdict struct {
	Outcome Outcome
	// Reason says why the case was refused or inconclusive.
	Reason string
	// Effect is set if the field made a difference to a child: see [Subject.HadEffect]. Without it a pass counts
	// as "no effect" in the coverage, and as inconclusive if the sample may be only half built.
	Effect bool
	// Violations come with the most telling first. The first that no waiver excuses is the case's symptom,
	// and the others of its severity only add their evidence. To report each on its own, plan a case for each.
	Violations []Violation
	// MayBeEarly is set for a pass that a step which ended in mid-reconcile would give too. The runner confirms it.
	MayBeEarly bool
	// Misconfigured is set if it is inconclusive for a rule or a scenario of the user's. The run then cannot pass.
	Misconfigured bool
	// Doubt is set for a pass that may only mean that the input was refused.
	Doubt *Attempt
}

// Passed is the verdict that the promise was kept.
func Passed() Verdict { return Verdict{Outcome: Pass} }

// Violates is the verdict that the promise was broken, or a pass if there is no violation.
func Violates(violations ...Violation) Verdict {
	if len(violations) == 0 {
		return Passed()
	}
	return Verdict{Outcome: Violated, Effect: true, Violations: violations}
}

// CannotTell is the inconclusive verdict.
func CannotTell(format string, args ...any) Verdict {
	return Verdict{Outcome: Inconclusive, Reason: fmt.Sprintf(format, args...)}
}

// Misconfigured is the verdict on a rule or a scenario of the user's that cannot be judged.
func Misconfigured(format string, args ...any) Verdict {
	verdict := CannotTell(format, args...)
	verdict.Misconfigured = true
	return verdict
}

// These are the API server's words for a webhook that did not answer, as opposed to one that said no.
var webhookDown = regexp.MustCompile(`failed calling webhook|conversion webhook .* failed`)

// Unusable gives the verdict if one of the traces did not run to its end, or has a crash in it.
func Unusable(traces ...*trace.Trace) (Verdict, bool) {
	for _, t := range traces {
		last := t.Last()
		switch _, crashed := logs.CrashIn(t); {
		case crashed:
			return CannotTell("the operator crashed or panicked"), true
		case t.Broken != "":
			return CannotTell("%s", t.Broken), true
		case last.End == trace.Rejected && webhookDown.MatchString(last.Reason):
			return CannotTell("%s", last.Reason), true
		case last.End == trace.Rejected:
			return Verdict{Outcome: Refused, Reason: last.Reason}, true
		case last.End == trace.Unsettled:
			return CannotTell("the operator never converged"), true
		}
	}
	return Verdict{}, false
}

// IsUsable reports whether a scenario ran to its end with nothing in the way of a verdict.
func IsUsable(t *trace.Trace) bool {
	_, unusable := Unusable(t)
	return !unusable
}
