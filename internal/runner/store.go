package runner

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/recording"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// A store is the source that runs scenarios in test clusters, and each shared one only once. The create with
// which one edit begins is the reference of another, so it also serves a scenario from any that begins like it.
type store struct {
	runner   *Runner
	clusters Clusters

	mu      sync.Mutex
	entries map[digest]*served
	chains  chains
	// headStarts are those that no ask has taken.
	headStarts []*headStart
	// past has every order by its serial.
	past    []pastOrder
	outages map[*subject][]check.Outage
	// reviewed are the outages that the reviews were given, and asked the traces that anew has kept for a recording.
	reviewed map[*subject][]check.Outage
	asked    []askedTrace
	time     finding.Spent
	// grants are the permissions that the operator's role lacks. They grow as traces show more.
	grants []string
}

// An entry is a shared scenario, and its trace once it has run.
type entry struct {
	of    *subject
	steps scenario.Scenario
	keptTrace
	// begun is set once it is on its way. If that is in another's chain, inChain gets the chain up to its edit.
	begun   bool
	inChain chan *trace.Trace
}

// served is the entry that has a scenario as its first steps.
type served struct {
	*entry
	length int
	// asked is set once a check has had its trace, and reviewed once the reviews have.
	asked, reviewed bool
}

type askedTrace struct {
	recording.Ask
	of     *subject
	steps  scenario.Scenario
	packed packedTrace
}

func newStore(r *Runner, clusters Clusters) *store {
	return &store{
		runner: r, clusters: clusters, grants: r.options.Granted, entries: map[digest]*served{}, chains: chains{waiting: map[digest][]*entry{}},
		outages: map[*subject][]check.Outage{}, reviewed: map[*subject][]check.Outage{},
	}
}

func (s *store) size() int { return s.clusters.Size() }

func (s *store) announce(of *subject, steps scenario.Scenario) { s.entryFor(of, steps) }

func (s *store) entryFor(of *subject, steps scenario.Scenario) (*entry, digest) {
	keys := make([]digest, len(steps))
	for i := range keys {
		keys[i] = digestOf(of.Ref, steps[:i+1])
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	e := &entry{of: of, steps: steps}
	for i, key := range keys {
		// Before an upgrade, another operator is at work.
		if s.entries[key] == nil && (i == len(keys)-1 || !steps.Upgrades()) {
			s.entries[key] = &served{entry: e, length: i + 1}
		}
	}
	key := keys[len(keys)-1]
	known := s.entries[key].entry
	if known == e && isPlainEdit(steps) && s.entries[keys[0]].entry != e {
		s.chains.waiting[keys[0]] = append(s.chains.waiting[keys[0]], e)
	}
	return known, key
}

func (s *store) shared(ctx context.Context, of *subject, steps scenario.Scenario) *trace.Trace {
	t, key := s.serve(ctx, of, steps)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries[key].asked = true
	return t
}

func (s *store) serve(ctx context.Context, of *subject, steps scenario.Scenario) (*trace.Trace, digest) {
	e, key := s.entryFor(of, steps)
	t := e.get(func() *trace.Trace { return s.runEntry(ctx, e) })
	if t.Broken == "" || len(e.steps) == len(steps) {
		return t.Until(len(steps)), key
	}
	// A later step may be to blame, so these get an entry of their own.
	s.mu.Lock()
	if s.entries[key].entry == e {
		s.entries[key] = &served{entry: &entry{of: of, steps: steps}, length: len(steps)}
	}
	s.mu.Unlock()
	return s.serve(ctx, of, steps)
}

func (s *store) anew(ctx context.Context, of *subject, steps scenario.Scenario, pace protocol.Pace, ask recording.Ask) *trace.Trace {
	t := s.run(ctx, of.order(steps, pace))
	if s.runner.options.Record {
		packed := pack(t)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.asked = append(s.asked, askedTrace{ask, of, steps, packed})
	}
	return t
}

// run tries once more if the trace is broken. The pool has done so for one that is lost.
func (s *store) run(ctx context.Context, o order) *trace.Trace {
	if o.of.IsLive { // a live pod ends by itself, and a live step waits for as long as more is to come
		return s.runOnce(ctx, o)
	}
	t := s.runWithTasks(ctx, o)
	last := o.steps[len(o.steps)-1]
	hasWaitedLong := last.AwaitAnswer || t.Hung && len(last.Until) > 0
	if t.Broken != "" && !t.Lost && !o.chained && !o.steps[0].OwnRole && !hasWaitedLong {
		t = s.runWithTasks(ctx, o)
	}
	return s.outlast(ctx, o, t)
}

func (s *store) runOnce(ctx context.Context, o order) *trace.Trace {
	ownRole := o.steps[0].OwnRole
	if !ownRole {
		o.Granted = s.granted()
	}
	t := s.record(ctx, o)
	s.runner.secrets.learn(o.Scenario, t)
	s.count(o.Pace, t)
	if hear := s.runner.onTrace; hear != nil {
		hear(o.Order, t)
	}
	if !ownRole && s.grant(o.Order, t) {
		return s.runOnce(ctx, o)
	}
	s.noteOutages(o, t)
	return t
}

func (s *store) count(pace protocol.Pace, t *trace.Trace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.time.OperatorCPU += t.Cost.OperatorCPU; pace.NewProcess {
		s.time.Confirming += t.Took
	} else {
		s.time.Settling += t.Asleep
	}
	for _, step := range t.Steps {
		s.time.Busy += step.Busy
	}
}

func (s *store) spent() finding.Spent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.time
}

func (s *store) granted() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.grants
}

// grant reports whether an order lacked a permission that a check finds it to need. All later orders get it.
func (s *store) grant(o protocol.Order, t *trace.Trace) (lacked bool) {
	needed := sets.New[string]()
	for _, chk := range s.runner.options.Checks {
		if chk.Grants != nil {
			needed.Insert(chk.Grants(o.Scenario, t)...)
		}
	}
	if sets.New(o.Granted...).IsSuperset(needed) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grants = sets.List(needed.Insert(s.grants...))
	return true
}
