package runner

import (
	"cmp"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
)

type fieldKey struct{ kind, name string }

func (r *Runner) coverage(jobs []*job) (coverage []finding.Coverage) {
	judgements := map[fieldKey][]judgement{}
	for _, j := range jobs {
		first, decisive := j.tasks[0], j.deciding().judgement
		decisive.effect = slices.ContainsFunc(j.tasks, func(t *task) bool { return t.effect })
		// Only an edit shows what a field does.
		if c := first.c; c.IsEdit() || decisive.effect && c.Field != "" && first.plan.check.Scope != check.WholeResource {
			for _, name := range slices.Compact([]string{c.Field, c.Root}) {
				key := fieldKey{first.plan.subject.Ref.Kind, name}
				judgements[key] = append(judgements[key], decisive)
			}
		}
	}
	listed, ofOtherShards := map[fieldKey]bool{}, r.leftToOthers()
	for _, s := range r.subjects {
		for _, f := range s.Plan.Fields {
			key := fieldKey{s.Ref.Kind, f.Name}
			if listed[key] {
				continue
			}
			listed[key] = true
			reach, j := reachOf(judgements[key])
			switch {
			case reach == finding.Untried && ofOtherShards[key]:
				j.reason = cmp.Or(f.Untried, finding.OtherShard)
			case reach == finding.Untried:
				j.reason = cmp.Or(f.Untried, r.stopped, "no chosen check edits it")
			case reach == finding.NoEffect || reach == finding.Effect:
				j.reason = cmp.Or(j.reason, f.Partly)
			}
			coverage = append(coverage, finding.Coverage{Kind: key.kind, Field: key.name, Outcome: reach, Reason: r.Mask(j.reason), BlockedOn: r.Mask(j.blockedOn)})
		}
	}
	return coverage
}

// reachOf sums up the judgements of a field. "No effect" is said only if no case was left in doubt.
func reachOf(judgements []judgement) (finding.Reach, judgement) {
	if slices.ContainsFunc(judgements, func(j judgement) bool { return j.isLive && j.isJudged() }) { // that answers what simulated pods left open
		judgements = slices.DeleteFunc(slices.Clone(judgements), func(j judgement) bool { return !j.isLive && !j.isJudged() && !j.lost })
	}
	for _, rule := range []struct {
		reach   finding.Reach
		applies func(judgement) bool
	}{
		{finding.Effect, func(j judgement) bool { return j.outcome == check.Violated }},
		{finding.Inconclusive, func(j judgement) bool { return j.outcome == check.Blocked || j.lost }},
		{finding.Effect, func(j judgement) bool { return j.effect && j.outcome == check.Pass }},
		{finding.Inconclusive, func(j judgement) bool { return j.outcome == check.Inconclusive }},
		{finding.Refused, func(j judgement) bool { return j.outcome == check.Refused }},
		{finding.NoEffect, func(judgement) bool { return true }},
	} {
		if i := slices.IndexFunc(judgements, rule.applies); i >= 0 {
			return rule.reach, judgements[i]
		}
	}
	return finding.Untried, judgement{}
}
