package check

import (
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// Severity is how bad a finding is.
type Severity string

// What never happens is an error. What happens late, or may be meant, is a warning.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Violation is one way in which a case broke a promise. It is reported once a confirmation has shown it again.
type Violation struct {
	// Symptom is the same from run to run, whichever case meets it. With the severity it makes the id that users store, so it must never change.
	Symptom  string
	Severity Severity
	// Message names no field, since a finding may gather several.
	Message string
	Fix     string
	Objects []Evidence
	// Log is the part of the operator's log that shows the bug.
	Log []string
	// Attempt lets the waivers look for an excuse. Without one, nothing excuses the violation.
	Attempt *Attempt

	// AnyField is set if the bug shows whichever field is edited.
	AnyField bool
	// Once is set if it is one symptom for the whole run, and so confirmed once, whatever the field or the child.
	Once bool
	// Witnessed is set if the operator was seen to do it, which holds though the trace broke afterwards.
	Witnessed bool
	// Intermittent is set if it strikes now here and now there, so that no one case reproduces it.
	Intermittent bool
	// Keys name what went wrong in words that all checks share. A symptom whose keys all belong to another check's is reported with that one.
	Keys []string
	// Scene are the steps at whose end the bug can be seen, if those are not the case's.
	Scene scenario.Scenario
}

// Evidence is one thing that is wrong with one object.
type Evidence struct {
	Ref scenario.Ref
	// Path is empty if it is about the whole object.
	Path string
	// Want and Got are nil for absent.
	Want, Got any
}

// A Cause is a mechanism behind several symptoms.
type Cause struct {
	// Name is the same from run to run, and makes an id as a symptom does.
	Name         string
	Message, Fix string
}

// An Attempt is what the operator was asked to do, and how it fell short.
type Attempt struct {
	// Steps gave Trace, optional ones included. The one at the index From asked for the work.
	Steps scenario.Scenario
	Trace *trace.Trace
	From  int
	// Resource is the one that was asked for, if that is not the sample.
	Resource scenario.Ref
	// Fresh, if set, is a create of the resource as it should end. The waivers "our bad value" and "half built" need it.
	Fresh *trace.Trace
	// Control, if set, is a run that differs only in the value or the fault under test.
	Control *trace.Trace

	Shortfall Shortfall
	// Differences are what is wrong with the children, and Rejected the writes that failed on the way.
	// With no difference, a failed dial excuses it unless some edit is seen to reach pods despite one. [Late] and [StalePods] must have one.
	Differences []compare.Difference
	Rejected    []trace.Request
}

// Shortfall is the way in which an operator fell short.
type Shortfall int

// The shortfalls.
const (
	// NotDone is work that the operator never does.
	NotDone Shortfall = iota
	// Late is work that it does only after another reconcile is triggered.
	Late
	// StalePods run on with configuration that has changed. Their workload is the one difference.
	StalePods
	// Mishandled is an input that it takes and gets wrong.
	Mishandled
)

// Short returns a copy of the attempt, with how it fell short.
func (a Attempt) Short(shortfall Shortfall, differences ...compare.Difference) *Attempt {
	a.Shortfall, a.Differences = shortfall, differences
	return &a
}

// EvidenceOf shows differences to the user.
func EvidenceOf(differences []compare.Difference) (evidence []Evidence) {
	for _, d := range differences {
		evidence = append(evidence, Evidence{Ref: d.Ref, Path: d.Path, Want: d.Want, Got: d.Got})
	}
	return evidence
}

// KeysOf gives the [Violation.Keys] of differences.
func KeysOf(differences []compare.Difference) (keys []string) {
	for _, d := range differences {
		what := d.Area
		if d.IsLeft() {
			what = "left"
		} else if d.IsAbsent() {
			what = "absent"
		}
		keys = append(keys, d.Ref.String()+" "+what)
	}
	return keys
}

// KeysFilledIn are the keys of fields that the operator sets although the user left them out.
func KeysFilledIn(evidence []Evidence) (keys []string) {
	for _, e := range evidence {
		keys = append(keys, e.Ref.String()+" "+e.Path+" filled in")
	}
	return keys
}

// KeyRolls is the key of a workload whose pods are replaced without cause.
func KeyRolls(workload scenario.Ref) string { return workload.String() + " rolls" }

// KeyCrash is the key of a crash, by its signature.
func KeyCrash(signature string) string { return "crash " + signature }

// KeyWiped is the key of a kind of child that loses what others put on it.
func KeyWiped(kind string) string { return kind + " wiped" }
