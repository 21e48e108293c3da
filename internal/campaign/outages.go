package campaign

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
)

// outages are a subject's crashes and hangs, in an order that does not depend on which came first.
type outages struct {
	mu     sync.Mutex
	sorted []keyedOutage
}

type keyedOutage struct {
	check.Outage
	key caseKey
}

func (o *outages) add(outage check.Outage) {
	o.mu.Lock()
	defer o.mu.Unlock()
	keyed := keyedOutage{outage, keyOf(outage.Steps)}
	i, _ := slices.BinarySearchFunc(o.sorted, keyed, func(a, b keyedOutage) int {
		return cmp.Or(cmp.Compare(effort(a.Steps), effort(b.Steps)), bytes.Compare(a.key[:], b.key[:]))
	})
	o.sorted = slices.Insert(o.sorted, i, keyed)
}

func (o *outages) all() (all []check.Outage) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, keyed := range o.sorted {
		all = append(all, keyed.Outage)
	}
	return all
}

// A pastOrder is what it takes to blame an order for a hang that shows only in the next.
type pastOrder struct {
	of    *subject
	steps trial.Case
}

// number returns the serial of a new order.
func (s *store) number(o order) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.past = append(s.past, pastOrder{o.of, o.steps})
	return len(s.past)
}

func (s *store) noteOutages(o order, recording *trial.Recording) {
	note := func(past pastOrder, recording *trial.Recording) {
		// What a missing permission causes is the check rbac's to report.
		if outage, found := check.OutageIn(past.steps, recording); found && !past.steps[0].OwnRole {
			past.of.outages.add(outage)
		}
	}
	if !o.chained || !recording.Hung { // any of its edits may be to blame
		note(pastOrder{o.of, o.steps}, recording)
	}
	if recording.HungAfter > 0 {
		s.mu.Lock()
		earlier := s.past[recording.HungAfter-1]
		s.mu.Unlock()
		note(earlier, &trial.Recording{Hung: true})
	}
}
