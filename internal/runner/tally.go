package runner

import (
	"cmp"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
)

// deciding is the first of a job's tasks with the highest outcome.
func (j *job) deciding() *task {
	return slices.MaxFunc(j.tasks, func(a, b *task) int { return cmp.Compare(a.outcome, b.outcome) })
}

func (r *Runner) tallies(jobs []*job) map[string]finding.Tally {
	tallies, reasons := map[string]finding.Tally{}, map[string][]string{}
	for _, j := range jobs {
		for _, t := range j.tasks {
			name := t.plan.check.Name
			tally := tallies[name]
			if t.isJudged() {
				if tally.Judged++; t.c.IsEdit() && finding.IsMetadata(t.c.Field) {
					tally.OfMetadata++
				}
			} else if t.reason != "" {
				reasons[name] = append(reasons[name], t.reason)
			}
			if t == j.deciding() {
				if tally.Cases++; t.outcome == check.Refused {
					tally.Refused++
				} else if !t.isJudged() {
					tally.Inconclusive++
				}
			}
			tallies[name] = tally
		}
	}
	for _, chk := range r.options.Checks {
		tally := tallies[chk.Name]
		if tally.Judged == tally.OfMetadata {
			tally.Reason = r.Mask(cmp.Or(finding.Commonest(reasons[chk.Name]), r.whyNoCase(chk)))
		}
		tallies[chk.Name] = tally
	}
	return tallies
}

func (r *Runner) whyNoCase(chk *check.Check) string {
	planned := slices.ContainsFunc(r.plans, func(p *checkPlan) bool { return p.check == chk && len(p.cases) > 0 })
	switch {
	case planned && r.stopped != "":
		return r.stopped
	case planned && r.options.Shard.Count > 1:
		return finding.OtherShard
	}
	return finding.NothingToTry
}
