// Package ready is the check that a status reports readiness only when it is so.
package ready

import (
	"fmt"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

// Check is the check ready.
var Check = &check.Check{
	Name:    "ready",
	Promise: "The status never says ready while no pod is, or because a child's previous generation was.",
	Doc: `The sample is created with its pods held unready. Then a running resource is
edited with the controller of one workload held, so that the child still shows
the full counts of its old generation. To report the new spec as ready is
a finding, unless the operator does so in an ordinary slow rollout too: then it
means "serving".

The bug: the counts are read, and not the generation that they belong to. A
pipeline that waits for Ready goes on before one pod has the new spec.

    ready := ds.Status.UpdatedNumberScheduled == ds.Status.DesiredNumberScheduled &&
        ds.Status.NumberReady == ds.Status.DesiredNumberScheduled

The fix: first require ds.Status.ObservedGeneration >= ds.Generation, of the
object as your write returned it. The kit's stable.Of knows this for every kind.`,
	Scope: check.SomeFields,
	Plan:  planCases,
	Judge: judge,
}

// The questions that it asks.
const (
	noPodReady    check.Aspect = "no-pod-ready"
	oldGeneration check.Aspect = "old-generation"
)

// editStep comes after a create and a reconcile.
const editStep = 2

func planCases(env check.Env) ([]check.Case, string) {
	var kinds []string
	for _, workload := range workloads(env, env.Baseline) {
		if env.Inherited[compare.KeyOf(workload.Ref)] == nil {
			kinds = append(kinds, workload.Ref.Kind)
		}
	}
	if len(kinds) == 0 {
		return nil, "it has no Deployment, StatefulSet, DaemonSet or ReplicaSet"
	}
	create := scenario.Create(env.Sample).Then(env.Reconcile())
	reports := status.ReadinessOf(env.Explore(create).Stored(env.Ref))
	if len(reports) == 0 {
		return nil, "its status reports no readiness, even with every pod ready"
	}
	cases := []check.Case{{Aspect: noPodReady, Steps: create.Holding(0, scenario.Hold{What: scenario.Pods})}}
	if !slices.ContainsFunc(reports, func(r status.Readiness) bool { return !r.Count }) { // a count of ready pods is true of any generation
		return cases, ""
	}
	for _, kind := range slices.Compact(kinds) {
		if edit, found := editThatRolls(env, kind); found {
			steps := scenario.Scenario{scenario.Applying(edit.Before), env.Reconcile(), scenario.Applying(edit.After), env.Reconcile()}
			cases = append(cases, check.Case{
				Field: edit.Field, Root: edit.Root, Aspect: oldGeneration,
				Steps: steps.Holding(editStep, scenario.Hold{What: scenario.Controller, Kind: kind}),
			})
		}
	}
	return cases, ""
}

// workloads are those among the children that belong to no other sample.
func workloads(env check.Env, t *trace.Trace) (own []*compare.Child) {
	state, ownersOf := compare.StateOf(t), objects.Owners(t, env.Ref)
	for _, key := range state.Keys() {
		if _, anothers := ownersOf(state[key].Object()); objects.IsWorkload(key.Kind) && !anothers {
			own = append(own, state[key])
		}
	}
	return own
}

var likelyToRoll = regexp.MustCompile(`(?i)(image|tag|version|resources|tolerations|env|replicas|size)$`)

// editThatRolls finds an edit after which a kind of workload needs new pods.
func editThatRolls(env check.Env, kind string) (plan.Edit, bool) {
	const mostTries = 16
	likely := func(edit plan.Edit) bool { return likelyToRoll.MatchString(edit.Field) }
	edits := slices.Concat(
		slices.DeleteFunc(slices.Clone(env.Plan.Edits), func(edit plan.Edit) bool { return !likely(edit) || edit.Action == plan.Remove }),
		slices.DeleteFunc(slices.Clone(env.Plan.Edits), likely))
	for edit, t := range env.TryEdits(edits[:min(mostTries, len(edits))]) {
		if check.IsUsable(t) && len(updatedWorkloads(env, t, 1, kind)) > 0 && makesPod(t.Last(), kind) {
			return edit, true
		}
	}
	return plan.Edit{}, false
}

func makesPod(step trace.Step, kind string) bool {
	owner := trace.PodOwner(kind)
	return slices.ContainsFunc(step.Versions, func(v trace.Version) bool {
		return v.Created && v.Ref.Kind == "Pod" &&
			slices.ContainsFunc(objects.Metadata(v.Object).OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == owner })
	})
}

// updatedWorkloads are those of a kind that got a new generation from the given step on.
func updatedWorkloads(env check.Env, t *trace.Trace, from int, kind string) []*compare.Child {
	generations := map[types.UID]int64{}
	for _, workload := range workloads(env, t.Until(from)) {
		generations[workload.UID] = objects.Metadata(workload.Object()).Generation
	}
	return slices.DeleteFunc(workloads(env, t), func(workload *compare.Child) bool {
		before, existed := generations[workload.UID]
		return workload.Ref.Kind != kind || !existed || objects.Metadata(workload.Object()).Generation == before
	})
}

func judge(env check.Env, c check.Case) check.Verdict {
	t := env.Run(c.Steps)
	if verdict, unusable := check.Unusable(t); unusable {
		return verdict
	}
	if c.Aspect == oldGeneration && len(c.Steps) > editStep {
		return judgeOldGeneration(env, c, t)
	}
	if !heldEveryPod(t) {
		return check.CannotTell("the sample has no pods that could be held")
	}
	held := status.ReadinessOf(t.Stored(env.Ref))
	reports := slices.DeleteFunc(slices.Clone(held), func(r status.Readiness) bool { return !r.Plain })
	if len(reports) == 0 {
		usual := status.ReadinessOf(env.Explore(scenario.Create(env.Sample).Then(env.Reconcile())).Stored(env.Ref))
		if len(held) > 0 && !slices.ContainsFunc(usual, func(r status.Readiness) bool { return !r.IsAmong(held) }) {
			return check.Verdict{} // no report depends on the pods, and none says that it does
		}
		return check.Passed()
	}
	return check.Violates(check.Violation{
		Symptom: string(noPodReady), Severity: check.Error, Objects: evidenceOf(env.Ref, reports),
		Message: "The status reports readiness while not one pod is ready.",
		Fix:     "Derive it from the status of the workloads, with the kit's stable.Ready. If it means that the children were applied, give it another name.",
	})
}

// heldEveryPod reports whether there were pods, and none was ever ready.
func heldEveryPod(t *trace.Trace) (hadPods bool) {
	for _, step := range t.Steps {
		for _, version := range step.Versions {
			if version.Ref.Kind != "Pod" {
				continue
			}
			if hadPods = true; objects.IsReady((&objects.Object{Version: version}).Pod()) {
				return false
			}
		}
	}
	return hadPods
}

func judgeOldGeneration(env check.Env, c check.Case, t *trace.Trace) check.Verdict {
	kind := c.Steps[editStep].Hold.Kind
	updated := updatedWorkloads(env, t, editStep, kind)
	if len(updated) == 0 {
		return check.CannotTell("the edit did not reach the %s", kind)
	}
	resource := t.Stored(env.Ref)
	generation, _ := field.Get(resource, field.Keys("metadata", "generation"))
	// A report that is merely left standing is about the old spec.
	rewritten := trace.AnyRequest(t.From(editStep), func(r trace.Request) bool {
		return r.Subresource == "status" && r.Writes() && r.Error == "" && r.IsAbout(env.Ref)
	})
	var wrong []status.Readiness
	controls := map[scenario.Held]*trace.Trace{}
	for _, report := range status.ReadinessOf(resource) {
		if report.Count || report.Generation != 0 && report.Generation != generation || report.Generation == 0 && !rewritten {
			continue
		}
		// With no generation on it, or in a word such as Available, a report may mean no more than "all pods are
		// ready", which is true. It is about the spec only if it ends while they are all ready and none is new.
		held := scenario.Pods
		if report.Generation == 0 || report.MayMeanServing() {
			held = scenario.Rollout
		}
		if controls[held] == nil {
			controls[held] = env.Run(c.Steps.Holding(editStep, scenario.Hold{What: held, Kind: kind}))
		}
		if verdict, unusable := check.Unusable(controls[held]); unusable {
			return verdict
		}
		if !report.IsAmong(status.ReadinessOf(controls[held].Stored(env.Ref))) {
			wrong = append(wrong, report)
		}
	}
	if len(wrong) == 0 {
		return check.Passed()
	}
	child := field.Decode(updated[0].Object())
	current, _ := field.Get(child, field.Keys("metadata", "generation"))
	observed, _ := field.Get(child, field.Keys("status", "observedGeneration"))
	return check.Violates(check.Violation{
		Symptom: string(oldGeneration) + " " + kind, Severity: check.Error,
		Objects: append(evidenceOf(env.Ref, wrong), check.Evidence{Ref: updated[0].Ref, Path: "status.observedGeneration", Want: current, Got: observed}),
		Message: fmt.Sprintf("The status reports readiness for a new spec from the counts of the %s's previous generation. In an ordinary rollout it waits.", kind),
		Fix:     "Require status.observedGeneration >= metadata.generation before reading any count, as the kit's stable.Of does.",
	})
}

func evidenceOf(resource scenario.Ref, reports []status.Readiness) (evidence []check.Evidence) {
	for _, report := range reports {
		evidence = append(evidence, check.Evidence{Ref: resource, Path: report.Path, Want: "(not ready)", Got: report.Value})
	}
	return evidence
}
