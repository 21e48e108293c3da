// Package check holds the promises that an operator is tested against. A check
// plans experiments and judges their recordings. It reaches a world only
// through a [Lab], so it is a pure function of the recordings that it is given.
package check

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/trial"
)

// A Check is one promise.
type Check struct {
	Name    string
	Promise string
	// Doc has a small example of the bug and the usual fix, for `seatrial explain`.
	Doc string
	// Passive is set if an operator passes by doing nothing.
	Passive bool
	// Whole is set if the check is about a resource as a whole, and so has nothing to say under a focus.
	Whole bool
	// Patient is set if each bug has only one case that meets it, and a step that ended too soon would pass that.
	Patient bool
	// OfRestless is set if it can judge an operator that never comes to rest.
	OfRestless bool
	// Lends is set if it reports what the operator's role lacks, so that the other checks may run with that lent.
	Lends bool
	// Edits is set if it edits each field, so that a run with it must judge some field of the spec.
	Edits bool
	// Plan may ask the lab for a first round of recordings. If the check does
	// not apply to the subject, it says why.
	Plan func(Lab) (experiments []Experiment, notApplicable string)
	// Review, if set, plans a second round from what the cases of all checks have shown.
	Review func(Lab, Seen) []Experiment
	// Judge asks the lab for recordings, round by round, until it can tell. Call it through [Check.Decide].
	Judge func(Lab, Experiment) Verdict
}

// Seen are the cases of a subject with their recordings, the shortest first.
type Seen = iter.Seq2[trial.Case, *trial.Recording]

// All returns every check.
func All() []*Check {
	return []*Check{update, value, ready, upgrade, panics, drift, foreign, churn, deletion, restart, rollback, rbac, isolation}
}

// IsPassive reports whether the check of this name is [Check.Passive].
func IsPassive(name string) bool {
	return slices.ContainsFunc(All(), func(c *Check) bool { return c.Name == name && c.Passive })
}

// EditsFields reports whether the check of this name has [Check.Edits].
func EditsFields(name string) bool {
	return slices.ContainsFunc(All(), func(c *Check) bool { return c.Name == name && c.Edits })
}

// Named returns the checks of these names, or all if there is no name.
func Named(names ...string) ([]*Check, error) {
	var known []string
	for _, c := range All() {
		known = append(known, c.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no check %q; the checks are %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(All(), func(c *Check) bool { return len(names) > 0 && !slices.Contains(names, c.Name) }), nil
}

// An Experiment is one case with what it is about. Finding files store it.
type Experiment struct {
	// Field is the one under test, if any.
	Field string `json:"field,omitempty"`
	// Root is the author's own field: Field, or the embedded Kubernetes type that holds it.
	Root string `json:"root,omitempty"`
	// Reference is set if the new value may name something that does not exist.
	Reference bool `json:"reference,omitempty"`
	// Aspect is which of its questions a check asks, if it has several.
	Aspect Aspect `json:"aspect,omitempty"`
	// About is the kind of child, the permission or the crash that it asks about. Each is confirmed on its own.
	About string `json:"about,omitempty"`
	// UptimeSeconds is how long the operator had run when it crashed.
	UptimeSeconds int `json:"uptimeSeconds,omitempty"`
	// Verbs are those of that permission which the whole run saw denied.
	Verbs []string `json:"verbs,omitempty"`
	// Probe is for the check value.
	Probe *Probe `json:"probe,omitempty"`
	// Steps apply only the resource under test. The lab adds its prerequisites.
	Steps trial.Case `json:"steps"`
}

// An Aspect is one of a check's questions.
type Aspect string

// An Outcome is how a case ended.
type Outcome int

// Where several checks judge one case, the highest outcome stands.
const (
	// Moot means that the experiment turned out to ask nothing. It counts as no case.
	Moot Outcome = iota
	Pass
	Inconclusive
	Refused
	// Blocked is inconclusive because the operator waits for its application.
	Blocked
	Suspect
)

// A Verdict is a check's judgement of one experiment.
type Verdict struct {
	Outcome Outcome
	// Reason says why a case was refused, blocked or inconclusive.
	Reason string
	// BlockedOn is the address that the operator waits for, if that is the reason.
	BlockedOn string
	// Lost is set if the reason is our own trouble, such as a dead worker.
	Lost bool
	// Effect is set if the field made a difference to any child.
	Effect    bool
	Suspicion *Suspicion
}

// Severity is how bad a finding is.
type Severity string

// Never is an error, and late is a warning.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Suspicion becomes a finding once it is confirmed.
type Suspicion struct {
	// Cause is the same for suspicions that one fix would cure, and from run to run.
	Cause string
	// FormerCause is what an earlier release took for the cause. Users may have stored its id.
	FormerCause string
	Severity    Severity
	// Message names no field, since a finding may gather several.
	Message string
	Fix     string
	// AnyField is set if the bug shows whichever field is edited.
	AnyField bool
	// Once is set if it is one finding for the whole run, and so confirmed once, whatever the field.
	Once bool
	// Witnessed is set if the operator was seen to do it, which holds though a recording broke afterwards.
	Witnessed bool
	// Intermittent is set if it strikes now here and now there, and no case is to blame.
	Intermittent bool
	// Signs name what went wrong in words that all checks share. A finding whose signs all belong to another is part of it.
	Signs   []string
	Objects []Evidence
	// Log is the part of the operator's log that shows the bug.
	Log []string
	// Scene are the steps at whose end the bug can be seen, if those are not the experiment's.
	Scene trial.Case
}

// Evidence is one thing that is wrong with one object.
type Evidence struct {
	Ref trial.Ref
	// Path is empty if it is about the whole object.
	Path string
	// Want and Got are nil for absent.
	Want, Got any
}

func suspect(s Suspicion) Verdict { return Verdict{Outcome: Suspect, Effect: true, Suspicion: &s} }

func verdictf(outcome Outcome, format string, args ...any) Verdict {
	return Verdict{Outcome: outcome, Reason: fmt.Sprintf(format, args...)}
}

func signsOf(differences []compare.Difference) (signs []string) {
	for _, d := range differences {
		what := d.Area
		if d.Path == "" {
			what = map[bool]string{true: "left", false: "absent"}[d.Want == nil]
		}
		signs = append(signs, d.Ref.String()+" "+what)
	}
	return signs
}
