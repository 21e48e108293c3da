package data

import (
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

func planLive(env, simulated check.Env) (cases []check.Case, _ string) {
	if env.Baseline.Last().Data == nil {
		return nil, "seatrial.yaml has no commands under data"
	}
	// A user who asks for fewer pods or claims, or names another claim, may mean to give data up.
	usual := objects.AtEnd(simulated.Baseline)
	edits := slices.DeleteFunc(slices.Clone(env.Plan.Edits), func(edit plan.Edit) bool {
		fresh := objects.AtEnd(simulated.Survey(scenario.Create(edit.After))[0])
		return !reflect.DeepEqual(edit.Before, env.Sample) || len(fresh.Pods()) < len(usual.Pods()) || len(fresh.MountedClaims()) < len(usual.MountedClaims()) ||
			!fresh.MountedClaims().IsSuperset(usual.MountedClaims()) && slices.ContainsFunc(fresh.MountedClaims().UnsortedList(), check.EditCase(edit).Spells)
	})
	cases = append(check.EditCases(edits), scalings(simulated)...)
	if env.HasPrevious {
		cases = append(cases, check.Case{Aspect: upgraded, Steps: scenario.Create(env.Sample).Then(scenario.Step{Verb: scenario.Upgrade})})
	}
	for _, c := range setup.LiveDisruptions(env, simulated) {
		if c.About == setup.WithClaims || c.Aspect != check.Aspect(scenario.DeleteAll) {
			cases = append(cases, c)
		}
	}
	return append(cases, crashesAmidRollout(env, edits)...), ""
}

// scalings go up and back with each number that gives more pods.
func scalings(simulated check.Env) (cases []check.Case) {
	const most = 3
	stored, pods := simulated.Baseline.Stored(simulated.Ref), len(objects.AtEnd(simulated.Baseline).Pods())
	var tried []string
	for _, edit := range simulated.Plan.Edits {
		changes := field.Changes(simulated.Sample, edit.After)
		if len(changes) != 1 || edit.Field != edit.Root || slices.Contains(tried, edit.Field) || len(cases) == most {
			continue
		}
		value, _ := field.Get(stored, changes[0])
		from, isNumber := value.(int64)
		if tried = append(tried, edit.Field); !isNumber {
			continue
		}
		for _, to := range []int64{from + 1, from + 2} { // a quorum may have to stay odd
			edit.Before, edit.After = field.With(simulated.Sample, changes[0], from), field.With(simulated.Sample, changes[0], to)
			if t := simulated.Survey(scenario.Create(edit.After))[0]; simulated.CarriedOut(t) && len(objects.AtEnd(t).Pods()) > pods {
				cases = append(cases, check.Case{Field: edit.Field, Root: edit.Root, Aspect: scaled, Steps: setup.ThereAndBack(edit)})
				break
			}
		}
	}
	return cases
}

// crashesAmidRollout kills the operator in the first edit that replaces pods: after its first write of a child, and after the middle one.
func crashesAmidRollout(env check.Env, edits []plan.Edit) (cases []check.Case) {
	for edit, t := range env.TryEdits(edits) {
		if !setup.IsUp(env, t) || !replacesPods(t.Last()) {
			continue
		}
		writes := slices.DeleteFunc(setup.Writes(t.Last(), env.OwnChildren(t)), func(w setup.Write) bool { return w.Subresource != "" })
		for i, write := range writes {
			if i != 0 && i != len(writes)/2 {
				continue
			}
			steps := scenario.Edit(edit.Before, edit.After)
			steps[1] = steps[1].WithFault(write.Fault, scenario.Kill)
			cases = append(cases, check.Case{Field: edit.Field, Root: edit.Root, Aspect: crashed, Steps: steps})
		}
		break
	}
	return cases
}
