package runner

import (
	"context"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// A confirmation of work that came late ends with a wait of up to a minute, and the next cases of its group wait for that.
// Their scenarios are known from the recheck, so they all begin at once. Each serves one ask, and
// nothing is learned from one that is not asked for, so no verdict changes.

// workersPerHeadStart keeps most workers for scenarios that are sure to be needed.
const workersPerHeadStart = 2

// A headStart is a scenario of a confirmation that runs before it is asked for.
type headStart struct {
	key    digest
	trace  func() *trace.Trace
	cancel context.CancelFunc
}

func keyOf(o protocol.Order) digest {
	o.Serial, o.Urgent = 0, false
	return digestOf(o)
}

// record gives an order its head start, or else a test cluster.
func (s *store) record(ctx context.Context, o order) *trace.Trace {
	if o.Pace.NewProcess {
		key := keyOf(o.Order)
		if h := s.takeHeadStart(func(h *headStart) bool { return h.key == key }); h != nil {
			defer h.cancel()
			return h.trace()
		}
	}
	return s.send(ctx, o)
}

func (s *store) send(ctx context.Context, o order) *trace.Trace {
	o.Serial, o.Urgent = s.number(o), ctx.Value(urgentKey{}) != nil
	return s.clusters.Record(ctx, o.Order)
}

// foresee has forget end those that still run, since a new worker costs less than one that waits for a minute.
func (s *store) foresee(ctx context.Context, of *subject, all []scenario.Scenario) (forget func()) {
	const fewestWorkers = 6
	var own []*headStart
	size, granted := s.size(), s.granted()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, asked := range all {
		if size < fewestWorkers || len(s.headStarts) >= size/workersPerHeadStart {
			break
		}
		o := of.order(of.concrete(asked, ""), of.confirming)
		o.Tasks, o.Granted = of.barePods.get().tasks, granted
		ctx, cancel := context.WithCancel(ctx)
		h := &headStart{keyOf(o.Order), sync.OnceValue(func() *trace.Trace { return s.send(ctx, o) }), cancel}
		own, s.headStarts = append(own, h), append(s.headStarts, h)
		go h.trace()
	}
	return func() {
		for _, h := range own {
			if s.takeHeadStart(func(other *headStart) bool { return other == h }) != nil {
				h.cancel()
				h.trace()
			}
		}
	}
}

// takeHeadStart returns nil if none matches.
func (s *store) takeHeadStart(matches func(*headStart) bool) *headStart {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.headStarts, matches)
	if i < 0 {
		return nil
	}
	h := s.headStarts[i]
	s.headStarts = slices.Delete(s.headStarts, i, i+1)
	return h
}
