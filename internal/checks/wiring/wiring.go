// Package wiring is the check that the children make sense together.
package wiring

import (
	"cmp"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Check is the check wiring.
var Check = &check.Check{
	Name:    "wiring",
	Promise: "The children make sense together: selectors match pods, and what they name exists.",
	Doc: `The children of the sample, and of each spec that an edit gives, are held against
one another. Selectors must match pods. Ports, Services, keys, volumes and
ServiceAccounts that the operator names must exist. A disruption budget that it
chose must let a node be drained. What the resource itself names is the user's.

The bug: a port can be set, and one place keeps the default.

    ContainerPort: spec.Port
    ...
    TargetPort: intstr.FromInt32(defaultPort)

The fix: name each port, selector and child in one function, and use that
wherever it is referred to.`,
	Scope:   check.SomeFields,
	Plan:    planCases,
	Judge:   judge,
	Passive: true,
}

// planCases has a case for each sort of wire of the sample, so that one that is broken hides no other.
func planCases(env check.Env) (cases []check.Case, _ string) {
	for _, w := range wiresOf(readChildren(env, env.Baseline)) {
		isKnown := slices.ContainsFunc(cases, func(c check.Case) bool { return c.About == w.sort })
		if !isKnown && !w.onlyIfUsual && env.Inherited[compare.KeyOf(w.from)] == nil {
			cases = append(cases, check.Case{About: w.sort, Steps: scenario.Create(env.Sample)})
		}
	}
	if len(cases) == 0 && len(env.OwnChildren(env.Baseline)) < 2 && env.Origin == nil {
		return nil, "it has no children that could refer to one another"
	}
	tried := map[string]bool{string(field.Encode(env.Sample)): true}
	for _, edit := range env.Plan.Edits {
		if after := string(field.Encode(edit.After)); !tried[after] {
			tried[after], cases = true, append(cases, check.EditCase(edit))
		}
	}
	return cases, ""
}

// judge looks only at a fresh resource. That an edited one ends alike is for the check update.
func judge(env check.Env, c check.Case) check.Verdict {
	resource := c.Steps.LastResource()
	steps := scenario.Create(resource).Then(scenario.OneMoreChance())
	t := env.Run(steps)
	if !env.CarriedOut(t) {
		return check.Verdict{}
	}
	now := readChildren(env, t)
	wires := slices.DeleteFunc(wiresOf(now), func(w wire) bool { return c.About != "" && w.sort != c.About })
	if len(wires) == 0 {
		return check.Verdict{}
	}
	var violations []check.Violation
	broken := slices.DeleteFunc(wires, func(w wire) bool { return w.holds || w.isNamedBy(resource) })
	if len(broken) > 0 {
		broken = againstSample(broken, c, now, readChildren(env, env.Explore(scenario.Create(env.Sample))))
	}
	slices.SortStableFunc(broken, func(a, b wire) int { return cmp.Compare(a.severity, b.severity) })
	for _, w := range broken {
		if w.sort == broken[0].sort {
			violations = append(violations, w.violation(c, &check.Attempt{Steps: steps, Trace: t, Shortfall: check.Mishandled}))
		}
	}
	verdict := check.Violates(violations...)
	verdict.Effect = c.IsEdit() && env.Noise.Affects(env.Children, compare.StateOf(t))
	return verdict
}
