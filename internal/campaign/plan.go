package campaign

import (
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
	// patient is set if only patient recordings showed that the check applies.
	patient bool
	// reviewedClean is set if the check's review found nothing at all. One that finds something may pass over more.
	reviewedClean bool
}

func (c *Campaign) blankPlans() (plans []*plan) {
	for _, s := range c.subjects {
		for _, chk := range c.options.Checks {
			plans = append(plans, &plan{subject: s, check: chk})
		}
	}
	return plans
}

func (p *plan) fill(lab check.Lab) {
	switch end := p.subject.Baseline.Last().End; {
	case end == trial.Restless && !p.check.OfRestless:
		p.notApplicable = "the operator never comes to rest"
	case end == trial.Crashed && p.check.Whole:
		p.notApplicable = "the sample crashes the operator"
	default:
		p.experiments, p.notApplicable = p.check.Experiments(lab)
	}
}

// plan returns once the plans that need no recording are on the agenda, where
// several checks can share a job. Each of the others joins when it is ready.
func (c *Campaign) plan(ctx context.Context, a *agenda) {
	c.plans = c.blankPlans()
	probes := make([]bool, len(c.plans))
	var sorted sync.WaitGroup
	begun := make(chan struct{})
	a.planning = len(c.plans)
	for i, p := range c.plans {
		sorted.Add(1)
		go func() {
			defer a.change(func() { a.planning-- })
			lab := c.lab(ctx, p.subject)
			record := lab.Quick
			probe := sync.OnceFunc(func() {
				probes[i] = true
				sorted.Done()
				<-begun
			})
			lab.Quick = func(all ...trial.Case) []*trial.Recording {
				probe()
				return record(all...)
			}
			if p.fill(lab); probes[i] {
				if p.notApplicable != "" { // a step that ended too soon may have hidden what it looked for
					lab.Quick, p.patient = c.patientLab(ctx, p.subject).Patient, true
					p.fill(lab)
				}
				c.schedule(a, p)
			} else {
				sorted.Done()
			}
		}()
	}
	sorted.Wait()
	var ready []*plan
	for i, p := range c.plans {
		if !probes[i] {
			ready = append(ready, p)
		}
	}
	c.schedule(a, ready...)
	close(begun)
}

func (c *Campaign) schedule(a *agenda, plans ...*plan) {
	jobs := slices.DeleteFunc(jobsOf(plans), func(j *job) bool { return !c.options.Shard.owns(j) })
	for _, j := range jobs {
		c.store.expect(j.subject, j.experiments[0].Steps)
	}
	a.add(jobs)
}

// review is not shared out, since a shard can follow up only what it saw.
func (c *Campaign) review(ctx context.Context) []*job {
	plans := c.blankPlans()
	var reviewing sync.WaitGroup
	for _, p := range plans {
		if p.check.Review != nil {
			reviewing.Go(func() { p.experiments = p.check.Review(c.lab(ctx, p.subject), c.store.seen(p.subject.Ref)) })
		}
	}
	for _, s := range c.subjects {
		reviewing.Go(func() { c.noteReviewed(s) })
	}
	reviewing.Wait()
	for i, p := range plans {
		c.plans[i].reviewedClean = p.check.Review != nil && len(p.experiments) == 0
	}
	jobs := jobsOf(plans)
	for _, j := range jobs {
		j.id = reviewedID(j.subject, j.experiments[0].Steps)
	}
	return jobs
}

// jobsOf makes one job of the experiments that several checks have in common.
func jobsOf(plans []*plan) (jobs []*job) {
	byCase := map[caseKey]*job{}
	for _, p := range plans {
		for i, e := range p.experiments {
			key := keyOf([]any{p.subject.Ref, e.Field, e.Steps, e.Aspect, e.About, e.Probe})
			j := byCase[key]
			if j == nil {
				j = &job{id: idOfCase(p.subject, e), subject: p.subject, patient: p.patient, place: float64(i) / float64(len(p.experiments)), verdicts: map[*check.Check]check.Verdict{}}
				byCase[key], jobs = j, append(jobs, j)
			}
			if !slices.Contains(j.checks, p.check) {
				j.checks, j.experiments = append(j.checks, p.check), append(j.experiments, e)
			}
		}
	}
	return jobs
}
