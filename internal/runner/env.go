package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/recording"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// A pass is how hard the runner looks at a case. What still looks wrong after one goes on to the next.
type pass int

const (
	// screening shares traces among cases, skips optional steps, and may end a step too soon.
	screening pass = iota
	// recheck also runs the optional steps, with the cheapest trigger, and knows more of the noise.
	recheck
	// confirmation runs each scenario anew, in a new process and with long waits. Its trigger is a restart.
	confirmation
)

// A session gives one check its traces for one judgement, or one plan.
type session struct {
	runner *Runner
	of     *subject
	pass   pass
	// owner tells its asks from those of other sessions in a recording.
	owner string
	// dispensable is set if no verdict rests on it, so that a lost trace does not fail the run.
	dispensable bool

	mu     sync.Mutex
	shared map[digest]func() *trace.Trace
	asks   map[digest]int
	// broken is the first broken trace that the check was given. A lost one goes before any other.
	broken *trace.Trace
	// runs are those of [check.Env.RunAll], in order.
	runs []run
}

type run struct {
	steps scenario.Scenario
	trace *trace.Trace
}

func (r run) worksInOptionalStep() bool {
	for i, step := range r.trace.Steps {
		if r.steps[i].Optional && slices.ContainsFunc(step.Requests, func(w trace.Request) bool { return w.Changed && w.Subresource == "" && !w.IsChatter() }) {
			return true
		}
	}
	return false
}

func (r *Runner) session(of *subject, p pass, owner string) *session {
	return &session{runner: r, of: of, pass: p, owner: owner, shared: map[digest]func() *trace.Trace{}, asks: map[digest]int{}}
}

// env is for the sample, or for the variant of it that is given as the start.
func (s *session) env(ctx context.Context, start json.RawMessage) check.Env {
	explore := func(all ...scenario.Scenario) []*trace.Trace { return s.sharedTraces(ctx, false, all) }
	runAll := func(all ...scenario.Scenario) (traces []*trace.Trace) {
		if s.pass == confirmation {
			traces = s.newTraces(ctx, s.of.confirming, all...)
		} else {
			traces = s.sharedTraces(ctx, s.pass == recheck, all)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		for i := range all {
			s.runs = append(s.runs, run{all[i], traces[i]})
		}
		return traces
	}
	isBroken, isLost := func(t *trace.Trace) bool { return t.Broken != "" }, func(t *trace.Trace) bool { return t.Lost }
	return check.Env{Subject: s.subjectFor(ctx, start), RunAll: s.noting(runAll, isBroken), ExploreAll: s.noting(explore, isBroken), Survey: s.noting(explore, isLost)}
}

func (s *session) noting(tracer check.Tracer, counts func(*trace.Trace) bool) check.Tracer {
	return func(all ...scenario.Scenario) []*trace.Trace {
		traces := tracer(all...)
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, t := range traces {
			if counts(t) && (s.broken == nil || t.Lost && !s.broken.Lost) {
				s.broken = t
			}
		}
		return traces
	}
}

// sharedTraces gives equal scenarios the very same trace, so that a check need not compare it with itself.
func (s *session) sharedTraces(ctx context.Context, withOptional bool, all []scenario.Scenario) []*trace.Trace {
	getters, byScenario := make([]func() *trace.Trace, len(all)), map[digest]func() *trace.Trace{}
	for i, asked := range all {
		key := digestOf(asked)
		if byScenario[key] == nil {
			byScenario[key] = sync.OnceValue(func() *trace.Trace {
				if withOptional {
					return s.sharedTrace(ctx, asked)
				}
				return withSkipped(asked, s.sharedTrace(ctx, asked.Required()))
			})
		}
		getters[i] = byScenario[key]
	}
	return sideBySide(getters)
}

func (s *session) sharedTrace(ctx context.Context, asked scenario.Scenario) *trace.Trace {
	steps := s.of.concrete(asked, s.of.Trigger)
	key := digestOf(steps)
	s.mu.Lock()
	if s.shared[key] == nil {
		s.shared[key] = sync.OnceValue(func() *trace.Trace { return s.note(ctx, s.runner.source.shared(ctx, s.of, steps)) })
	}
	get := s.shared[key]
	s.mu.Unlock()
	return get()
}

func (s *session) newTraces(ctx context.Context, pace protocol.Pace, all ...scenario.Scenario) []*trace.Trace {
	getters := make([]func() *trace.Trace, len(all))
	s.mu.Lock()
	for i, asked := range all {
		steps := s.of.concrete(asked, "")
		key := digestOf(steps)
		s.asks[key]++
		ask := recording.Ask{Owner: s.owner, Nth: s.asks[key]}
		getters[i] = func() *trace.Trace { return s.note(ctx, s.runner.source.anew(ctx, s.of, steps, pace, ask)) }
	}
	s.mu.Unlock()
	return sideBySide(getters)
}

// concrete leaves the runner no choice: no step is optional, and each reconcile has a trigger. No trigger means a restart.
func (s *subject) concrete(asked scenario.Scenario, trigger scenario.Trigger) scenario.Scenario {
	steps := asked.WithLive(s.IsLive)
	for i := range steps {
		if steps[i].Optional = false; steps[i].Verb == scenario.Reconcile {
			steps[i].Trigger = cmp.Or(steps[i].Trigger, trigger)
		}
	}
	return steps
}

// withSkipped puts the optional steps back into a trace that was run without them, so that a step has one index in every pass.
func withSkipped(asked scenario.Scenario, t *trace.Trace) *trace.Trace {
	whole := *t
	whole.Steps = slices.Clone(t.Steps)
	for i, step := range asked {
		if step.Optional && i > 0 && i <= len(whole.Steps) && whole.Steps[i-1].End == trace.Settled {
			whole.Steps = slices.Insert(whole.Steps, i, trace.Step{End: trace.Settled, Skipped: true})
		}
	}
	return &whole
}

// note keeps what the result says of any trace. A run cannot pass once one was asked for that could not be had.
func (s *session) note(ctx context.Context, t *trace.Trace) *trace.Trace {
	if t.Lost && !s.dispensable && ctx.Err() == nil {
		s.runner.lost.CompareAndSwap(nil, &t.Broken)
	}
	if t.Misconfigured {
		s.runner.misconfigured.CompareAndSwap(nil, &t.Broken)
	}
	s.runner.code.add(t)
	for _, group := range t.MissingGroups {
		s.runner.missingGroups.Store(group, true)
	}
	return t
}

func sideBySide(getters []func() *trace.Trace) []*trace.Trace {
	traces := make([]*trace.Trace, len(getters))
	var running sync.WaitGroup
	for i, get := range getters {
		running.Go(func() { traces[i] = get() })
	}
	running.Wait()
	return traces
}

type digest [sha256.Size]byte

func digestOf(parts ...any) digest {
	encoded, _ := json.Marshal(parts) // cases are made to be stored as JSON
	return sha256.Sum256(encoded)
}
