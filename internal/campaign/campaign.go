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
	// Deadline, if set, is when no more cases begin. Suspicions are still confirmed.
	Deadline time.Time
	Shard    Shard
}

// Worlds is where cases run.
type Worlds interface {
	Record(context.Context, trial.Order) *trial.Recording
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

	mu       sync.Mutex
	result   Result
	pending  map[string]*confirmation
	findings map[string]*Finding
}

// New makes the cases. It needs no world yet, so bad options cost no time.
func New(p *project.Project, options Options) (*Campaign, error) {
	c := &Campaign{options: options, store: newStore(), pending: map[string]*confirmation{}, findings: map[string]*Finding{}}
	for _, manifest := range slices.Concat(p.Current.Manifests, p.Samples[0].Before, p.Samples[0].After) {
		c.store.secrets.add(manifest)
	}
	var unfocused error
	for _, sample := range p.Samples {
		s, err := newSubject(sample, options.Cases)
		if err != nil { // a focus need only fit one of the samples
			unfocused = cmp.Or(unfocused, fmt.Errorf("%s: %w", sample.Ref, err))
			continue
		}
		s.HasPrevious = p.Previous != nil
		c.subjects = append(c.subjects, s)
	}
	if len(c.subjects) == 0 {
		return nil, unfocused
	}
	return c, nil
}

// OnRecording has hear called with every recording, from any goroutine, once [Campaign.Mask] knows its secrets.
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
func (c *Campaign) Run(ctx context.Context, worlds Worlds, parallel int, observer Observer) (*Result, error) {
	c.observer, c.store.worlds = observer, worlds
	observer.Stage("learning the operator's pace")
	if err := c.calibrate(ctx); err != nil && ctx.Err() == nil {
		return nil, err
	}
	var jobs []*job
	if ctx.Err() == nil {
		jobs = c.plan(ctx)
	}

	queue := make(chan *job)
	var running sync.WaitGroup
	done := 0
	// More jobs than worlds, so that no world waits while a recording is judged.
	for range parallel + 2 {
		running.Go(func() {
			for j := range queue {
				c.judge(ctx, j)
				c.mu.Lock()
				done++
				observer.Progress(done, len(jobs))
				c.mu.Unlock()
			}
		})
	}
	for _, j := range jobs {
		if c.stopped(ctx) != "" {
			break
		}
		queue <- j
	}
	stopped := c.stopped(ctx)
	close(queue)
	running.Wait()
	if ctx.Err() != nil {
		stopped = c.stopped(ctx)
	} else if done == len(jobs) {
		stopped = ""
	}
	c.result.Interrupted = ctx.Err() != nil
	return c.sumUp(jobs, stopped), nil
}

func (c *Campaign) stopped(ctx context.Context) (why string) {
	if ctx.Err() != nil {
		return "the run was interrupted"
	}
	if deadline := c.options.Deadline; !deadline.IsZero() && time.Now().After(deadline) {
		return "the budget ran out"
	}
	return ""
}

// plan interleaves the plans of all checks and subjects, so that a budget is spread over them.
func (c *Campaign) plan(ctx context.Context) (jobs []*job) {
	for _, s := range c.subjects {
		byCase := map[caseKey]*job{}
		for _, chk := range c.options.Checks {
			experiments, notApplicable := chk.Plan(c.lab(ctx, s))
			if notApplicable != "" {
				c.result.Skipped = append(c.result.Skipped, Skipped{Check: chk.Name, Kind: s.Ref.Kind, Reason: notApplicable})
			}
			for i, e := range experiments {
				key := keyOf([]any{e.Steps, e.Aspect, e.Probe})
				j := byCase[key]
				if j == nil {
					j = &job{subject: s, place: float64(i) / float64(len(experiments)), verdicts: map[*check.Check]check.Verdict{}}
					byCase[key], jobs = j, append(jobs, j)
				}
				if !slices.Contains(j.checks, chk) {
					j.checks, j.experiments = append(j.checks, chk), append(j.experiments, e)
				}
			}
		}
	}
	jobs = c.options.Shard.share(jobs)
	slices.SortStableFunc(jobs, func(a, b *job) int { return cmp.Compare(a.place, b.place) })
	for _, j := range jobs {
		c.store.expect(j.subject.order(j.experiments[0].Steps, j.subject.quick))
	}
	return jobs
}

func (c *Campaign) judge(ctx context.Context, j *job) {
	for i, chk := range j.checks {
		verdict := chk.Judge(c.lab(ctx, j.subject), j.experiments[i])
		switch {
		case ctx.Err() != nil:
		case verdict.Suspicion != nil:
			c.confirm(ctx, suspicion{j, chk, j.experiments[i], verdict.Suspicion})
		case j.subject.unfinished && verdict.Outcome == check.Pass && !verdict.Effect && !chk.Passive:
			c.decide(j, chk, check.Verdict{Outcome: check.Inconclusive, Reason: "nothing changed, and the sample may be only half built"})
		default:
			c.decide(j, chk, verdict)
		}
	}
}

func (c *Campaign) decide(j *job, chk *check.Check, verdict check.Verdict) {
	c.mu.Lock()
	defer c.mu.Unlock()
	j.verdicts[chk] = verdict
}
