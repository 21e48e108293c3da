package runner

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
)

// history has each scenario that was asked for, since it is a matter of timing which of them a longer one has served.
func (s *store) history(of *subject) check.History {
	s.mu.Lock()
	defer s.mu.Unlock()
	var runs []storedRun
	for _, e := range s.entries {
		if e.of == of && e.packed != nil && (e.asked || e.length == len(e.steps)) && len(e.steps[0].Objects) > 0 {
			e.reviewed, runs = true, append(runs, storedRun{e.steps[:e.length], e.packed.unpack})
		}
	}
	s.reviewed[of] = slices.Clone(s.outages[of])
	return of.historyOf(runs, s.reviewed[of])
}

type storedRun struct {
	steps scenario.Scenario
	// load may give a trace that goes on after those.
	load func() *trace.Trace
}

// historyOf puts runs and outages in an order that does not depend on which came first.
func (s *subject) historyOf(runs []storedRun, outages []check.Outage) check.History {
	runs = simplestFirst(runs, func(r storedRun) string { return s.rank(r.steps) })
	return check.History{
		Outages: simplestFirst(outages, func(o check.Outage) string { return s.rank(o.Steps) }),
		Runs: func(yield func(scenario.Scenario, *trace.Trace) bool) {
			for _, r := range runs {
				if !yield(r.steps, r.load().Until(len(r.steps))) {
					return
				}
			}
		},
	}
}

func simplestFirst[T any](items []T, rank func(T) string) (sorted []T) {
	keys, order := make([]string, len(items)), make([]int, len(items))
	for i, item := range items {
		keys[i], order[i] = rank(item), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(keys[a], keys[b]) })
	for _, i := range order {
		sorted = append(sorted, items[i])
	}
	return sorted
}

// rank orders scenarios by how hard they are to follow, and to repeat. The id breaks ties, since pseudonyms do not change it.
func (s *subject) rank(steps scenario.Scenario) string {
	const disturbance = 20
	// Every shard runs the create of a switch, so that comes before its like.
	effort := 1
	if len(steps) == 1 && s.switchCreates().Has(digestOf(steps)) {
		effort = 0
	}
	for _, step := range steps {
		if effort += 2; step.Fault != nil || step.Verb == scenario.Upgrade || step.Verb == scenario.Disrupt || step.Hold.What.IsOfWatches() {
			effort += disturbance
		}
	}
	return fmt.Sprintf("%06d %s", effort, s.caseID(check.Case{Steps: steps}))
}

// switchCreates has the sample's own too.
func (s *subject) switchCreates() sets.Set[digest] {
	s.switchesListed.Do(func() {
		s.switches = sets.New(digestOf(scenario.Create(s.Sample)))
		for _, each := range s.Plan.Switches {
			s.switches.Insert(digestOf(scenario.Create(each.Resource)))
		}
	})
	return s.switches
}

// A pastOrder is what it takes to blame an order for a hang that shows only in the next.
type pastOrder struct {
	of      *subject
	steps   scenario.Scenario
	chained bool
}

// number returns the serial of a new order.
func (s *store) number(o order) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.past = append(s.past, pastOrder{o.of, o.steps, o.chained})
	return len(s.past)
}

func (s *store) noteOutages(o order, t *trace.Trace) {
	crash, crashed := logs.CrashIn(t)
	s.mu.Lock()
	defer s.mu.Unlock()
	note := func(of *subject, steps scenario.Scenario, outage check.Outage) {
		// What an upgrade, a disruption or a missing permission causes is reported by the check that asked for it.
		if first := steps[0]; len(first.Objects) > 0 && !first.OwnRole && !steps.Upgrades() && !steps.Disrupts() {
			s.outages[of] = append(s.outages[of], outage)
		}
	}
	if crashed {
		note(o.of, o.steps, check.Outage{Steps: o.steps[:crash.Step+1], Crash: &crash})
	} else if t.Hung && !o.chained { // any edit of a chain may be to blame
		note(o.of, o.steps, check.Outage{Steps: o.steps})
	}
	if t.HungAfter > 0 {
		earlier := s.past[t.HungAfter-1]
		suspects := []scenario.Scenario{earlier.steps}
		if earlier.chained {
			suspects = earlier.of.splitByField(earlier.steps)
		}
		for _, steps := range suspects {
			note(earlier.of, steps, check.Outage{Steps: steps})
		}
	}
}
