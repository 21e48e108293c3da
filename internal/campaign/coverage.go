package campaign

import (
	"cmp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
)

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
	// BlockedOn is the address for want of which it is inconclusive.
	BlockedOn string
}

// IsMetadata reports whether a field is the resource's own labels or annotations. Any operator passes an edit of those.
func IsMetadata(field string) bool {
	return field == "metadata" || strings.HasPrefix(field, "metadata.")
}

func (c *Campaign) coverage(jobs []*job, stopped string) (coverage []Coverage) {
	type fieldKey struct{ kind, name string }
	verdicts := map[fieldKey][]check.Verdict{}
	for _, j := range jobs {
		verdict, _ := j.outcome()
		// Only an edit shows what a field does.
		if e := j.experiments[0]; e.IsEdit() || verdict.Effect && e.Field != "" && !j.checks[0].Whole {
			for _, name := range slices.Compact([]string{e.Field, e.Root}) {
				key := fieldKey{j.subject.Ref.Kind, name}
				verdicts[key] = append(verdicts[key], verdict)
			}
		}
	}
	listed := map[fieldKey]bool{}
	for _, s := range c.subjects {
		for _, f := range s.Plan.Fields {
			if key := (fieldKey{s.Ref.Kind, f.Name}); !listed[key] {
				listed[key] = true
				reach, verdict := reachOf(verdicts[key])
				switch reach {
				case Untried:
					verdict.Reason = cmp.Or(f.Untried, stopped, "no chosen check edits it")
				case NoEffect, Effect:
					verdict.Reason = cmp.Or(verdict.Reason, f.Partly)
				}
				coverage = append(coverage, Coverage{key.kind, key.name, reach, verdict.Reason, verdict.BlockedOn})
			}
		}
	}
	return coverage
}

// reachOf sums up a field's verdicts. "No effect" is said only if no case was left in doubt.
func reachOf(verdicts []check.Verdict) (Reach, check.Verdict) {
	for _, rule := range []struct {
		reach   Reach
		applies func(check.Verdict) bool
	}{
		{Effect, func(v check.Verdict) bool { return v.Outcome == check.Suspect }},
		{Inconclusive, func(v check.Verdict) bool { return v.Outcome == check.Blocked || v.Lost }},
		{Effect, func(v check.Verdict) bool { return v.Effect && v.Outcome == check.Pass }},
		{Inconclusive, func(v check.Verdict) bool { return v.Outcome == check.Inconclusive }},
		{Refused, func(v check.Verdict) bool { return v.Outcome == check.Refused }},
		{NoEffect, func(check.Verdict) bool { return true }},
	} {
		if i := slices.IndexFunc(verdicts, rule.applies); i >= 0 {
			return rule.reach, verdicts[i]
		}
	}
	return Untried, check.Verdict{}
}
