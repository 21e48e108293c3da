package search

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// With many switches on at once, one edit of a field meets them all. That takes as many cases
// as there are fields, where each pair of a field and a switch would take their product.

// A combination is switches that work together.
type combination []seed

// children has as many of each kind as any of its switches gives alone.
func (all combination) children() kindCounts {
	most := kindCounts{}
	for _, s := range all {
		for kind, n := range s.children {
			most[kind] = max(most[kind], n)
		}
	}
	return most
}

type combiner struct {
	env check.Env
	run check.Tracer
	// controls are a few edits that work on the sample. A switch that keeps them from working pauses the operator.
	controls []plan.Edit
	// usual is what may be wrong with any resource, since it is with the sample.
	usual flaws
}

func newCombiner(env check.Env, run check.Tracer) *combiner {
	const enough = 3
	c := &combiner{env: env, run: run}
	edits := slices.DeleteFunc(slices.Clone(env.Controls), func(edit plan.Edit) bool {
		isSwitch := slices.ContainsFunc(env.Plan.Switches, func(s plan.Switch) bool { return s.Field == edit.Field && s.Sort != plan.Value })
		return isSwitch || strings.HasPrefix(edit.Field, "metadata.") || !reflect.DeepEqual(edit.Before, env.Sample)
	})
	for edit, t := range env.TryEdits(edits) {
		if env.CarriedOut(t) && env.HadEffect(check.EditCase(edit), t) {
			if c.controls = append(c.controls, edit); len(c.controls) == enough {
				break
			}
		}
	}
	c.usual, _ = c.try(env.Sample)
	return c
}

func (c *combiner) resource(all combination) field.Object {
	resource := c.env.Sample
	for _, s := range all {
		resource = field.Carry(c.env.Sample, s.Resource, resource)
	}
	return resource
}

// conflicts reports whether a switch would overwrite what the others have set, or adds nothing to it.
func (c *combiner) conflicts(all combination, s seed) bool {
	resource := c.resource(all)
	set, changes := field.Changes(c.env.Sample, resource), field.Changes(resource, field.Carry(c.env.Sample, s.Resource, resource))
	return len(changes) == 0 || slices.ContainsFunc(changes, func(path field.Path) bool {
		return slices.ContainsFunc(set, func(other field.Path) bool { return slices.Equal(path, other) })
	})
}

// grow adds as many of the seeds as work together, by halves. It returns those that it left out for a conflict or a failure.
func (c *combiner) grow(base combination, seeds []seed) (grown combination, left []seed) {
	grown = slices.Clone(base)
	for _, s := range seeds {
		if c.conflicts(grown, s) {
			left = append(left, s)
		} else {
			grown = append(grown, s)
		}
	}
	added := grown[len(base):]
	switch {
	case len(added) == 0 || c.worksTogether(grown):
		return grown, left
	case len(added) == 1:
		return base, append(left, added...)
	}
	var second combination
	var failedInSecond []seed
	var trying sync.WaitGroup
	trying.Go(func() { second, failedInSecond = c.grow(base, added[len(added)/2:]) })
	first, failed := c.grow(base, added[:len(added)/2])
	trying.Wait()
	if len(first) == len(base) {
		return second, slices.Concat(failed, failedInSecond, left)
	}
	// What fails only beside the first half is sought within the second.
	grown, clashing := c.grow(first, second[len(base):])
	return grown, slices.Concat(failed, failedInSecond, clashing, left)
}

func (c *combiner) worksTogether(all combination) bool {
	flaws, created := c.try(c.resource(all))
	return works(c.env, created) && flaws&^c.usual == 0 && len(all.children().beyond(countKindsIn(created))) == 0
}

// flaws are those that only a reconcile or an edit brings out. Each would make every case of a variant look wrong.
type flaws int

const (
	// changesAtRest is a child that a reconcile changes, as when two parts of the spec ask for one name.
	changesAtRest flaws = 1 << iota
	editFails
	editIgnored
)

func (c *combiner) try(resource field.Object) (found flaws, created *trace.Trace) {
	scenarios := []scenario.Scenario{scenario.Create(resource).Then(c.env.Reconcile())}
	if edits := plan.Rebased(c.controls, c.env.Sample, resource); len(edits) > 0 {
		scenarios = append(scenarios, scenario.Edit(edits[0].Before, edits[0].After))
	}
	traces := c.run(scenarios...)
	if slices.ContainsFunc(objects.Updates(traces[0], 1), func(u objects.Update) bool { return u.OfContent && !u.Is(c.env.Ref) }) {
		found |= changesAtRest
	}
	for _, edited := range traces[1:] {
		if !works(c.env, edited) {
			found |= editFails
		}
		if !c.env.Noise.Affects(compare.StateOf(edited.Until(1)), compare.StateOf(edited)) {
			found |= editIgnored
		}
	}
	return found, traces[0]
}
