// Package restart is the check that a crash or a failed write changes nothing in the end.
package restart

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Check is the check restart.
var Check = &check.Check{
	Name:    "restart",
	Promise: "An operator that is killed after any one write still reaches the same end state.",
	Doc: `For a create, an edit and a delete, the operator is killed after each of its
writes in turn, and started again. So it is amid each kind of edit that deletes
or replaces a child. A write also fails with a conflict or a 500, and one
succeeds while its reply is lost. The end must equal the undisturbed one.

The bug: one write decides whether another is made. After a crash between the
two, the first is done, and the second never happens.

    if changed := r.updateConfigMap(ctx, cluster); changed {
        r.restartPods(ctx, cluster)
    }

The fix: decide each write from the spec and from what is there now, never from
what this reconcile did. Here: put a checksum of the configuration in the pod
template. The kit's child.Syncer.Sync applies every child each time.`,
	OutsideFix: "Expect any call to fail, or to succeed with no reply. Look for what you have made before you make it, and record a step as done only after it is.",
	Plan:       planCases,
	Judge:      judge,
	Diagnose:   diagnose,
}

const disturbed check.Aspect = "disturbed"

const decideAnew = "Decide each write from the spec and from what is there now, not from what this reconcile has just done. The kit's child.Syncer.Sync does."

func planCases(env check.Env) (cases []check.Case, _ string) {
	all := []scenario.Scenario{env.CreateAndDelete(env.Sample)}
	if env.First { // the samples are created together
		all = append(all, scenario.Create(env.Sample))
	}
	if edits := setup.WorkingEdits(env); len(edits) > 0 {
		// A new configuration and the pods that must read it are the two writes that most often belong together.
		edit, found := setup.Reconfiguration(env, edits)
		if !found {
			edit = edits[0]
		}
		all = append(all, scenario.Edit(edit.Before, edit.After))
	}
	if edit, found := setup.OutsideEdit(env); found && env.Origin == nil {
		all = append(all, scenario.Edit(edit.Before, edit.After))
	}
	for i, t := range env.ExploreAll(all...) {
		if !check.IsUsable(t) {
			continue
		}
		writes := setup.Writes(t.Last(), env.OwnChildren(t.Until(1)))
		if env.Origin != nil { // the sample's cases have the writes that are not to a new child
			writes = slices.DeleteFunc(writes, func(w setup.Write) bool { return w.Name == "" })
		}
		cases = append(cases, faultsInLastStep(all[i], writes)...)
	}
	cases = append(cases, crashesAmidRemovals(env, all)...)
	cases = append(cases, env.ThroughScenarios("restart", func(steps scenario.Scenario) []check.Case {
		t := env.Explore(steps)
		if !check.IsUsable(t) {
			return nil
		}
		return faultsInLastStep(steps, setup.Writes(t.Last(), env.OwnChildren(t.Until(max(1, len(steps)-1)))))
	})...)
	if len(cases) == 0 {
		return nil, "the operator writes nothing of its own for it"
	}
	return cases, ""
}

// crashesAmidRemovals kills the operator at the writes around each delete, in the edits that are not among those done.
func crashesAmidRemovals(env check.Env, done []scenario.Scenario) (cases []check.Case) {
	const mostCrashes = 6
	for _, edit := range setup.Removals(env) {
		steps := scenario.Edit(edit.Before, edit.After)
		if slices.ContainsFunc(done, func(other scenario.Scenario) bool { return reflect.DeepEqual(other, steps) }) {
			continue
		}
		t, crashes := env.Explore(steps), 0
		writes := slices.DeleteFunc(setup.Writes(t.Last(), env.OwnChildren(t.Until(1))), func(w setup.Write) bool { return w.Subresource == "status" })
		for i, w := range writes {
			if crashes < mostCrashes && slices.ContainsFunc(writes[max(0, i-1):min(i+2, len(writes))], func(near setup.Write) bool { return near.Verb == "delete" }) {
				crashes, cases = crashes+1, append(cases, check.Case{Aspect: disturbed, Steps: steps[:1].Then(steps[1].WithFault(w.Fault, scenario.Kill))})
			}
		}
	}
	return cases
}

func faultsInLastStep(steps scenario.Scenario, writes []setup.Write) (cases []check.Case) {
	last := len(steps) - 1
	add := func(w setup.Write, fault scenario.FaultType) {
		cases = append(cases, check.Case{Aspect: disturbed, Steps: steps[:last].Then(steps[last].WithFault(w.Fault, fault))})
	}
	for _, i := range crashPoints(writes) {
		w := writes[i]
		// How often a status is written depends on timing. The write that follows marks the same place in every run.
		if w.Subresource == "status" && i+1 < len(writes) && writes[i+1].Subresource == "" && !writes[i+1].Repeated {
			add(writes[i+1], scenario.KillBefore)
		} else {
			add(w, scenario.Kill)
		}
	}
	if outside := slices.DeleteFunc(slices.Clone(writes), func(w setup.Write) bool { return !w.Outside }); len(outside) > 0 {
		add(outside[len(outside)-1], scenario.Failure)
		add(outside[max(0, slices.IndexFunc(outside, func(w setup.Write) bool { return w.Verb == "post" }))], scenario.LostReply)
		writes = slices.DeleteFunc(slices.Clone(writes), func(w setup.Write) bool { return w.Outside })
	}
	// Only an update carries a resourceVersion, and so can conflict.
	if i := slices.IndexFunc(writes, func(w setup.Write) bool { return w.Verb == "update" && !w.Repeated }); i >= 0 {
		add(writes[i], scenario.Conflict)
	}
	if proper := slices.DeleteFunc(slices.Clone(writes), func(w setup.Write) bool { return w.Subresource != "" }); len(proper) > 0 {
		add(proper[len(proper)-1], scenario.Failure)
		// To make an object twice is the danger, and greatest for one that has no fixed name.
		add(proper[max(0, slices.IndexFunc(proper, func(w setup.Write) bool { return w.Verb == "create" && w.Name == "" }))], scenario.LostReply)
	}
	return cases
}

// crashPoints are the places of all writes. Only of a long series, such as the creates of
// a thousand ConfigMaps, they are a part that is evenly spread from the first to the last.
func crashPoints(writes []setup.Write) (places []int) {
	const most = 32
	series := map[scenario.Fault][]int{}
	for i, w := range writes {
		key := scenario.Fault{Verb: w.Verb, Resource: w.Resource, Subresource: w.Subresource}
		series[key] = append(series[key], i)
	}
	for _, all := range series {
		for i := range most {
			places = append(places, all[i*(len(all)-1)/(most-1)])
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

func judge(env check.Env, c check.Case) check.Verdict {
	last := len(c.Steps) - 1
	if c.Steps[last].Fault == nil {
		return check.CannotTell("the case has no fault")
	}
	steps := c.Steps.Then(scenario.OneMoreChance())
	// The placebo runs as a step with a fault does, and nothing happens in it.
	calm, placebo := slices.Clone(steps), slices.Clone(steps)
	calm[last].Fault, placebo[last].Fault = nil, &scenario.Fault{}
	traces := env.RunAll(steps, calm)
	if len(setup.UnlikeEnd(env, traces[0], traces[1:])) > 0 { // a crash meets many races, so both sides run twice
		traces = append(traces, env.RunAll(placebo, steps)...)
	}
	if verdict, unusable := check.Unusable(traces...); unusable {
		return check.CannotTell("%s", verdict.Reason) // a webhook that died with the operator refuses nothing
	}
	if !traces[0].Steps[last].FaultInjected {
		return check.Verdict{}
	}
	if len(traces) == 2 {
		return check.Passed()
	}
	differences, again := setup.UnlikeEnd(env, traces[0], traces[1:3]), setup.UnlikeEnd(env, traces[3], traces[1:3])
	if len(differences) == 0 {
		return check.Passed()
	}
	v := violation(differences)
	if len(again) == 0 || violation(again).Symptom != v.Symptom {
		return check.CannotTell("each run of it ends in another way")
	}
	v.Attempt = &check.Attempt{Steps: steps, Trace: traces[0], From: last, Control: traces[1], Differences: differences}
	return check.Violates(v)
}

func violation(differences []compare.Difference) check.Violation {
	lead, symptom := setup.Lead(differences)
	v := check.Violation{
		Symptom: symptom, Severity: check.Error, AnyField: true, Objects: check.EvidenceOf(differences),
		Message: fmt.Sprintf("%s of the %s never ends as it does undisturbed.", lead.Area, lead.Ref.Kind),
		Fix:     decideAnew,
	}
	// A field that arrives undisturbed is not one that another check finds stale, even if they are neighbours.
	if !slices.ContainsFunc(differences, func(d compare.Difference) bool { return d.Path != "" }) {
		v.Keys = check.KeysOf(differences)
	}
	switch {
	case lead.IsLeft():
		v.Message = fmt.Sprintf("a %s is left that is not there undisturbed.", lead.Ref.Kind)
		v.Fix = "Give each child a name that follows from the resource, and record what you are about to make before you make it."
	case lead.IsAbsent():
		v.Message = fmt.Sprintf("the %s is never made.", lead.Ref.Kind)
	}
	v.Message = "After a crash or a failed write, " + v.Message
	return v
}
