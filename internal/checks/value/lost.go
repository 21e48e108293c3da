package value

import (
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

// judgeLost looks for a setting for pods that changes nothing. Most fields that change nothing are for a part that is not
// there, so it takes two controls: a setting beside it does reach a pod, and no switch around it lets this one through.
func judgeLost(env check.Env, c check.Case, steps scenario.Scenario) check.Verdict {
	i := slices.IndexFunc(env.Plan.PodSettings, func(s plan.PodSetting) bool { return s.Field == c.Field })
	if i < 0 {
		return check.CannotTell("the schema no longer has that field as a setting for pods")
	}
	setting, with := env.Plan.PodSettings[i], c.Steps.LastResource()
	without := field.Without(with, setting.Path)
	written, _ := field.Get(with, setting.Path)
	arrives := func(t *trace.Trace, lacking func() *trace.Trace) bool {
		return isSent(t, written) || env.Noise.Affects(compare.StateOf(lacking()), compare.StateOf(t))
	}
	unset := func() *trace.Trace { return env.Explore(scenario.Create(without)) }

	t := env.Run(steps)
	switch {
	case !env.CarriedOut(t):
		return check.Verdict{}
	case arrives(t, unset):
		return check.Verdict{Outcome: check.Pass, Effect: true}
	case status.IsUnfinished(t.Stored(env.Ref)): // its pods may be yet to come
		return check.Verdict{}
	}
	workload, sibling, found := reachedBySibling(env, setting, without, unset())
	if !found {
		return check.Verdict{}
	}
	var controls []scenario.Scenario
	for _, s := range setting.Switches {
		controls = append(controls, scenario.Create(s.On(with)), scenario.Create(s.On(without)))
	}
	for pair := range slices.Chunk(env.Survey(controls...), 2) {
		if env.CarriedOut(pair[0]) && arrives(pair[0], func() *trace.Trace { return pair[1] }) {
			return check.Verdict{Outcome: check.Pass, Effect: true}
		}
	}
	verdict := check.Violates(check.Violation{
		Symptom: c.Field + " " + string(lost), Severity: check.Warning,
		Objects: []check.Evidence{{Ref: workload, Want: written}},
		Attempt: &check.Attempt{Steps: steps, Trace: t, Fresh: t, Control: unset(), Shortfall: check.Mishandled},
		Message: "A setting for pods reaches no child, though " + sibling + " beside it does, and no switch lets it through.",
		Fix:     "Pass it on to the pods. If it needs another field to take effect, say so in its description.",
	})
	verdict.Effect = false
	return verdict
}

// isSent reports whether the operator wrote a distinctive part of the value to any child, be that gone by now.
func isSent(t *trace.Trace, value any) bool {
	for _, step := range t.Steps {
		for _, v := range step.Versions {
			if v.Created && v.Writer == trace.Operator && slices.ContainsFunc(scalarsOf(value), func(text string) bool {
				return plan.IsMadeUp(text) && strings.Contains(string(v.Object), text)
			}) {
				return true
			}
		}
	}
	return false
}

// reachedBySibling returns a child with pods that another setting of the same object changes.
func reachedBySibling(env check.Env, setting plan.PodSetting, without field.Object, unset *trace.Trace) (_ scenario.Ref, sibling string, found bool) {
	before := compare.StateOf(unset)
	for _, s := range setting.Siblings {
		t := env.Survey(scenario.Create(s.On(without)))[0]
		after := compare.StateOf(t)
		for _, key := range before.Keys() {
			hasPods := objects.IsWorkload(key.Kind) || key.Kind == "Pod"
			if hasPods && env.CarriedOut(t) && after[key] != nil && env.Noise.Affects(compare.State{key: before[key]}, compare.State{key: after[key]}) {
				return before[key].Ref, s.Path.LastKey(), true
			}
		}
	}
	return scenario.Ref{}, "", false
}
