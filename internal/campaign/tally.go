package campaign

import (
	"cmp"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
)

// A Tally is how much one check tested.
type Tally struct {
	// Cases, of which some are Refused or Inconclusive, are those that count under this check.
	// One that several checks share counts under the first whose verdict decides its outcome.
	Cases, Refused, Inconclusive int
	// Judged also has the shared ones. OfMetadata are those of them that edit the resource's own labels or annotations.
	Judged, OfMetadata int
	// Reason says why it judged no other.
	Reason string
}

// NothingToTry is the reason of a check that had no case.
const NothingToTry = "the fields under test give it nothing to try"

// outcome is the highest of a job's verdicts, and the check that gave it.
func (j *job) outcome() (verdict check.Verdict, of *check.Check) {
	of = slices.MaxFunc(j.checks, func(a, b *check.Check) int { return cmp.Compare(j.verdicts[a].Outcome, j.verdicts[b].Outcome) })
	verdict = j.verdicts[of]
	verdict.Effect = slices.ContainsFunc(j.checks, func(chk *check.Check) bool { return j.verdicts[chk].Effect })
	return verdict, of
}

func isJudged(verdict check.Verdict) bool {
	return verdict.Outcome == check.Pass || verdict.Outcome == check.Suspect
}

func (c *Campaign) tally(jobs []*job, stopped string) map[string]Tally {
	tallies := map[string]Tally{}
	for _, chk := range c.options.Checks {
		var t Tally
		var reasons []string
		for _, j := range jobs {
			if verdict := j.verdicts[chk]; isJudged(verdict) {
				if t.Judged++; j.experiments[0].IsEdit() && IsMetadata(j.experiments[0].Field) {
					t.OfMetadata++
				}
			} else if verdict.Reason != "" {
				reasons = append(reasons, verdict.Reason)
			}
			if verdict, of := j.outcome(); of == chk {
				if t.Cases++; verdict.Outcome == check.Refused {
					t.Refused++
				} else if !isJudged(verdict) {
					t.Inconclusive++
				}
			}
		}
		if t.Judged == t.OfMetadata {
			t.Reason = cmp.Or(Commonest(reasons), c.whyNoCase(chk, stopped))
		}
		tallies[chk.Name] = t
	}
	return tallies
}

func (c *Campaign) whyNoCase(chk *check.Check, stopped string) string {
	planned := slices.ContainsFunc(c.plans, func(p *plan) bool { return p.check == chk && len(p.experiments) > 0 })
	switch {
	case planned && stopped != "":
		return stopped
	case planned && c.options.Shard.Count > 1:
		return Elsewhere
	}
	return NothingToTry
}

// Commonest returns the text that stands most often, or "" if there is none.
func Commonest(texts []string) (commonest string) {
	times := map[string]int{}
	for _, text := range slices.Sorted(slices.Values(texts)) {
		if times[text]++; times[text] > times[commonest] {
			commonest = text
		}
	}
	return commonest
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
