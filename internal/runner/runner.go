// Package runner drives a run. It learns the operator's pace, has the checks plan their cases, and takes each
// case through up to three passes: screening, a recheck and a confirmation. It names no check.
package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/recording"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/since"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// Options shape a run.
type Options struct {
	Checks []*check.Check
	Cases  plan.Options
	// Generate, if set, takes the place of [plan.Generate].
	Generate func(*apiextensionsv1.JSONSchemaProps, field.Object, plan.Options) (*plan.Plan, error)
	// Quiet, if set, replaces the learned wait of every step.
	Quiet time.Duration
	// Patience, if set, is the least wait of a confirmation's steps.
	Patience time.Duration
	// Budget, if set, is how long after the start of Run cases may begin. What they show is still confirmed.
	Budget time.Duration
	Shard  Shard
	// Granted are permissions that the operator gets beyond its role from the start.
	Granted []string
	// NoSearch keeps to the plan that the schema and the sample give.
	NoSearch bool
	// Since, if set, leaves out the cases that reach no changed code.
	Since *since.Selection
	// Live adds the cases whose pods run their images.
	Live bool
	// Record keeps the traces of confirmations too, for [Runner.SaveRecording].
	Record bool
}

// Clusters run scenarios.
type Clusters interface {
	Record(context.Context, protocol.Order) *trace.Trace
	// Size is how many can run side by side. It may grow.
	Size() int
}

// An Observer hears of a run while it goes on, from any goroutine.
type Observer interface {
	Stage(text string)
	Progress(Progress)
	// Found is called once for each symptom, with what its first confirmation has shown.
	Found(finding.Symptom)
}

// Progress counts cases and findings as the result will.
type Progress struct{ Done, Total, Findings int }

// A source gives traces: from test clusters, or from a recording.
type source interface {
	// announce tells of a scenario that shared will be asked for.
	announce(*subject, scenario.Scenario)
	// shared gives every caller the same trace, at the pace of screening.
	shared(context.Context, *subject, scenario.Scenario) *trace.Trace
	// anew gives a trace of its own to each ask.
	anew(context.Context, *subject, scenario.Scenario, protocol.Pace, recording.Ask) *trace.Trace
	// foresee tells of scenarios that a confirmation is likely to ask for, until forget is called.
	foresee(context.Context, *subject, []scenario.Scenario) (forget func())
	// history must not be called while a scenario runs.
	history(*subject) check.History
	// granted are the permissions that the operator has beyond its role.
	granted() []string
	spent() finding.Spent
	// size is how many scenarios are worth asking for at once.
	size() int
}

// A Runner tests the samples of one project.
type Runner struct {
	options  Options
	subjects []*subject
	secrets  secrets
	source   source
	observer Observer
	onTrace  func(protocol.Order, *trace.Trace)
	// dealt has the shard of each field, and of each check that is about no field.
	dealt map[string]int
	// plans has one for each subject and check, and reviews one more for each that has a review.
	plans, reviews []*checkPlan
	// lost is why the first trace was lost that anything asked for.
	lost atomic.Pointer[string]
	// misconfigured is what first went wrong with a service or an observer.
	misconfigured atomic.Pointer[string]
	code          reach
	// unaffected counts the cases that [Options.Since] has left out.
	unaffected atomic.Int64
	// missingGroups has those of every trace as its keys.
	missingGroups sync.Map
	// stopped says why not every case was run.
	stopped     string
	interrupted bool

	progress progress

	mu sync.Mutex
	// found has the symptoms so far, for the observer alone.
	found map[string]finding.Symptom
}

// New plans the edits. It needs no test cluster yet, so bad options cost no time.
func New(p *project.Project, options Options) (*Runner, error) {
	r := &Runner{options: options, secrets: secretsOf(p)}
	var strategies []plan.Strategy
	for _, sample := range p.Samples {
		strategies = append(strategies, plan.Strategies(sample.Schema, sample.Object)...)
	}
	var unfocused error
	for _, sample := range p.Samples {
		s, err := newSubject(p, sample, options)
		if err != nil { // a focus need only fit one of the samples
			unfocused = cmp.Or(unfocused, fmt.Errorf("%s: %w", sample.Ref, err))
			continue
		}
		s.HasPrevious, s.First, s.Unrestricted, s.Strategies = p.Previous != nil, len(r.subjects) == 0, p.Current.Unrestricted, strategies
		s.WillBeLive = options.Live
		r.secrets.spareFields(s)
		r.subjects = append(r.subjects, s)
	}
	if len(r.subjects) == 0 {
		return nil, unfocused
	}
	r.dealt = options.Shard.deal(r.subjects, options.Checks)
	return r, nil
}

// IsLong reports whether the edits alone will keep several test clusters busy.
func (r *Runner) IsLong() bool {
	const manyEdits = 60
	edits := 0
	for _, s := range r.subjects {
		edits += len(s.Plan.Edits)
	}
	return edits/max(r.options.Shard.Count, 1) >= manyEdits && slices.ContainsFunc(r.options.Checks, func(chk *check.Check) bool { return chk.Scope == check.EachField })
}

// OnTrace has hear called with every trace, from any goroutine. It is not masked.
func (r *Runner) OnTrace(hear func(protocol.Order, *trace.Trace)) { r.onTrace = hear }

// Run returns what was found so far if ctx ends. An error means that nothing could be tested.
func (r *Runner) Run(ctx context.Context, clusters Clusters, observer Observer) (*finding.Result, error) {
	r.source = newStore(r, clusters)
	began := time.Now()
	return r.run(ctx, observer, func(*job) (whyNot string) {
		if r.misconfigured.Load() != nil {
			return "a service or an observer has failed"
		}
		if budget := r.options.Budget; budget > 0 && time.Since(began) > budget {
			return "the budget ran out"
		}
		return ""
	})
}

func (r *Runner) hasClusters() bool {
	_, live := r.source.(*store)
	return live
}

// run begins each job unless stop says why not.
func (r *Runner) run(ctx context.Context, observer Observer, stop func(*job) string) (*finding.Result, error) {
	r.observer, r.found = observer, map[string]finding.Symptom{}
	observer.Stage("learning the operator's pace")
	if err := r.calibrate(ctx); err != nil && ctx.Err() == nil {
		return nil, err
	}
	q := newQueue(&r.progress)
	if ctx.Err() == nil {
		observer.Stage("running the cases")
		if err := r.runCases(ctx, q, stop); err != nil {
			return nil, err
		}
	}
	if ctx.Err() == nil {
		// What a review follows up has been seen already, so nothing stops it.
		r.review(ctx, q)
		r.work(ctx, q, func(*job) string { return "" })
	}
	if r.interrupted = r.interrupted || ctx.Err() != nil; r.interrupted {
		r.stopped = "the run was interrupted"
	}
	result := r.result()
	observer.Progress(Progress{Done: result.Cases, Total: r.progress.total - r.progress.vacuous, Findings: len(finding.Group(result.Symptoms))})
	return result, nil
}

// runCases runs those with simulated pods, and beside them any live ones. It fails if the application cannot be run at all.
func (r *Runner) runCases(ctx context.Context, q *queue, stop func(*job) string) (err error) {
	cases, cancel := context.WithCancel(ctx)
	defer cancel()
	var live sync.WaitGroup
	var livePlans []*checkPlan
	var stoppedLive string
	if r.options.Live {
		r.addLiveTwins()
		live.Go(func() {
			if err = r.calibrateLive(cases); err != nil {
				cancel()
				return
			}
			q := newQueue(&r.progress)
			livePlans = r.planLive(cases, q)
			stoppedLive = r.work(cases, q, stop)
		})
	}
	r.plan(cases, q)
	stopped := r.work(cases, q, stop)
	live.Wait()
	if r.plans, r.stopped = append(r.plans, livePlans...), cmp.Or(stopped, stoppedLive, r.leftOutBySince()); ctx.Err() != nil {
		return nil
	}
	return err
}
