package check

import (
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// Smaller returns experiments that each leave out one thing of e, the boldest first.
func (s *Subject) Smaller(c *Check, e Experiment) (smaller []Experiment) {
	if c != panics && c != update || e.Aspect != "" { // the others choose their own steps
		return nil
	}
	versions := e.resources()
	if c == panics && len(e.Steps) > 1 {
		for _, version := range versions {
			smaller = append(smaller, e.with(Create(version)))
		}
	}
	last := len(versions) - 1
	if c == update && reflect.DeepEqual(versions[last], s.Sample) { // the other way round begins with the plain sample
		smaller = append(smaller, e.with(trial.Case{apply(s.Sample), apply(versions[0])}))
	}
	edit := field.Changes(versions[0], versions[last])
	// What the experiment sets up beside its edit, such as a switch or a sibling.
	for _, path := range slices.Backward(field.Changes(s.Sample, versions[0])) {
		if !slices.ContainsFunc(edit, func(p field.Path) bool { return reflect.DeepEqual(p, path) }) {
			smaller = append(smaller, e.reverted(path, s.Sample, versions, 0))
		}
	}
	if len(edit) > 1 {
		for _, path := range slices.Backward(edit) {
			smaller = append(smaller, e.reverted(path, versions[0], versions, last))
		}
	}
	return smaller
}

func (e Experiment) with(steps trial.Case) Experiment {
	e.Steps = steps
	return e
}

// reverted gives path the value that it has in model, in each version from the given one on.
func (e Experiment) reverted(path field.Path, model field.Object, versions []field.Object, from int) Experiment {
	steps, next := slices.Clone(e.Steps), 0
	for i, step := range steps {
		if step.Verb != trial.Apply {
			continue
		}
		if next >= from {
			resource := field.Without(versions[next], path)
			if value, found := field.Get(model, path); found {
				resource = field.With(versions[next], path, value)
			}
			steps[i].Objects = apply(resource).Objects
		}
		next++
	}
	return e.with(steps)
}
