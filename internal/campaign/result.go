package campaign

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
)

// A Result is what a run found. Secret values are masked in all of its texts, and not in a finding's Experiment.
type Result struct {
	Findings []*Finding
	Flaky    []Flaky
	Coverage []Coverage
	Skipped  []Skipped
	Blocked  []Blocked
	Notes    []string
	// Cases counts those that were run. All three are sums of the Tallies, which go by the name of a check.
	Cases, Refused, Inconclusive int
	Tallies                      map[string]Tally
	Results                      []CaseResult
	// Lost is the trouble of our own that left a case or a confirmation without a verdict.
	Lost string
	// Stopped says why not every case was run.
	Stopped     string
	Interrupted bool
	Spent
}

// Spent is where the worlds' time went, summed over all of them.
type Spent struct {
	// Busy is from each step to the last write that changed anything, also in a confirmation.
	Busy time.Duration
	// Settling is the wait for more in quick cases, and Confirming the whole of patient ones.
	Settling, Confirming time.Duration
}

// A Finding is one confirmed cause.
type Finding struct {
	ID           string
	FormerIDs    []string
	Check        string
	Severity     check.Severity
	Message, Fix string
	Sample       trial.Ref
	Fields       []string
	Objects      []check.Evidence
	Log          []string
	// AlsoBreaks are the other checks that the same cause trips.
	AlsoBreaks []string
	Signs      []string
	// Lent are the permissions that the operator had beyond its role.
	Lent []string
	// Experiment is the smallest that shows it, and Steps tells that in words.
	Experiment check.Experiment
	Steps      []string
	Timeline   []TimedStep
	// Cases has one that shows it for each of the Fields, or for [NoField].
	Cases map[string]CaseID
	// Options have the seed and the pace with which it was confirmed.
	Options Options
	// Intermittent is set if the steps do not bring it about each time.
	Intermittent bool

	cause string
	// hasEffect is set if it counts as an effect of its fields.
	hasEffect bool
}

// NoField stands for the field of a finding that has none.
const NoField = "(no field)"

func (f *Finding) symptom() Symptom {
	return Symptom{ID: f.ID, Check: f.Check, Severity: f.Severity, Signs: f.Signs, AlsoBreaks: &f.AlsoBreaks}
}

// Flaky is a suspicion that did not reproduce. It has a Reason if its confirmation could not tell.
type Flaky struct{ Check, Kind, Field, Message, Reason string }

// Skipped is a check that does not apply to a kind.
type Skipped struct{ Check, Kind, Reason string }

// Blocked is a sample whose operator tries to reach its application.
type Blocked struct {
	Sample    trial.Ref
	Addresses []string
}

// LostAdvice is the way forward after a recording was lost.
const LostAdvice = "run it again, with fewer --workers if the machine is short of memory"

func (c *Campaign) sumUp(jobs []*job, stopped string) *Result {
	result := &c.result
	result.Stopped, result.Spent, result.Flaky = stopped, c.store.spent, c.flaky()
	if lost := c.lost.Load(); lost != nil {
		result.Lost = *lost
	}
	for _, p := range c.plans {
		if p.notApplicable != "" {
			result.Skipped = append(result.Skipped, Skipped{Check: p.check.Name, Kind: p.subject.Ref.Kind, Reason: p.notApplicable})
		}
	}
	if stopped == "" {
		result.Skipped = append(result.Skipped, askedNothing(jobs)...)
	}
	decided := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return !j.isDecided() || j.isVacuous() })
	result.Tallies, result.Coverage, result.Results = c.tally(decided, stopped), c.coverage(decided, stopped), c.caseResults(decided)
	for _, t := range result.Tallies {
		result.Cases, result.Refused, result.Inconclusive = result.Cases+t.Cases, result.Refused+t.Refused, result.Inconclusive+t.Inconclusive
	}
	if lent := c.store.loans(); len(lent) > 0 {
		result.Notes = append(result.Notes, "The operator's role lacks rules for "+strings.Join(lent, ", ")+". The checks other than rbac ran as if it had them.")
	}
	result.Findings = Folded(slices.Collect(maps.Values(c.findings)), func(f **Finding) Symptom { return (*f).symptom() })
	slices.SortFunc(result.Findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Check, b.Check), slices.Compare(a.Fields, b.Fields), cmp.Compare(a.ID, b.ID))
	})
	return result
}
