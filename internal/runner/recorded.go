package runner

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/recording"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// FromRecording returns a runner for [Runner.Judge]. The checks must be those that the recording names.
func FromRecording(rec *recording.Recording, checks []*check.Check) *Runner {
	r := &Runner{
		options: Options{Checks: checks, Cases: rec.Cases, Live: rec.Live, Quiet: rec.Quiet, Patience: rec.Patience, Shard: Shard{rec.Shard, rec.Shards}},
		secrets: secrets{Set: secret.NewSet(), given: map[string]bool{}}, interrupted: rec.Interrupted, dealt: rec.Dealt,
	}
	for i, sample := range rec.Samples {
		s := &subject{liveIDs: sample.CaseIDs, variants: sample.Variants, Subject: check.Subject{
			Ref: sample.Ref, Sample: sample.Object, Plan: sample.Plan, Controls: sample.Controls, Strategies: sample.Strategies, Invariants: sample.Invariants, Scenarios: sample.Scenarios,
			First: i == 0, WillBeLive: rec.Live, HasPrevious: sample.HasPrevious, Unrestricted: sample.Unrestricted,
		}}
		r.secrets.Add(sample.SecretValues...)
		r.secrets.AddCredentials(s.Sample)
		r.secrets.addSample(s.Ref, s.Sample)
		r.secrets.spareFields(s)
		r.subjects = append(r.subjects, s)
	}
	r.SetCode(rec.Code)
	r.unaffected.Store(rec.Unaffected)
	r.source = newRecorded(r, rec)
	return r
}

// Options are those of the run.
func (r *Runner) Options() Options { return r.options }

// Secrets are those known so far.
func (r *Runner) Secrets() *secret.Set { return r.secrets.Set }

// Judge is [Runner.Run] on the traces of a recording. It runs nothing, and fails if it cannot read a trace.
func (r *Runner) Judge(ctx context.Context, observer Observer) (*finding.Result, error) {
	rec := r.source.(*recorded)
	judged := sets.New(rec.Judged...)
	result, err := r.run(ctx, observer, func(j *job) string {
		if slices.ContainsFunc(j.tasks, func(t *task) bool { return judged.Has(t.inRecording()) }) {
			return ""
		}
		return rec.Stopped
	})
	if unreadable := rec.unreadable.Load(); unreadable != nil {
		return nil, *unreadable
	}
	return result, err
}

// recorded is the source that reads a recording.
type recorded struct {
	*recording.Recording
	secrets secrets
	kept    []keptTrace
	// unreadable is the error of the first trace that could not be read.
	unreadable atomic.Pointer[error]
	// These give the places of traces. One that was run anew is also found without its ask, for checks that have changed since.
	sharedAt, askedAt map[digest]int
	anewAt            map[digest][]int
}

func newRecorded(r *Runner, rec *recording.Recording) *recorded {
	s := &recorded{
		Recording: rec, secrets: r.secrets, kept: make([]keptTrace, len(rec.Traces)),
		sharedAt: map[digest]int{}, askedAt: map[digest]int{}, anewAt: map[digest][]int{},
	}
	for i, e := range rec.Traces {
		for _, length := range e.Serves {
			s.sharedAt[digestOf(e.Sample, e.Steps[:length])] = i
		}
		if len(e.Serves) == 0 {
			key := digestOf(e.Sample, e.Steps)
			s.askedAt[digestOf(key, e.Ask)], s.anewAt[key] = i, append(s.anewAt[key], i)
		}
	}
	return s
}

const notRecorded = "the recording lacks a trace that the checks ask for"

func (s *recorded) load(i int) *trace.Trace {
	return s.kept[i].get(func() *trace.Trace {
		t, err := s.Trace(i)
		if err != nil {
			s.unreadable.CompareAndSwap(nil, &err)
			return lostTrace(err.Error())
		}
		s.secrets.learn(s.Traces[i].Steps, t)
		return t
	})
}

func (s *recorded) shared(_ context.Context, of *subject, steps scenario.Scenario) *trace.Trace {
	if i, found := s.sharedAt[digestOf(of.Ref, steps)]; found {
		return s.load(i).Until(len(steps))
	}
	return lostTrace(notRecorded)
}

func (s *recorded) anew(_ context.Context, of *subject, steps scenario.Scenario, _ protocol.Pace, ask recording.Ask) *trace.Trace {
	key := digestOf(of.Ref, steps)
	if i, found := s.askedAt[digestOf(key, ask)]; found {
		return s.load(i)
	}
	if others := s.anewAt[key]; len(others) > 0 {
		return s.load(others[(ask.Nth-1)%len(others)])
	}
	return lostTrace(notRecorded)
}

func (s *recorded) history(of *subject) check.History {
	var runs []storedRun
	for i, e := range s.Traces {
		for _, length := range e.Reviewed {
			if e.Sample == of.Ref && e.Steps.IsLive() == of.IsLive {
				runs = append(runs, storedRun{e.Steps[:length], func() *trace.Trace { return s.load(i) }})
			}
		}
	}
	sample := s.Samples[slices.IndexFunc(s.Samples, func(sample recording.Sample) bool { return sample.Ref == of.Ref })]
	return of.historyOf(runs, slices.DeleteFunc(slices.Clone(sample.Outages), func(o check.Outage) bool { return o.Steps.IsLive() != of.IsLive }))
}

func (s *recorded) foresee(context.Context, *subject, []scenario.Scenario) func() { return func() {} }

func (s *recorded) announce(*subject, scenario.Scenario) {}
func (s *recorded) granted() []string                    { return s.Granted }
func (s *recorded) spent() finding.Spent                 { return s.Spent }
func (s *recorded) size() int                            { return runtime.GOMAXPROCS(0) }
