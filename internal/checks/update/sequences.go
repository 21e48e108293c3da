package update

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

const inSequence check.Aspect = "sequence"

const sequenceFix = "Decide from the spec and from the children as they are now. Remember nothing by the resource's name, and mark as done only the generation that you read."

func planSequences(env check.Env) (cases []check.Case) {
	add := func(name string, edit plan.Edit, steps scenario.Scenario) {
		if slices.ContainsFunc(env.Plan.Edits, func(inFocus plan.Edit) bool { return inFocus.Field == edit.Field }) {
			cases = append(cases, check.Case{Field: edit.Field, Root: edit.Root, Aspect: inSequence, About: name, Steps: steps})
		}
	}
	for _, trip := range setup.RoundTrips(env) {
		add(trip.Name, trip.Edit, trip.Steps)
	}
	env.Controls = nil // the edits must be in focus
	working := setup.WorkingEdits(env)
	if len(working) == 0 {
		return cases
	}
	deletion := scenario.Step{Verb: scenario.Delete, Target: &env.Ref}
	edit := working[0]
	before, after := scenario.Applying(edit.Before), scenario.Applying(edit.After)
	add(setup.Recreated, edit.Edit, scenario.Scenario{after, deletion, before})

	t := env.Explore(scenario.Scenario{before, after})
	for _, w := range firstAndLast(setup.Writes(t.Last(), edit.Children)) {
		add("a second edit in the middle of a reconcile", edit.Edit, scenario.Scenario{before, after.WithFault(w, scenario.Delay), before})
	}
	if writes := firstAndLast(setup.Writes(t.Steps[0], edit.Children)); len(writes) > 0 {
		halfCreated := before.WithFault(writes[len(writes)-1], scenario.Delay)
		add("a second edit in the middle of a reconcile", edit.Edit, scenario.Scenario{halfCreated, after})
		add("a deletion in the middle of a reconcile", edit.Edit, scenario.Scenario{halfCreated, deletion, after})
	}
	if i := slices.IndexFunc(working, func(e setup.WorkingEdit) bool { return replacesPods(env.Explore(scenario.Edit(e.Before, e.After))) }); i >= 0 {
		edit, slowPods := working[i], scenario.Hold{What: scenario.Pods}
		add("a second edit in the middle of a rollout", edit.Edit, setup.ThereAndBack(edit.Edit).Holding(1, slowPods).Then(scenario.Step{Verb: scenario.Wait}))
		add("a deletion in the middle of a rollout", edit.Edit, scenario.Edit(edit.Before, edit.After).Then(deletion).Holding(1, slowPods).Then(scenario.Applying(edit.Before)))
	}
	return cases
}

// firstAndLast are among the first writes to each child.
func firstAndLast(writes []setup.Write) []scenario.Fault {
	writes = slices.DeleteFunc(writes, func(w setup.Write) bool { return w.Name == "" || w.Nth > 1 || w.Repeated })
	if len(writes) == 0 {
		return nil
	}
	return slices.Compact([]scenario.Fault{writes[0].Fault, writes[len(writes)-1].Fault})
}

func replacesPods(edited *trace.Trace) bool {
	return slices.ContainsFunc(edited.Last().Versions, func(v trace.Version) bool { return v.Ref.Kind == "Pod" && v.Deleted })
}

// simpler takes out the fault and the holds, or one step.
func simpler(c check.Case) (cases []check.Case) {
	if c.Aspect != inSequence {
		return nil
	}
	with := func(steps scenario.Scenario) {
		if other := c; !reflect.DeepEqual(steps, c.Steps) && steps[0].Verb == scenario.Apply {
			other.Steps = steps
			cases = append(cases, other)
		}
	}
	calm := c.Steps.Undisturbed()
	calm[0].Fault = nil
	with(calm)
	for i := range len(c.Steps) - 1 {
		with(slices.Delete(slices.Clone(c.Steps), i, i+1))
	}
	return cases
}

func judgeSequence(env check.Env, c check.Case) check.Verdict {
	resources := c.Steps.Resources()
	last := len(c.Steps) - 1
	if len(resources) < 2 || c.Steps[last].Verb == scenario.Delete || c.Steps[last].Hold.What != "" || c.Steps[last].Fault != nil {
		return check.Verdict{}
	}
	for c.Steps[last].Verb != scenario.Apply {
		last--
	}
	steps := c.Steps.Then(env.LastChances()...)
	t, fresh := setup.RunWithFresh(env, steps)
	if t.Broken == "" && (t.Last().End == trace.Rejected || c.Steps.HasFault() && !slices.ContainsFunc(t.Steps, func(s trace.Step) bool { return s.FaultInjected })) {
		return check.Verdict{} // as when the first resource is still being deleted, which is for the check deletion
	}
	if verdict, unusable := check.Unusable(append(fresh, t)...); unusable {
		return check.CannotTell("%s", verdict.Reason)
	}
	// The operator may or may not have got to the spec before the last, so a create of that stands for what it would leave.
	previous := resources[len(resources)-2]
	edit := compare.Edit{Before: compare.StateOf(env.Explore(scenario.Create(previous))), Fresh: setup.States(fresh)}
	edit.Old, edit.New = check.Case{Steps: scenario.Edit(previous, resources[len(resources)-1])}.ChangedValues()
	wrong, shortfall := setup.Lasting(c.Steps, t, func(t *trace.Trace) []compare.Difference {
		edit.After = compare.StateOf(t)
		return slices.DeleteFunc(differences(env, t, edit), func(d compare.Difference) bool { return outlivedDeletion(c.Steps, t, edit.After[d.Key]) })
	})
	if len(wrong) == 0 {
		return check.Verdict{Outcome: check.Pass, Effect: env.Noise.Affects(edit.Before, edit.Fresh[0])}
	}
	if anyFailsAlone(env, c.Steps) {
		return check.Verdict{}
	}
	lead, symptom := setup.Lead(wrong)
	severity, until := setup.UntilRestart(shortfall)
	attempt := check.Attempt{Steps: steps, Trace: t, From: last, Fresh: fresh[0], Rejected: env.NewRejections(t.From(last)...)}
	return check.Violates(check.Violation{
		Symptom: "sequence " + symptom, Severity: severity, Objects: check.EvidenceOf(wrong), Keys: check.KeysOf(wrong), Attempt: attempt.Short(shortfall, wrong...),
		Message: fmt.Sprintf("After %q, %s%s, though each change works by itself.", c.About, setup.InWords(lead), until), Fix: sequenceFix,
	})
}

// outlivedDeletion is true of a child that a plain deletion leaves too, such as a PVC. The next resource finds it there.
func outlivedDeletion(steps scenario.Scenario, t *trace.Trace, child *compare.Child) bool {
	i := slices.IndexFunc(steps, func(step scenario.Step) bool { return step.Verb == scenario.Delete })
	return i >= 0 && child != nil && objects.AtEnd(t.Until(i+1)).WithUID(child.UID) != nil
}

// anyFailsAlone reports whether one of a sequence's edits is not carried out on a new resource either.
func anyFailsAlone(env check.Env, steps scenario.Scenario) bool {
	trigger := env.LastChances()[0]
	env.RunAll, trigger.Optional = env.ExploreAll, false
	for i := 1; i < len(steps); i++ {
		if steps[i-1].Verb != scenario.Apply || steps[i].Verb != scenario.Apply {
			continue
		}
		alone := check.Case{Steps: scenario.Scenario{{Verb: scenario.Apply, Objects: steps[i-1].Objects}, {Verb: scenario.Apply, Objects: steps[i].Objects}}}
		t, fresh := setup.RunWithFresh(env, alone.Steps.Then(trigger))
		if !env.CarriedOut(t) || !check.IsUsable(fresh[0]) {
			return true
		}
		edit := compare.Edit{Before: compare.StateOf(t.Until(editStep)), After: compare.StateOf(t), Fresh: setup.States(fresh)}
		if edit.Old, edit.New = alone.ChangedValues(); len(differences(env, t, edit)) > 0 {
			return true
		}
	}
	return false
}
