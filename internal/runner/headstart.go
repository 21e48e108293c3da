package runner

import (
	"context"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// A confirmation of work that came late ends with a wait of up to a minute, and the next cases of its group wait for that.
// Their scenarios are known from the recheck, so they all begin at once. Each still serves one ask, so no verdict changes.

// workersPerHeadStart keeps most workers for scenarios that are sure to be needed.
const workersPerHeadStart = 2

// A headStart is a scenario of a confirmation that runs before it is asked for.
type headStart struct {
	key    digest
	trace  func() *trace.Trace
	cancel context.CancelFunc
}

func (s *store) foresee(ctx context.Context, of *subject, all []scenario.Scenario) (forget func()) {
	const fewestWorkers = 6
	var own []*headStart
	size := s.size()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, asked := range all {
		if size < fewestWorkers || len(s.headStarts) >= size/workersPerHeadStart {
			break
		}
		steps := concrete(asked, "")
		ctx, cancel := context.WithCancel(ctx)
		h := &headStart{digestOf(of.Ref, steps, of.confirming), sync.OnceValue(func() *trace.Trace { return s.run(ctx, of.order(steps, of.confirming)) }), cancel}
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
