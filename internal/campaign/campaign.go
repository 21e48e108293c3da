// Package campaign drives a run: it learns the operator's pace, has the checks
// plan and judge their experiments, confirms what they suspect, and groups it by cause.
package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/trial"
)

// Options shape a run.
type Options struct {
	Checks []*check.Check
	Cases  cases.Options
	// Quiet, if set, replaces the learned wait of every step.
	Quiet time.Duration
	// Budget, if set, is how long after the start of Run cases may begin. Suspicions are still confirmed.
	Budget time.Duration
	Shard  Shard
	// Lent are permissions that the operator gets beyond its role from the start.
	Lent []string
}

// Worlds is where cases run.
type Worlds interface {
	Record(context.Context, trial.Order) *trial.Recording
	// Size is how many cases can run side by side. It may grow.
	Size() int
}

// An Observer hears of a run while it goes on, from any goroutine.
type Observer interface {
	Stage(text string)
	Progress(done, total int)
	Found(*Finding)
}

// A Campaign tests the samples of one project.
type Campaign struct {
	options  Options
	subjects []*subject
	observer Observer
	store    *store
	plans    []*plan
	began    time.Time

	mu       sync.Mutex
	result   Result
	pending  map[string]*confirmation
	findings map[string]*Finding
}

// New makes the cases. It needs no world yet, so bad options cost no time.
func New(p *project.Project, options Options) (*Campaign, error) {
	c := &Campaign{options: options, store: newStore(), pending: map[string]*confirmation{}, findings: map[string]*Finding{}}
	c.store.secrets = secretsOf(p)
	c.store.lent = options.Lent
	c.store.lends = slices.ContainsFunc(options.Checks, func(chk *check.Check) bool { return chk.Lends })
	var unfocused error
	for _, sample := range p.Samples {
		s, err := newSubject(sample, options.Cases)
		if err != nil { // a focus need only fit one of the samples
			unfocused = cmp.Or(unfocused, fmt.Errorf("%s: %w", sample.Ref, err))
			continue
		}
		s.HasPrevious, s.First, s.Unrestricted = p.Previous != nil, len(c.subjects) == 0, p.Current.Unrestricted
		c.store.secrets.spareFields(s)
		c.subjects = append(c.subjects, s)
	}
	if len(c.subjects) == 0 {
		return nil, unfocused
	}
	return c, nil
}

// OnRecording has hear called with every recording, from any goroutine. It is not masked.
func (c *Campaign) OnRecording(hear func(trial.Order, *trial.Recording)) { c.store.recorded = hear }

// A job is one case, and the checks that judge it.
type job struct {
	subject     *subject
	checks      []*check.Check
	experiments []check.Experiment
	// place is how far down its check's plan it stands, from 0 to 1.
	place    float64
	verdicts map[*check.Check]check.Verdict
}

// Run returns what was found so far if ctx ends. An error means that nothing could be tested.
func (c *Campaign) Run(ctx context.Context, worlds Worlds, observer Observer) (*Result, error) {
	c.observer, c.store.worlds, c.began = maskedObserver{observer, c.store.secrets}, worlds, time.Now()
	observer.Stage("learning the operator's pace")
	if err := c.calibrate(ctx); err != nil && ctx.Err() == nil {
		return nil, err
	}
	a := newAgenda()
	if ctx.Err() == nil {
		observer.Stage("running the cases")
		c.plan(ctx, a)
	}
	c.work(ctx, a, func() bool { return c.stopped(ctx) == "" })
	stopped := c.stopped(ctx)
	if a.waiting = nil; ctx.Err() == nil {
		// What a review follows up has been seen already, so no budget stops it.
		a.add(c.review(ctx))
		c.work(ctx, a, func() bool { return ctx.Err() == nil })
	}
	if ctx.Err() != nil {
		stopped = c.stopped(ctx)
	} else if a.done == len(a.all) {
		stopped = ""
	}
	c.result.Interrupted = ctx.Err() != nil
	c.options.Shard.noteOthers(jobsOf(c.plans))
	return c.maskResult(c.sumUp(a.all, stopped)), nil
}

func (c *Campaign) stopped(ctx context.Context) (why string) {
	if ctx.Err() != nil {
		return "the run was interrupted"
	}
	if budget := c.options.Budget; budget > 0 && time.Since(c.began) > budget {
		return "the budget ran out"
	}
	return ""
}

func (c *Campaign) judge(ctx context.Context, j *job) {
	for i, chk := range j.checks {
		verdict := c.firstVerdict(ctx, j.subject, chk, j.experiments[i])
		switch {
		case ctx.Err() != nil:
		case verdict.Suspicion != nil:
			c.confirm(ctx, suspicion{job: j, check: chk, experiment: j.experiments[i], Suspicion: verdict.Suspicion})
		case verdict.Outcome == check.Pass && !verdict.Effect && !chk.Passive && j.subject.doubts(j.experiments[i]):
			c.decide(j, chk, check.Verdict{Outcome: check.Inconclusive, Reason: "nothing changed, and the sample may be only half built"})
		default:
			c.decide(j, chk, verdict)
		}
	}
}

// Some operators do next to nothing without their application.
const mostDoubtsInVain = 12

// firstVerdict is that of a quick lab, except where haste could hide a bug. A step that ends in
// mid-reconcile looks like one that a failed dial cut short, so being blocked is doubted until it is usual.
func (c *Campaign) firstVerdict(ctx context.Context, s *subject, chk *check.Check, e check.Experiment) check.Verdict {
	verdict := chk.Judge(c.lab(ctx, s), e) // for a patient check too: the reviews see only quick cases
	switch {
	case chk.Patient && verdict.Suspicion == nil:
		verdict = chk.Judge(c.patientLab(ctx, s), e)
	case verdict.Outcome == check.Blocked && s.trulyBlocked.Load() < mostDoubtsInVain:
		if verdict = chk.Judge(c.patientLab(ctx, s), e); verdict.Outcome == check.Blocked {
			s.trulyBlocked.Add(1)
		}
	}
	return verdict
}

func (c *Campaign) decide(j *job, chk *check.Check, verdict check.Verdict) {
	c.mu.Lock()
	defer c.mu.Unlock()
	j.verdicts[chk] = verdict
}
