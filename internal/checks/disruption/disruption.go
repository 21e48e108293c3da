// Package disruption is the check that an operator heals after its pods, or the API server, were away.
package disruption

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
	"github.com/seatrial/seatrial/internal/volatile"
)

// Check is the check disruption.
var Check = &check.Check{
	Name:    "disruption",
	Promise: "After pods or the API server were away, the resource heals, and meanwhile it is not called ready.",
	Doc: `A pod is evicted, crashes, ends and stays, or comes back with a new address. All
pods go at once. A node is drained. The API server is away while the resource is
edited. The end must equal the undisturbed one. While no pod is ready, the status
may not say that the resource is. Live pods must come back, and take writes again.

The bug: any pod that exists counts, also one that the kubelet has ended.

    if len(pods.Items) < want { // one of them has the phase Failed
        r.Create(ctx, newPod(cluster))
    }

The fix: leave pods to a StatefulSet or a Deployment, and reach them by name and
not by address. Work out the status anew in each reconcile, as the kit's
stable.Ready does.`,
	Plan:     planCases,
	PlanLive: planLive,
	Judge:    judge,
	Diagnose: diagnose,
}

// apiServerAway is the aspect of the outage. Each other is a [scenario.Disruption].
const apiServerAway check.Aspect = "api-server"

const disruptStep = 1

// story begins a sentence about a case, and is empty for an unknown aspect.
func story(c check.Case) string {
	if c.Aspect == apiServerAway {
		return "After the API server was away during an edit"
	}
	return setup.Story(scenario.Disruption(c.Aspect))
}

const healFix = "Make each reconcile put right whatever it finds, pods that have ended too. A StatefulSet or a Deployment does that for its own."

func planCases(env check.Env) (cases []check.Case, _ string) {
	create := scenario.Create(env.Sample)
	add := func(what scenario.Disruption, target *scenario.Ref) {
		end := scenario.Step{Verb: scenario.Wait}
		if what == scenario.Drain {
			end = scenario.Step{Verb: scenario.Disrupt, Disruption: scenario.Uncordon}
		}
		// New containers stay unready for a step, or the operator might never see that anything was amiss.
		disrupt := scenario.Step{Verb: scenario.Disrupt, Disruption: what, Target: target, Hold: scenario.Hold{What: scenario.Pods}}
		cases = append(cases, check.Case{Aspect: check.Aspect(what), Steps: create.Then(disrupt, end)})
	}
	owners := podOwners(env)
	for _, owner := range owners {
		for _, what := range []scenario.Disruption{scenario.Evict, scenario.Fail, scenario.NewAddress} {
			add(what, &owner)
		}
	}
	if env.Origin != nil { // a shape may add pods, and the rest is as for the sample
		return cases, ""
	}
	if len(owners) > 0 {
		add(scenario.Crash, &owners[0])
		add(scenario.Drain, &owners[len(owners)-1]) // a DaemonSet, whose pods stay, comes first
		add(scenario.DeleteAll, nil)
	}
	away := scenario.Hold{What: scenario.APIServer}
	edit, found := setup.OutsideEdit(env)
	if edits := setup.WorkingEdits(env); len(edits) > 0 {
		edit, found = edits[0].Edit, true
	}
	if found {
		cases = append(cases, check.Case{Aspect: apiServerAway, Steps: scenario.Edit(edit.Before, edit.After).Holding(disruptStep, away).Then(scenario.Step{Verb: scenario.Wait})})
	}
	if len(cases) == 0 {
		return nil, "it has no pods, and no edit changes a child"
	}
	return cases, ""
}

// podOwners has one child of each kind that has pods which keep running.
func podOwners(env check.Env) (owners []scenario.Ref) {
	all, own := objects.AtEnd(env.Baseline), env.AllOwnChildren(env.Baseline)
	for _, key := range own.Keys() {
		hasPods := slices.ContainsFunc(all.Pods(), func(o *objects.Object) bool {
			root := all.Root(o)
			return root != nil && root.UID == own[key].UID && objects.IsServing(o.Pod())
		})
		if hasPods && !slices.ContainsFunc(owners, func(other scenario.Ref) bool { return other.Kind == key.Kind }) {
			owners = append(owners, key.InAnyRun(own[key].Ref))
		}
	}
	return owners
}

// diagnose takes a pod that is not replaced for one cause, however it was lost.
func diagnose(_ check.Env, c check.Case, v check.Violation) (check.Cause, bool) {
	if v.Fix == rejoinFix { // members that remember each other fail in other ways than those that start empty
		return check.Cause{Name: "does not rejoin " + c.About, Message: strings.TrimSpace("The application does not come back after it has lost pods "+c.About) + ".", Fix: rejoinFix}, true
	}
	return check.Cause{Name: "does not heal", Message: "The operator does not bring the resource back after a pod is lost.", Fix: healFix},
		v.Fix == healFix && c.Aspect != apiServerAway
}

func judge(env check.Env, c check.Case) check.Verdict {
	if env.IsLive {
		return judgeLive(env, c)
	}
	if len(c.Steps) != disruptStep+2 || story(c) == "" {
		return check.Verdict{}
	}
	whileDown := scenario.OneMoreChance()
	if c.Aspect != apiServerAway {
		whileDown.Hold = c.Steps[disruptStep].Hold
	}
	steps := slices.Insert(slices.Clone(c.Steps), disruptStep+1, whileDown).Then(scenario.OneMoreChance())
	traces := env.RunAll(steps, steps.Undisturbed())
	t, controls := traces[0], traces[1:]
	if crash, crashed := logs.CrashIn(t); crashed && crash.Step >= disruptStep && check.IsUsable(controls[0]) {
		return check.Violates(crashes(c, crash))
	}
	if verdict, unusable := check.Unusable(traces...); unusable {
		return check.CannotTell("%s", verdict.Reason)
	}
	if c.Aspect != apiServerAway && !t.Steps[disruptStep].FaultInjected {
		return check.Verdict{}
	}
	if len(wrongAtEnd(env, c, steps, t, controls)) > 0 { // it may give a pod some seconds to come back by itself
		steps = steps.Then(scenario.Step{Verb: scenario.Wait, Long: true, Optional: true}, scenario.OneMoreChance())
		traces = env.RunAll(steps, steps[:len(steps)-2].Undisturbed().Then(scenario.Step{Verb: scenario.Wait}))
		if verdict, unusable := check.Unusable(traces...); unusable {
			return check.CannotTell("%s", verdict.Reason)
		}
		t, controls = traces[0], append(controls, traces[1])
	}
	return check.Violates(append(wrongAtEnd(env, c, steps, t, controls), falselyReady(env, steps, t)...)...)
}

func crashes(c check.Case, crash logs.Crash) check.Violation {
	return check.Violation{
		Symptom: "crash " + crash.Signature(), Severity: check.Error, AnyField: true, Witnessed: true, Log: crash.Log, Keys: []string{check.KeyCrash(crash.Signature())},
		Message: story(c) + ", the operator crashes: " + crash.Message,
		Fix:     "Expect any request and any watch to fail, and a pod to be in any state. Return the error, and try again.",
	}
}

func wrongAtEnd(env check.Env, c check.Case, steps scenario.Scenario, t *trace.Trace, controls []*trace.Trace) (violations []check.Violation) {
	attempt := check.Attempt{Steps: steps, Trace: t, From: disruptStep, Control: controls[0]}
	add := func(symptom, words, fix string, evidence []check.Evidence, differences ...compare.Difference) {
		violations = append(violations, check.Violation{
			Symptom: symptom, Severity: check.Error, AnyField: true, Objects: evidence, Keys: check.KeysOf(differences), Fix: fix,
			Message: story(c) + ", " + words + ".", Attempt: attempt.Short(check.NotDone, differences...),
		})
	}
	differences, missing := setup.Unhealed(env, t, controls), setup.FewerPods(t, controls)
	if c.Aspect != apiServerAway {
		differences = setup.WithoutFailover(env, differences, t, controls[0])
	}
	isStatus := func(d compare.Difference) bool { return d.Ref == env.Ref }
	switch onlyPods := !slices.ContainsFunc(differences, func(d compare.Difference) bool { return !isStatus(d) && d.Ref.Kind != "Pod" }); {
	case len(missing) > 0 && onlyPods:
		add("fewer pods", "fewer pods are ready than before", healFix, missing)
		if slices.ContainsFunc(differences, isStatus) { // it says so, and may give the pod minutes before it replaces it
			violations[0].Severity = check.Warning
		}
	case len(differences) > 0:
		lead, symptom := setup.Lead(differences)
		add(symptom, setup.InWords(lead), healFix, check.EvidenceOf(differences), differences...)
	}
	if differences := oldAddresses(t); len(differences) > 0 {
		add(differences[0].Ref.Kind+" old address", fmt.Sprintf("the %s keeps a pod's old address", differences[0].Ref.Kind),
			"Reach a pod by its DNS name, or read its address anew in each reconcile, and watch the pods.", check.EvidenceOf(differences), differences...)
	}
	return violations
}

// oldAddresses finds where a child has an address that a pod had before the disruption, and that none has now.
func oldAddresses(t *trace.Trace) (differences []compare.Difference) {
	addresses := func(t *trace.Trace) (all []string) {
		for _, o := range objects.AtEnd(t).Pods() {
			all = append(all, o.Pod().Status.PodIP)
		}
		return all
	}
	now := addresses(t)
	gone := slices.DeleteFunc(addresses(t.Until(disruptStep)), func(address string) bool { return slices.Contains(now, address) })
	children := compare.StateOf(t)
	for _, key := range children.Keys() {
		leaves := children[key].Leaves()
		for _, path := range slices.Sorted(maps.Keys(leaves)) {
			for _, address := range volatile.Address.FindAllString(leaves[path].Unmasked(), -1) {
				// A pod cannot be changed, and may have needed the address only to start.
				if slices.Contains(gone, address) && key.Kind != "Pod" && key.Kind != "Job" && children[key].Sent(path) {
					differences = append(differences, compare.Difference{Key: key, Ref: children[key].Ref, Path: path, Area: leaves[path].Area, Want: "(a pod's address)", Got: address})
				}
			}
		}
	}
	return differences
}

// falselyReady looks at the status while no pod is ready. A report that a new resource gets with no pod ready is for the check ready.
func falselyReady(env check.Env, steps scenario.Scenario, t *trace.Trace) []check.Violation {
	down := t.Until(disruptStep + 2)
	if len(setup.ReadyPods(t.Until(disruptStep))) == 0 || len(setup.ReadyPods(down)) > 0 || len(logs.Dials(down.From(disruptStep)...)) > 0 {
		return nil
	}
	var evidence []check.Evidence
	for _, report := range status.ReadinessOf(down.Stored(env.Ref)) {
		neverReady := scenario.Create(env.Sample).Holding(0, scenario.Hold{What: scenario.Pods})
		if report.Plain && !report.IsAmong(status.ReadinessOf(env.Explore(neverReady).Stored(env.Ref))) {
			evidence = append(evidence, check.Evidence{Ref: env.Ref, Path: report.Path, Got: report.Value})
		}
	}
	if len(evidence) == 0 {
		return nil
	}
	return []check.Violation{{
		Symptom: "stays ready", Severity: check.Error, AnyField: true, Objects: evidence, Scene: steps[:disruptStep+1],
		Message: "Once the resource has been ready, its status keeps saying so while not one pod is.",
		Fix:     "Work out readiness anew in each reconcile, and not only until it is first reached. The kit's stable.Ready does.",
	}}
}
