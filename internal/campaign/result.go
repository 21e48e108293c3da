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
	// Cases counts those that were run, and Judged those of each check that were neither refused nor inconclusive.
	Cases, Refused, Inconclusive int
	Judged                       map[string]int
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
}

// Flaky is a suspicion that did not reproduce.
type Flaky struct{ Check, Kind, Field, Message string }

// Skipped is a check that does not apply to a kind.
type Skipped struct{ Check, Kind, Reason string }

// Blocked is a sample whose operator tries to reach its application.
type Blocked struct {
	Sample    trial.Ref
	Addresses []string
}

// Reach is how far the cases of a field got.
type Reach string

// From the least telling to the most.
const (
	Untried      Reach = "untried"
	Refused      Reach = "refused"
	Inconclusive Reach = "inconclusive"
	NoEffect     Reach = "none"
	Effect       Reach = "effect"
)

// Coverage is what became of one field.
type Coverage struct {
	Kind, Field string
	Reach       Reach
	Reason      string
}

// AllMoot is the reason of a check that had cases, and could ask nothing with them.
const AllMoot = "none of its cases had anything to look at"

// askedNothing are the checks whose experiments all turned out to be moot.
func askedNothing(jobs []*job) (skipped []Skipped) {
	asked := map[string]bool{}
	for _, j := range jobs {
		for chk, verdict := range j.verdicts {
			asked[chk.Name] = asked[chk.Name] || verdict.Outcome != check.Moot
		}
	}
	for _, j := range jobs {
		for _, chk := range j.checks {
			if s := (Skipped{Check: chk.Name, Kind: j.subject.Ref.Kind, Reason: AllMoot}); !asked[chk.Name] && !slices.Contains(skipped, s) {
				skipped = append(skipped, s)
			}
		}
	}
	return skipped
}

func (c *Campaign) sumUp(jobs []*job, stopped string) *Result {
	result := &c.result
	result.Stopped, result.Spent, result.Judged = stopped, c.store.spent, map[string]int{}
	for _, p := range c.plans {
		if p.notApplicable != "" {
			result.Skipped = append(result.Skipped, Skipped{Check: p.check.Name, Kind: p.subject.Ref.Kind, Reason: p.notApplicable})
		}
	}
	type fieldKey struct{ kind, name string }
	verdicts := map[fieldKey][]check.Verdict{}
	for _, j := range jobs {
		if len(j.verdicts) < len(j.checks) {
			continue
		}
		var merged check.Verdict
		for _, chk := range j.checks {
			verdict := j.verdicts[chk]
			if isJudged(verdict) {
				result.Judged[chk.Name]++
			}
			effect := merged.Effect || verdict.Effect
			if verdict.Outcome > merged.Outcome {
				merged = verdict
			}
			merged.Effect = effect
		}
		if merged.Outcome == check.Moot {
			continue
		}
		result.Cases++
		if merged.Outcome == check.Refused {
			result.Refused++
		} else if !isJudged(merged) {
			result.Inconclusive++
		}
		// Only an edit shows what a field does.
		if e := j.experiments[0]; e.IsEdit() || merged.Effect && e.Field != "" && !j.checks[0].Whole {
			for _, name := range slices.Compact([]string{e.Field, e.Root}) {
				key := fieldKey{j.subject.Ref.Kind, name}
				verdicts[key] = append(verdicts[key], merged)
			}
		}
	}

	if stopped == "" {
		result.Skipped = append(result.Skipped, askedNothing(jobs)...)
	}

	listed := map[fieldKey]bool{}
	for _, s := range c.subjects {
		for _, f := range s.Plan.Fields {
			if key := (fieldKey{s.Ref.Kind, f.Name}); !listed[key] {
				listed[key] = true
				reach, reason := reachOf(verdicts[key])
				switch reach {
				case Untried:
					reason = cmp.Or(f.Untried, stopped, "no chosen check edits it")
				case NoEffect, Effect:
					reason = cmp.Or(reason, f.Partly)
				}
				result.Coverage = append(result.Coverage, Coverage{Kind: key.kind, Field: key.name, Reach: reach, Reason: c.Mask(reason)})
			}
		}
	}
	if lent := c.store.loans(); len(lent) > 0 {
		result.Notes = append(result.Notes, "The operator's role lacks rules for "+strings.Join(lent, ", ")+". The checks other than rbac ran as if it had them.")
	}
	// One crash point may miss what another shows every time.
	result.Flaky = slices.DeleteFunc(result.Flaky, func(flaky Flaky) bool {
		return flaky.Field == "" && slices.ContainsFunc(slices.Collect(maps.Values(c.findings)), func(f *Finding) bool { return f.Message == flaky.Message })
	})
	result.Findings = Folded(slices.Collect(maps.Values(c.findings)), func(f **Finding) Symptom {
		return Symptom{ID: (*f).ID, Check: (*f).Check, Severity: (*f).Severity, Signs: (*f).Signs, AlsoBreaks: &(*f).AlsoBreaks}
	})
	slices.SortFunc(result.Findings, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Check, b.Check), slices.Compare(a.Fields, b.Fields), cmp.Compare(a.ID, b.ID))
	})
	return result
}

func isJudged(verdict check.Verdict) bool {
	return verdict.Outcome == check.Pass || verdict.Outcome == check.Suspect
}

// reachOf sums up a field's verdicts. "No effect" is said only if no case was left in doubt.
func reachOf(verdicts []check.Verdict) (Reach, string) {
	for _, rule := range []struct {
		reach   Reach
		applies func(check.Verdict) bool
	}{
		{Effect, func(v check.Verdict) bool { return v.Outcome == check.Suspect }},
		{Inconclusive, func(v check.Verdict) bool { return v.Outcome == check.Blocked }},
		{Effect, func(v check.Verdict) bool { return v.Effect && v.Outcome == check.Pass }},
		{Inconclusive, func(v check.Verdict) bool { return v.Outcome == check.Inconclusive }},
		{Refused, func(v check.Verdict) bool { return v.Outcome == check.Refused }},
		{NoEffect, func(check.Verdict) bool { return true }},
	} {
		if i := slices.IndexFunc(verdicts, rule.applies); i >= 0 {
			return rule.reach, verdicts[i].Reason
		}
	}
	return Untried, ""
}
