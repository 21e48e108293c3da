// Package finding is the result of a run. The runner gives a [Result] with flat symptoms. A [Report] sorts those into
// new, known and accepted ones, groups each sort into findings by cause, and decides the exit status.
// Baselines, finding files and the merge of shards are here too. Package report has the views.
package finding

import "time"

// A Result is what a run found. Secret values are masked in all of its texts, and not in a symptom's Case.
type Result struct {
	Symptoms []Symptom
	Waived   []Waived
	Flaky    []Flaky
	Coverage []Coverage
	Code     []CodeFile
	Skipped  []Skipped
	Blocked  []Blocked
	Notes    []string
	// Cases counts those that were run. All three are sums of the Tallies, which go by the name of a check.
	Cases, Refused, Inconclusive int
	Tallies                      map[string]Tally
	// Results has each case, once for each check that judged it.
	Results []CaseResult
	// Lost is the trouble of our own that left a case or a confirmation without a verdict.
	Lost string
	// Misconfigured is what went wrong with a service, an observer, a rule or a scenario of the user's.
	Misconfigured string
	// Stopped says why not every case was run.
	Stopped     string
	Interrupted bool
	// Selected is set if --since has left cases out.
	Selected bool
	Spent
}

// LostAdvice is the way forward after a trace was lost.
const LostAdvice = "run it again, with fewer --workers if the machine is short of memory"

// Spent is where the test clusters' time went, summed over all of them.
type Spent struct {
	// Busy is from each step to the last write that changed anything, also in a confirmation.
	Busy time.Duration
	// Settling is the wait for more while screening, and Confirming the whole of each confirmation.
	Settling, Confirming time.Duration
	// OperatorCPU is the processor time of the operator's own processes.
	OperatorCPU time.Duration `json:",omitempty"`
}

// Waived is a violation that a waiver excused, or an input that had no effect because it was not taken.
type Waived struct {
	Waiver string `json:"waiver"`
	Check  string `json:"check"`
	Kind   string `json:"kind"`
	Field  string `json:"field,omitempty"`
	// Message is what would have been reported, if anything.
	Message  string `json:"message,omitempty"`
	Evidence string `json:"evidence"`
}

// Flaky is a violation that did not reproduce.
type Flaky struct {
	Check   string `json:"check"`
	Kind    string `json:"kind"`
	Field   string `json:"field"`
	Message string `json:"message"`
	// Reason is set if its confirmation could not tell.
	Reason string `json:"reason,omitempty"`
}

// Skipped is a check that does not apply to a kind.
type Skipped struct{ Check, Kind, Reason string }

// Blocked is a sample whose operator tries to reach its application.
type Blocked struct {
	Kind      string   `json:"kind"`
	Name      string   `json:"name"`
	Addresses []string `json:"addresses"`
}

// A CaseID is a digest of a case's steps and its question. Baselines store it.
type CaseID string

// A CaseResult is what one check made of one case. Shards store it.
type CaseResult struct {
	ID     CaseID `json:"id"`
	Check  string `json:"check"`
	Kind   string `json:"kind"`
	Field  string `json:"field,omitempty"`
	Passed bool   `json:"passed,omitempty"`
	// Verdict is passed, failed, refused, blocked or inconclusive. It is empty for steps that only a review looked at.
	Verdict string `json:"verdict,omitempty"`
	// Reason says why it did not pass, or what was waived.
	Reason string `json:"reason,omitempty"`
	// Symptom is the id of the one that it shows.
	Symptom string `json:"symptom,omitempty"`
	// Steps are in words.
	Steps []string `json:"steps,omitempty"`
}
