package runner

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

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
	smallest = t.c
	candidates := smaller(of.Sample, chk, smallest)
	for tries := 0; tries < mostTries && len(candidates) > 0; tries++ {
		candidate, s := candidates[0], r.session(of, p, "")
		s.dispensable = true
		if candidates = candidates[1:]; t.hasSameID(s.judge(ctx, chk, candidate), shown) {
			smallest, shrunk, candidates = candidate, true, smaller(of.Sample, chk, candidate)
		}
	}
	return smallest, shrunk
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
	versions := c.Steps.Resources()
	if chk.AnySteps && len(c.Steps) > 1 {
		for _, version := range versions {
			cases = append(cases, with(scenario.Create(version)))
		}
	} else if c.IsEdit() && reflect.DeepEqual(versions[1], sample) { // the other way round begins with the plain sample
		cases = append(cases, with(scenario.Edit(sample, versions[0])))
	}

	underTest := []field.Path{field.Keys("metadata", "name")}
	if c.Probe != nil {
		underTest = append(underTest, c.Probe.Path)
	}
	if c.Whole != nil {
		underTest = append(underTest, c.Whole)
	}
	var edited []field.Path
	for i := 1; i < len(versions); i++ {
		edited = append(edited, field.Changes(versions[i-1], versions[i])...)
	}
	// What the case sets up beside its edit, such as a switch or a sibling.
	for _, path := range slices.Backward(field.Changes(sample, versions[0])) {
		if !isUnderAny(path, underTest) && !isUnderAny(path, edited) {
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

func isUnderAny(path field.Path, parents []field.Path) bool {
	return slices.ContainsFunc(parents, func(parent field.Path) bool {
		return len(path) >= len(parent) && slices.Equal(path[:len(parent)], parent)
	})
}

// reverted gives path the value that it has in model, in each version of the resource from the given one on.
func reverted(c check.Case, path field.Path, model field.Object, from int) check.Case {
	revert := func(document json.RawMessage) json.RawMessage {
		if value, found := field.Get(model, path); found {
			return field.Encode(field.With(field.Decode(document), path, value))
		}
		return field.Encode(field.Without(field.Decode(document), path))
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
	if c.Probe != nil {
		c.Probe = &check.Probe{Path: c.Probe.Path, Marked: revert(c.Probe.Marked)}
	}
	return c
}
