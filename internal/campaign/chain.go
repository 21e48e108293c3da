package campaign

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
)

// Most of an edit's cost is the create before it. Each resource is created once, to
// serve as a reference, and its other edits run on from a case that ends with it.
// They still come one at a time: a second field could set off the update that the first does not.

const (
	mostSequels = 3
	// An operator that leaves traces of each edit spoils every sequel.
	sequelsOnTrust = 12
)

// sequels are the edits that can do without a create of their own. The store's lock guards them.
type sequels struct {
	// waiting holds them under the key of their create.
	waiting      map[caseKey][]*entry
	used, wasted int
}

func isPlainEdit(steps trial.Case) bool {
	return len(steps) == 2 && !slices.ContainsFunc(steps, func(step trial.Step) bool {
		return step.Verb != trial.Apply || step.Hold.What != "" || step.Fault != nil || step.Namespace != "" || step.OwnRole
	})
}

// enlist takes the edits that can follow an entry, each beginning where the last one ends.
func (s *store) enlist(of *subject, first *entry) (chain []*entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for last := first; isPlainEdit(last.steps) && len(chain) < mostSequels && s.sequels.wasted < s.sequels.used+sequelsOnTrust; {
		end := keyOfCase(of.Ref, of.order(last.steps[1:], of.quick).Case)
		waiting := slices.DeleteFunc(s.sequels.waiting[end], func(e *entry) bool { return e.begun })
		if s.sequels.waiting[end] = waiting; len(waiting) == 0 {
			break
		}
		last = waiting[0]
		last.begun, last.asSequel = true, make(chan *trial.Recording, 1)
		chain = append(chain, last)
	}
	return chain
}

// record runs an entry's case, unless it has run as a sequel.
func (s *store) record(ctx context.Context, of *subject, e *entry) *trial.Recording {
	s.mu.Lock()
	asSequel := e.asSequel
	e.begun = true
	s.mu.Unlock()
	if asSequel != nil {
		if recording, usable := s.splice(ctx, of, e, <-asSequel); usable {
			return recording
		}
	}

	chain, steps := s.enlist(of, e), slices.Clone(e.steps)
	if len(chain) == 0 {
		return s.anew(ctx, e.order)
	}
	for _, sequel := range chain {
		steps = append(steps, sequel.steps[1])
	}
	all := of.order(steps, of.quick)
	all.chained = true
	recording := s.anew(ctx, all)
	// A chain that is cut short has had no longer wait, and no proof that silence was an answer.
	holds := func(n int) bool {
		return recording.Broken == "" && (len(recording.Steps) <= n || recording.Last().End == trial.Settled ||
			recording.Steps[n-1].HasAnswer() && !of.EndedTooSoon(steps[:n], recording.Until(n)))
	}
	for i, sequel := range chain {
		if n := len(e.steps) + i + 1; len(recording.Steps) >= n && holds(n) {
			sequel.asSequel <- recording.Until(n)
		}
		close(sequel.asSequel)
	}
	if !holds(len(e.steps)) {
		return s.anew(ctx, e.order)
	}
	return recording.Until(len(e.steps))
}

// splice makes the recording of an edit from a chain that ends with it, if the chain had come to what a create gives.
func (s *store) splice(ctx context.Context, of *subject, e *entry, chain *trial.Recording) (_ *trial.Recording, usable bool) {
	if chain == nil {
		return nil, false
	}
	lead, created := chain.Until(len(chain.Steps)-1), s.shared(ctx, of, e.steps[:1])
	usable = of.known().EndsLike(lead, created)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !usable {
		s.sequels.wasted++
		return nil, false
	}
	s.sequels.used++
	return &trial.Recording{Steps: []trial.StepRecord{check.AsCreate(lead, created), chain.Last()}}, true
}
