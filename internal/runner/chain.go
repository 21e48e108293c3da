package runner

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

// Most of an edit's cost is the create before it. Each resource is created once, to serve as a
// reference, and its other edits are chained to a scenario that ends with it. They still come one
// at a time: a second field could set off the update that the first does not.

const (
	mostChained = 3
	// An operator that leaves a mark of each edit spoils every chain, and then chaining stops. That changes only the speed.
	chainsOnTrust = 12
)

// chains has the edits that can do without a create of their own. The store's lock guards it.
type chains struct {
	// waiting holds them under the key of their create.
	waiting      map[digest][]*entry
	used, wasted int
}

func isPlainEdit(steps scenario.Scenario) bool {
	return len(steps) == 2 && !slices.ContainsFunc(steps, func(step scenario.Step) bool {
		return step.Verb != scenario.Apply || step.Hold.What != "" || step.Fault != nil || step.Namespace != "" || step.OwnRole || len(step.Withholds)+len(step.Patches)+len(step.Others)+len(step.Expect) > 0
	})
}

// chainAfter takes the edits that can follow an entry, each beginning where the last one ends.
func (s *store) chainAfter(first *entry) (chain []*entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for last := first; isPlainEdit(last.steps) && len(chain) < mostChained && s.chains.wasted < s.chains.used+chainsOnTrust; {
		end := digestOf(first.of.Ref, last.steps[1:])
		waiting := slices.DeleteFunc(s.chains.waiting[end], func(e *entry) bool { return e.begun })
		if s.chains.waiting[end] = waiting; len(waiting) == 0 {
			break
		}
		last = waiting[0]
		last.begun, last.inChain = true, make(chan *trace.Trace, 1)
		chain = append(chain, last)
	}
	return chain
}

// runEntry runs an entry's scenario, unless that has run in a chain.
func (s *store) runEntry(ctx context.Context, e *entry) *trace.Trace {
	s.mu.Lock()
	inChain := e.inChain
	e.begun = true
	s.mu.Unlock()
	if inChain != nil {
		if t, usable := s.splice(ctx, e, <-inChain); usable {
			return t
		}
	}

	of, chain, steps := e.of, s.chainAfter(e), slices.Clone(e.steps)
	alone := of.order(e.steps, of.screening)
	if len(chain) == 0 {
		return s.run(ctx, alone)
	}
	for _, next := range chain {
		steps = append(steps, next.steps[1])
	}
	all := of.order(steps, of.screening)
	all.chained = true
	t := s.run(ctx, all)
	// A chain that is cut short has had no longer wait, and no proof that silence was an answer.
	holds := func(n int) bool {
		return t.Broken == "" && (len(t.Steps) <= n || t.Last().End == trace.Settled || t.Steps[n-1].HasAnswer() && !of.endedTooSoon(steps[:n], t.Until(n)))
	}
	for i, next := range chain {
		if n := len(e.steps) + i + 1; len(t.Steps) >= n && holds(n) {
			next.inChain <- t.Until(n)
		}
		close(next.inChain)
	}
	if !holds(len(e.steps)) {
		return s.run(ctx, alone)
	}
	return t.Until(len(e.steps))
}

// splitByField cuts a chain into scenarios that each edit one field.
func (s *subject) splitByField(chain scenario.Scenario) (parts []scenario.Scenario) {
	var current string
	versions := chain.Resources()
	for i := 1; i < len(chain); i++ {
		var name string
		if changes := field.Changes(versions[i-1], versions[i]); len(changes) > 0 {
			name = s.FieldAt(changes[len(changes)-1])
		}
		if i == 1 || name != current {
			current, parts = name, append(parts, scenario.Scenario{chain[i-1]})
		}
		parts[len(parts)-1] = parts[len(parts)-1].Then(chain[i])
	}
	return parts
}

// splice makes the trace of an edit from a chain that ends with it, if the chain had come to what a create gives.
func (s *store) splice(ctx context.Context, e *entry, chain *trace.Trace) (_ *trace.Trace, usable bool) {
	if chain == nil {
		return nil, false
	}
	lead := chain.Until(len(chain.Steps) - 1)
	created, _ := s.serve(ctx, e.of, e.steps[:1])
	usable = e.of.endsLike(lead, created)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !usable {
		s.chains.wasted++
		return nil, false
	}
	s.chains.used++
	return &trace.Trace{Steps: []trace.Step{asCreate(lead, created), chain.Last()}}, true
}

// endsLike reports whether some edits left the resource, its children and its pods
// as a create did, so that one more edit can be judged as if it had followed that create.
func (s *subject) endsLike(edited, created *trace.Trace) bool {
	if !check.IsUsable(edited) || !check.IsUsable(created) || len(trace.Rejections(edited.Last())) > 0 {
		return false
	}
	outline := func(t *trace.Trace, children compare.State) any {
		all := objects.AtEnd(t)
		// A last-applied copy or a hash is masked, and yet decides what the operator does next.
		var marks []string
		for key, child := range children {
			metadata := objects.Metadata(child.Object())
			for name := range sets.KeySet(metadata.Labels).Union(sets.KeySet(metadata.Annotations)) {
				marks = append(marks, key.Kind+" "+name)
			}
		}
		slices.Sort(marks)
		return []any{t.Stored(s.Ref)["spec"], marks, len(all.Pods()), len(all.UnreadyPods()), s.isUnfinished(t)}
	}
	got, want := compare.StateOf(edited), compare.StateOf(created)
	return reflect.DeepEqual(outline(edited, got), outline(created, want)) && !s.Noise.Differ(got, want) && !s.conditionsDisagree(edited, created)
}

// conditionsDisagree reports whether a condition that both traces end with has another status in each.
func (s *subject) conditionsDisagree(a, b *trace.Trace) bool {
	others := status.Conditions(b.Stored(s.Ref))
	return slices.ContainsFunc(status.Conditions(a.Stored(s.Ref)), func(c status.Condition) bool {
		return slices.ContainsFunc(others, func(other status.Condition) bool { return other.Path == c.Path && other.Status != c.Status })
	})
}

// asCreate is a create's step with the objects of edits that end like it. Their events are those of the create.
func asCreate(edited, created *trace.Trace) trace.Step {
	isEvent := func(v trace.Version) bool { return v.Ref.Kind == "Event" }
	step := created.Last()
	step.Observed = edited.Last().Observed
	step.Versions = slices.DeleteFunc(slices.Clone(step.Versions), func(v trace.Version) bool { return !isEvent(v) })
	for _, earlier := range edited.Steps {
		step.Versions = append(step.Versions, slices.DeleteFunc(slices.Clone(earlier.Versions), isEvent)...)
	}
	return step
}
