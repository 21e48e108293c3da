package runner

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// A checkPlan is what one check wants of one subject.
type checkPlan struct {
	subject       *subject
	check         *check.Check
	cases         []check.Case
	notApplicable string
	// confirmsPasses is set if only long waits showed that the check applies.
	confirmsPasses bool
	isReview       bool
	notes          []string

	// tasks are those of the cases that fall to this shard.
	tasks                []*task
	toRecheck, toConfirm line
}

// idOf is the id of a violation's symptom, or of its cause, by the name given.
func (p *checkPlan) idOf(v *check.Violation, name string) string {
	kind := p.subject.Ref.GroupKind().String()
	if v.AnyField || v.Once { // the samples are applied together, so each of them meets it
		kind = ""
	}
	return finding.ID(p.check.Name, kind, v.Severity, name)
}

// fill does not call a check inapplicable for what a broken trace lacks.
func (p *checkPlan) fill(s *session, env check.Env) {
	switch end := p.subject.Baseline.Last().End; {
	case p.check.Plan == nil:
		p.notApplicable = "it needs --pods live"
	case end == trace.Unsettled && !p.check.JudgesUnsettled:
		p.notApplicable = "the operator never converges"
	case end == trace.Crashed && p.check.Scope == check.WholeResource:
		p.notApplicable = "the sample crashes the operator"
	default:
		if p.cases, p.notApplicable = p.check.Plan(env); p.notApplicable != "" && s.broken != nil {
			p.notApplicable = "its cases could not be planned: " + s.broken.Broken
		}
	}
}

// plan returns once the plans that need no trace are in the queue, where several checks
// can share a case. Each of the others joins when it is ready, and so do the cases of the variants.
func (r *Runner) plan(ctx context.Context, q *queue) {
	for _, s := range r.subjects {
		for _, chk := range r.options.Checks {
			if chk.Plan != nil || !r.options.Live {
				r.plans = append(r.plans, &checkPlan{subject: s, check: chk})
			}
		}
	}
	explores := make([]bool, len(r.plans))
	var sorted, scheduled sync.WaitGroup
	begun := make(chan struct{})
	q.planning = len(r.plans) + len(r.subjects)
	for i, p := range r.plans {
		sorted.Add(1)
		scheduled.Go(func() {
			defer q.change(func() { q.planning-- })
			r.fill(ctx, p, sync.OnceFunc(func() {
				explores[i] = true
				sorted.Done()
				<-begun
			}))
			if explores[i] {
				r.schedule(q, whole(p)...)
			} else {
				sorted.Done()
			}
		})
	}
	sorted.Wait()
	var ready []*checkPlan
	for i, p := range r.plans {
		if !explores[i] {
			ready = append(ready, p)
		}
	}
	r.schedule(q, whole(ready...)...)
	awaitLead := q.giveLead()
	go func() {
		awaitLead()
		close(begun)
	}()
	for _, of := range r.subjects {
		go func() {
			defer q.change(func() { q.planning-- })
			<-begun
			r.searchVariants(ctx, of)
			additions := r.planLater(ctx, of, slices.DeleteFunc(slices.Clone(r.plans), func(p *checkPlan) bool { return p.subject != of }))
			scheduled.Wait() // their cases join the groups of the sample's, and must do so after those
			for _, a := range additions {
				if a.plan.cases = append(a.plan.cases, a.cases...); len(a.cases) > 0 {
					a.plan.notApplicable = ""
				}
			}
			r.schedule(q, additions...)
		}()
	}
}

// fill calls beforeTrace before the check gets any trace.
func (r *Runner) fill(ctx context.Context, p *checkPlan, beforeTrace func()) {
	var explored atomic.Bool
	s := r.session(p.subject, screening, "")
	env := s.env(ctx, nil)
	for _, tracer := range []*check.Tracer{&env.RunAll, &env.ExploreAll, &env.Survey} {
		inner := *tracer
		*tracer = func(all ...scenario.Scenario) []*trace.Trace {
			beforeTrace()
			explored.Store(true)
			return inner(all...)
		}
	}
	if p.fill(s, env); explored.Load() && p.notApplicable != "" { // a step that ended too soon may have hidden what it looked for
		s, p.confirmsPasses = r.session(p.subject, confirmation, p.check.Name+" plan"), true
		env = s.env(ctx, nil)
		env.ExploreAll, env.Survey = env.RunAll, env.RunAll
		p.fill(s, env)
	}
}

// review is not shared out among shards, since each can follow up only what it saw.
func (r *Runner) review(ctx context.Context, q *queue) {
	if !slices.ContainsFunc(r.options.Checks, func(chk *check.Check) bool { return chk.Review != nil }) {
		return
	}
	histories, subjects := map[*subject]check.History{}, slices.Clone(r.subjects)
	for _, s := range r.subjects {
		if s.hasRunLive() {
			subjects = append(subjects, s.live)
		}
	}
	for _, s := range subjects {
		histories[s] = r.source.history(s)
	}
	var reviewing sync.WaitGroup
	for _, s := range subjects {
		reviewing.Go(func() { s.noteReviewed(histories[s]) })
		for _, chk := range r.options.Checks {
			if chk.Review != nil && (s.IsLive && chk.PlanLive != nil || !s.IsLive && chk.Plan != nil) {
				p := &checkPlan{subject: s, check: chk, isReview: true}
				r.reviews = append(r.reviews, p)
				reviewing.Go(func() { p.cases, p.notes = chk.Review(r.session(s, screening, "").env(ctx, nil), histories[s]) })
			}
		}
	}
	reviewing.Wait()
	r.schedule(q, whole(r.reviews...)...)
}

// A job is one case, and the tasks of the checks that judge it.
type job struct {
	id    finding.CaseID
	tasks []*task
	// place is how far down its first check's plan it stands, from 0 to 1.
	place float64
	// isLikeliest is set if a changed line names its field.
	isLikeliest bool
}

// A plan with fewer cases than shortPlan is done early. Its cases are the slow ones, with long waits in each
// pass, and a run that began one of them last would end with idle cores.
const shortPlan = 40

// An addition is cases of a plan that are scheduled together.
type addition struct {
	plan  *checkPlan
	cases []check.Case
}

func whole(plans ...*checkPlan) (additions []addition) {
	for _, p := range plans {
		additions = append(additions, addition{p, p.cases})
	}
	return additions
}

// placeOf puts the cases of a plan with long waits earlier still, and the edits of a variant after those of the sample.
func (a addition) placeOf(i int) float64 {
	place := float64(i) / float64(max(len(a.cases), shortPlan))
	switch {
	case slices.ContainsFunc(a.cases[0].Steps, func(step scenario.Step) bool { return step.Long }):
		return place / 4
	case a.cases[i].Start != nil && a.cases[i].IsEdit():
		return 1 + place
	}
	return place
}

// schedule makes one job of the cases that several checks have in common.
func (r *Runner) schedule(q *queue, additions ...addition) {
	var jobs []*job
	byCase := map[digest]*job{}
	for _, a := range additions {
		p := a.plan
		for i, c := range a.cases {
			c.Live, c.Steps = c.Live || p.subject.IsLive, c.Steps.WithLive(false)
			key := digestOf(p.subject.Ref, p.subject.IsLive, c.Field, c.Steps, c.Aspect, c.About, c.Probe, c.Scenario)
			j := byCase[key]
			if j == nil {
				j = &job{id: p.subject.caseID(c), place: a.placeOf(i)}
				if j.isLikeliest = r.options.Since != nil && r.options.Since.Names(c.Field); j.isLikeliest {
					j.place -= 2
				}
				if p.isReview {
					j.id = p.subject.reviewedID(c.Steps)
				}
				byCase[key], jobs = j, append(jobs, j)
			}
			if !slices.ContainsFunc(j.tasks, func(t *task) bool { return t.plan == p }) {
				j.tasks = append(j.tasks, &task{plan: p, c: c, job: j})
			}
		}
	}
	jobs = slices.DeleteFunc(jobs, func(j *job) bool {
		return !j.tasks[0].plan.isReview && (!r.owns(j.tasks[0].plan, j.tasks[0].c) || r.isUnaffected(j))
	})
	for _, j := range jobs {
		if first := j.tasks[0]; first.c.Seen == nil {
			r.source.announce(first.plan.subject, first.plan.subject.concrete(first.c.Steps.Required().WithoutExpectations(), first.plan.subject.Trigger))
		}
	}
	slices.SortStableFunc(jobs, byPlace)
	for _, j := range jobs {
		for _, t := range j.tasks {
			t.plan.tasks, t.toRecheck, t.toConfirm = append(t.plan.tasks, t), t.plan.toRecheck.newTicket(), t.plan.toConfirm.newTicket()
		}
	}
	q.add(jobs)
}

func byPlace(a, b *job) int { return cmp.Compare(a.place, b.place) }

func (j *job) isDecided() bool {
	return !slices.ContainsFunc(j.tasks, func(t *task) bool { return !t.decided })
}

func (j *job) isVacuous() bool {
	return j.isDecided() && !slices.ContainsFunc(j.tasks, func(t *task) bool { return t.outcome != check.Vacuous })
}

// tasks returns all of them, in an order that does not depend on which plan was ready first.
func (r *Runner) tasks() (tasks []*task) {
	for _, p := range slices.Concat(r.plans, r.reviews) {
		tasks = append(tasks, p.tasks...)
	}
	return tasks
}
