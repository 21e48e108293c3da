// Package campaign drives a run: it learns the operator's pace, has the checks
// plan and judge their experiments, confirms what they suspect, and groups it by cause.
package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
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
	// Patience, if set, is the least wait of a confirmation's steps.
	Patience time.Duration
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
	Progress(Progress)
	Found(*Finding)
}

// Progress counts cases and findings as the result will.
type Progress struct{ Done, Total, Findings int }

// A Campaign tests the samples of one project.
type Campaign struct {
	options  Options
	subjects []*subject
	observer Observer
	store    *store
	plans    []*plan
	began    time.Time
	// lost is why the first recording was lost that anything asked for.
	lost atomic.Pointer[string]

	mu       sync.Mutex
	result   Result
	pending  map[string]*confirmation
	findings map[string]*Finding
	// unconfirmed are the suspicions that patience did not bear out.
	unconfirmed []suspicion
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
	id          CaseID
	subject     *subject
	checks      []*check.Check
	experiments []check.Experiment
	// patient is set if a quick pass is not enough.
	patient bool
	// place is how far down its check's plan it stands, from 0 to 1.
	place    float64
	verdicts map[*check.Check]check.Verdict
}

func (j *job) isDecided() bool { return len(j.verdicts) == len(j.checks) }

func (j *job) isVacuous() bool {
	return j.isDecided() && !slices.ContainsFunc(j.checks, func(chk *check.Check) bool { return j.verdicts[chk].Outcome != check.Moot })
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
	result := c.maskResult(c.sumUp(a.all, stopped))
	notRun := slices.DeleteFunc(slices.Clone(a.all), (*job).isDecided)
	observer.Progress(Progress{Done: result.Cases, Total: result.Cases + len(notRun), Findings: len(result.Findings)})
	return result, nil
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
