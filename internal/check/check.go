// Package check defines what a check is. A check plans cases, asks an [Env] for their traces, and returns
// violations. It does not know whether those traces are screened, confirmed or read from disk.
// The checks themselves are in the packages under checks.
package check

import (
	"iter"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
)

// A Check tests one promise. It needs a Name, a Promise, a Doc, Plan or PlanLive, and Judge; the rest is optional.
type Check struct {
	// Name begins each id, and has only the letters a to z.
	Name    string
	Promise string
	// Doc has a small example of the bug and the usual fix, for `seatrial explain`.
	Doc string
	// OutsideFix, if set, takes the place of the fix of a violation that only an observer sees.
	OutsideFix string
	Scope      Scope

	// Plan returns the cases for one sample, or says why the check does not apply to it.
	Plan func(Env) (cases []Case, notApplicable string)
	// PlanLater returns more cases, which it takes traces to plan. Those of Plan do not wait for them.
	PlanLater func(Env) []Case
	// PlanLive returns the cases to run with live pods, once the others are done. Each costs a minute, so it may ask the simulated
	// Env which are worth that. The live one's plan has only a few edits. Only a check with PlanLive reviews live traces.
	PlanLive func(live, simulated Env) (cases []Case, notApplicable string)
	// Judge runs a case and says what it shows. It is called again for each pass of a case that looks wrong.
	// The steps may come from a finding file or from shrinking, so it must not rely on those that Plan gave.
	Judge func(Env, Case) Verdict
	// Review plans more cases from what those of all checks have shown. Its notes go into the report.
	Review func(Env, History) (cases []Case, notes []string)
	// Simpler returns cases with fewer steps or faults, for shrinking to try.
	Simpler func(Case) []Case
	// Diagnose names the cause of a confirmed violation. Symptoms with one cause become one finding.
	Diagnose func(Env, Case, Violation) (cause Cause, found bool)
	// Grants returns the permissions that a trace shows the operator to lack. All later cases get them.
	Grants func(scenario.Scenario, *trace.Trace) []string

	// Passive is set if an operator passes by doing nothing.
	Passive bool
	// JudgesUnsettled is set if it can judge an operator that never converges.
	JudgesUnsettled bool
	// AnySteps is set if Judge can judge any scenario, so that shrinking may drop steps.
	AnySteps bool
}

// Scope is what a check's cases are about.
type Scope int

// The scopes.
const (
	// WholeResource has nothing to say under --focus.
	WholeResource Scope = iota
	// SomeFields follows --focus.
	SomeFields
	// EachField edits every field, so a run with it must judge some field of the spec.
	EachField
)

// History is what a run has seen of one sample.
type History struct {
	// Runs are the screened scenarios with their traces, the simplest first.
	Runs iter.Seq2[scenario.Scenario, *trace.Trace]
	// Outages are from every pass, the simplest first.
	Outages []Outage
}

// An Outage is a scenario in or after which the operator crashed, panicked or hung.
type Outage struct {
	Steps scenario.Scenario `json:"steps"`
	// Crash is nil for a hang.
	Crash *logs.Crash `json:"crash,omitempty"`
}
