package runner

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
)

// shrink leaves out of a case whatever its violation does not need, within a few shared runs.
func (r *Runner) shrink(ctx context.Context, t *task, shown judgement) (smallest check.Case, shrunk bool) {
	const mostTries = 12
	of, chk, p := t.plan.subject, t.plan.check, screening
	if shown.late { // it takes the optional steps to see that
		p = recheck
	}
	stillShows := func(candidate check.Case) bool {
		s := r.session(of, p, "")
		s.dispensable = true
		return t.hasSameID(s.judge(ctx, chk, candidate), shown)
	}
	smallest = withoutIdleSwitches(of.Sample, t.c, stillShows)
	candidates := smaller(of.Sample, chk, smallest)
	for tried := map[digest]bool{}; len(tried) < mostTries && len(candidates) > 0; {
		candidate, key := candidates[0], digestOf(candidates[0])
		if candidates = candidates[1:]; tried[key] {
			continue
		}
		if tried[key] = true; stillShows(candidate) {
			smallest, candidates = candidate, smaller(of.Sample, chk, candidate)
		}
	}
	return smallest, digestOf(smallest) != digestOf(t.c)
}

// withoutIdleSwitches shrinks a case of a variant, which has many switches on, of which few matter. It takes
// out groups of them side by side, and splits each group that has to stay.
func withoutIdleSwitches(sample field.Object, c check.Case, stillShows func(check.Case) bool) check.Case {
	const split = 4
	without := func(groups ...[]field.Path) check.Case {
		smaller := c
		for _, path := range slices.Backward(slices.Concat(groups...)) {
			smaller = reverted(smaller, path, sample, 0)
		}
		return smaller
	}
	_, kept := editedAndKept(c)
	groups := [][]field.Path{setupOf(sample, c.Steps.Resources()[0], kept)}
	// The case of a review has no start, though it may come from a variant.
	if c.Start == nil && len(groups[0]) <= split {
		return c
	}
	for len(groups) > 0 {
		isIdle := make([]bool, len(groups))
		var trying sync.WaitGroup
		for i, group := range groups {
			trying.Go(func() { isIdle[i] = len(group) > 0 && stillShows(without(group)) })
		}
		trying.Wait()
		var idle, next [][]field.Path
		for i, group := range groups {
			if isIdle[i] {
				idle = append(idle, group)
			} else if len(group) > 1 {
				next = slices.AppendSeq(next, slices.Chunk(group, (len(group)+split-1)/split))
			}
		}
		if len(idle) > 1 && !stillShows(without(idle...)) { // either of two switches will do
			idle, next = idle[:1], append(next, idle[1:]...)
		}
		c, groups = without(idle...), next
	}
	return c
}

// hasSameID keeps a smaller case from standing for a violation if it shows only a milder form.
func (t *task) hasSameID(a, b judgement) bool {
	return a.showsSameAs(b) && t.plan.idOf(a.violation, a.violation.Symptom) == t.plan.idOf(b.violation, b.violation.Symptom)
}

// smaller returns cases that each leave out one thing of c, the boldest first.
func smaller(sample field.Object, chk *check.Check, c check.Case) (cases []check.Case) {
	with := func(steps scenario.Scenario) check.Case {
		other := c
		other.Steps = steps
		return other
	}
	if chk.Simpler != nil {
		cases = chk.Simpler(c)
	}
	versions := c.Steps.Resources()
	if chk.AnySteps && len(c.Steps) > 1 {
		for _, version := range versions {
			cases = append(cases, with(scenario.Create(version)))
		}
	} else if c.IsEdit() && reflect.DeepEqual(versions[1], sample) { // the other way round begins with the plain sample
		cases = append(cases, with(scenario.Edit(sample, versions[0])))
	}

	edited, kept := editedAndKept(c)
	// What the case sets up beside its edit, such as a switch or a sibling.
	for _, path := range slices.Backward(field.Changes(sample, versions[0])) {
		if !isUnderAny(path, kept) {
			cases = append(cases, reverted(c, path, sample, 0))
		}
	}
	if c.Field != "" && len(versions) == 2 && len(edited) > 1 && c.Whole == nil {
		for _, path := range slices.Backward(edited) {
			cases = append(cases, reverted(c, path, versions[0], 1))
		}
	}
	return cases
}

// editedAndKept returns the paths that a case edits, and those with the others that are under test.
func editedAndKept(c check.Case) (edited, kept []field.Path) {
	kept = []field.Path{field.Keys("metadata", "name")}
	if c.Probe != nil {
		kept = append(kept, c.Probe.Path)
	}
	if c.Whole != nil {
		kept = append(kept, c.Whole)
	}
	versions := c.Steps.Resources()
	for i := 1; i < len(versions); i++ {
		edited = append(edited, field.Changes(versions[i-1], versions[i])...)
	}
	return edited, append(kept, edited...)
}

// setupOf returns the largest parts in which a resource differs from the sample, and that hold none of the kept paths.
func setupOf(sample, resource field.Object, kept []field.Path) (parts []field.Path) {
	outermost := field.Outermost(sample, resource)
	for _, path := range field.Changes(sample, resource) {
		end := len(outermost[slices.IndexFunc(outermost, func(outer field.Path) bool { return outer.Holds(path) })])
		for end < len(path) && slices.ContainsFunc(kept, path[:end].Holds) {
			end++
		}
		if !isUnderAny(path, kept) {
			parts = append(parts, path[:end])
		}
	}
	return slices.CompactFunc(parts, slices.Equal)
}

func isUnderAny(path field.Path, parents []field.Path) bool {
	return slices.ContainsFunc(parents, func(parent field.Path) bool { return parent.Holds(path) })
}

// reverted gives path the value that it has in model, in each version of the resource from the given one on.
func reverted(c check.Case, path field.Path, model field.Object, from int) check.Case {
	revert := func(document json.RawMessage) json.RawMessage {
		return field.Encode(field.As(model, field.Decode(document), path))
	}
	c.Steps = slices.Clone(c.Steps)
	version := 0
	for i, step := range c.Steps {
		if step.Verb != scenario.Apply {
			continue
		}
		if version++; version > from {
			c.Steps[i].Objects = []json.RawMessage{revert(step.Objects[0])}
		}
	}
	if c.Start != nil && from == 0 {
		if c.Start = revert(c.Start); reflect.DeepEqual(field.Decode(c.Start), model) {
			c.Start = nil
		}
	}
	if c.Probe != nil {
		c.Probe = &check.Probe{Path: c.Probe.Path, Marked: revert(c.Probe.Marked)}
	}
	return c
}
