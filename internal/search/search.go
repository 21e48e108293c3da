// Package search finds the variants of a sample that are worth going on from. It works in rounds, each of a bounded
// number of creates: every switch alone, then those that work together, then the refused ones again beside those.
// What it finds depends on the plan and on the traces, and not on the order in which they come.
package search

import (
	"iter"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

const (
	// mostShapes leaves out one with another kind of workload, which is always kept.
	mostShapes, mostCombinations = 2, 2
	mostCombined, mostRebased    = 48, 16
)

// A seed is a switch that works, with what a create showed of it.
type seed struct {
	plan.Switch
	children kindCounts
}

// Variants returns the shapes first. Their plans are left to the caller. The tracer hurry is for the few creates that wait for one another.
func Variants(env check.Env, hurry check.Tracer) (variants []plan.Variant) {
	if !check.IsUsable(env.Baseline) || len(env.Children) == 0 {
		return nil
	}
	var shaping, replacing, harmless, refused []seed
	usual, novelty := countKinds(env.Children), newNovelty(env.Baseline)
	for s, t := range eachCreate(env.Survey, env.Sample, env.Sample, env.Plan.Switches) {
		one := seed{s, countKindsIn(t)}
		switch gained := one.children.beyond(usual); {
		case !works(env, t):
			refused = append(refused, one)
		case len(usual.beyond(one.children)) > 0:
			if slices.ContainsFunc(gained, func(kind string) bool { return usual[kind] == 0 && runsPods(kind) }) {
				replacing = append(replacing, one)
			}
		case s.Sort != plan.Twin && slices.ContainsFunc(gained, func(kind string) bool { return usual[kind] == 0 || s.Sort != plan.Value }):
			shaping = append(shaping, one)
		default:
			harmless = append(harmless, one)
			novelty.add(one, t)
		}
	}

	if len(shaping)+len(harmless)+len(replacing) == 0 {
		return nil
	}
	c := newCombiner(env, hurry)
	var first combination
	for i := 0; i < mostShapes && len(shaping) > 0; i++ {
		var shape combination
		if shape, shaping = c.grow(combination{}, shaping); len(shape) > 0 {
			variants = append(variants, plan.Variant{Resource: c.resource(shape), IsShape: true})
		}
		if i == 0 {
			first = shape
		}
		// Another way to ask for the same children is no new shape.
		shaping = slices.DeleteFunc(shaping, func(s seed) bool { return s.Sort != plan.Choice && len(s.children.beyond(shape.children())) == 0 })
	}
	if len(replacing) > 0 {
		variants = append(variants, plan.Variant{Resource: replacing[0].Resource, IsShape: true})
	}

	// A switch that was refused may need the shape, so that goes before it. The shape gives way to the others.
	seeds, rebased := novelty.worthCombining(hurry, harmless), c.rebased(first, refused)
	seeds = seeds[:min(mostCombined, len(seeds))]
	for i := 0; i < mostCombinations && len(seeds)+len(rebased) > 0; i++ {
		var all combination
		all, seeds = c.grow(nil, seeds)
		withShape, _ := c.grow(all, first)
		withShape, _ = c.grow(withShape, rebased)
		if len(all) > 0 || len(withShape) > len(first) {
			variants = append(variants, plan.Variant{Resource: c.resource(withShape)})
		}
		seeds, rebased = slices.DeleteFunc(seeds, func(s seed) bool { return s.Sort != plan.Choice }), nil
	}
	return variants
}

// eachCreate creates a resource with each switch of the sample's, a few at a time.
func eachCreate(run check.Tracer, sample, resource field.Object, switches []plan.Switch) iter.Seq2[plan.Switch, *trace.Trace] {
	const batchSize = 32
	return func(yield func(plan.Switch, *trace.Trace) bool) {
		for batch := range slices.Chunk(switches, batchSize) {
			var creates []scenario.Scenario
			for _, s := range batch {
				creates = append(creates, scenario.Create(field.Carry(sample, s.Resource, resource)))
			}
			for i, t := range run(creates...) {
				if !yield(batch[i], t) {
					return
				}
			}
		}
	}
}

// rebased returns those of the refused switches that work beside the others.
func (c *combiner) rebased(onto combination, refused []seed) (seeds []seed) {
	var switches []plan.Switch
	for _, s := range refused {
		if len(onto) > 0 && len(switches) < mostRebased && s.Sort != plan.Value && !c.conflicts(onto, s) {
			switches = append(switches, s.Switch)
		}
	}
	for s, t := range eachCreate(c.run, c.env.Sample, c.resource(onto), switches) {
		if children := countKindsIn(t); works(c.env, t) && len(onto.children().beyond(children)) == 0 {
			seeds = append(seeds, seed{s, children})
		}
	}
	return seeds
}
