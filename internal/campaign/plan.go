package campaign

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
)

// A plan is what one check wants of one subject.
type plan struct {
	subject       *subject
	check         *check.Check
	experiments   []check.Experiment
	notApplicable string
}

func (c *Campaign) plan(ctx context.Context) []*job {
	jobs := c.jobsOf(func(p *plan) {
		switch end := p.subject.Baseline.Last().End; {
		case end == trial.Restless && !p.check.OfRestless:
			p.notApplicable = "the operator never comes to rest"
		case end == trial.Crashed && p.check.Whole:
			p.notApplicable = "the sample crashes the operator"
		default:
			p.experiments, p.notApplicable = p.check.Plan(c.lab(ctx, p.subject))
		}
	})
	jobs = c.options.Shard.share(jobs)
	for _, j := range jobs {
		c.store.expect(j.subject, j.experiments[0].Steps)
	}
	return jobs
}

// review is not shared out, since a shard can follow up only what it saw.
func (c *Campaign) review(ctx context.Context) []*job {
	return c.jobsOf(func(p *plan) {
		if p.check.Review != nil {
			p.experiments = p.check.Review(c.lab(ctx, p.subject), c.store.seen(p.subject.Ref))
		}
	})
}

// jobsOf interleaves the plans of all checks and subjects, so that a budget is spread over them.
func (c *Campaign) jobsOf(fill func(*plan)) (jobs []*job) {
	var plans []*plan
	var planning sync.WaitGroup
	for _, s := range c.subjects {
		for _, chk := range c.options.Checks {
			p := &plan{subject: s, check: chk}
			plans = append(plans, p)
			planning.Go(func() { fill(p) })
		}
	}
	planning.Wait()

	byCase := map[caseKey]*job{}
	for _, p := range plans {
		if p.notApplicable != "" {
			c.result.Skipped = append(c.result.Skipped, Skipped{Check: p.check.Name, Kind: p.subject.Ref.Kind, Reason: p.notApplicable})
		}
		for i, e := range p.experiments {
			key := keyOf([]any{p.subject.Ref, e.Steps, e.Aspect, e.About, e.Probe})
			j := byCase[key]
			if j == nil {
				j = &job{subject: p.subject, place: float64(i) / float64(len(p.experiments)), verdicts: map[*check.Check]check.Verdict{}}
				byCase[key], jobs = j, append(jobs, j)
			}
			if !slices.Contains(j.checks, p.check) {
				j.checks, j.experiments = append(j.checks, p.check), append(j.experiments, e)
			}
		}
	}
	slices.SortStableFunc(jobs, func(a, b *job) int { return cmp.Compare(a.place, b.place) })
	return jobs
}
