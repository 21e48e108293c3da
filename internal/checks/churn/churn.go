// Package churn is the check that an operator with nothing to do does nothing.
package churn

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// Check is the check churn.
var Check = &check.Check{
	Name:    "churn",
	Promise: "An idle operator does not keep writing, and rolls no pods without cause.",
	Doc: `A resource at rest is reconciled again and again, also by new processes of the
operator. A child that keeps changing is an error. Writes that change nothing are
a warning, and so are pods that a change of the replica count alone replaces.
A heartbeat in status, and leases, are no bug.

The bug: a list is built from a Go map, and comes out in another order each time.
Each order is a new pod template.

    for name, value := range spec.Env {
        env = append(env, corev1.EnvVar{Name: name, Value: value})
    }

The fix: build children from the spec alone: sorted, with no clock and no chance.
Write only what differs, as the kit's child.Syncer.Sync does.`,
	Plan:            planCases,
	Review:          review,
	Judge:           judge,
	Passive:         true,
	JudgesUnsettled: true,
}

// The questions that it asks.
const (
	atRest     check.Aspect = "at-rest"
	idleWrites check.Aspect = "idle-writes"
	scaledUp   check.Aspect = "scaled-up"
)

// A rest is two cheap reconciles and then three restarts, of which the first may catch up with those reconciles.
const reconciles, restarts = 2, 3

func thenRest(env check.Env, steps scenario.Scenario) scenario.Scenario {
	cheap := env.Reconcile()
	if env.Trigger == scenario.Restart { // an operator that writes nothing at rest seems to answer no trigger
		cheap.Trigger = scenario.Annotation
	}
	return slices.Concat(steps, slices.Repeat(scenario.Scenario{cheap}, reconciles), slices.Repeat(scenario.Scenario{scenario.Reconciling(scenario.Restart)}, restarts))
}

func restAfter(env check.Env, edit plan.Edit) check.Case {
	c := check.EditCase(edit)
	c.Aspect, c.Steps = atRest, thenRest(env, c.Steps)
	return c
}

func planCases(env check.Env) ([]check.Case, string) {
	rest := thenRest(env, scenario.Create(env.Sample))
	cases := []check.Case{{Aspect: atRest, Steps: rest}}
	// Every other case would show the same loop, and planning them would keep this one waiting.
	if env.Baseline.Last().End != trace.Settled || slices.ContainsFunc(histories(env.Baseline, 0, 1), history.isLoop) {
		return cases, ""
	}
	cases = append(cases, check.Case{Aspect: idleWrites, Steps: rest[:1+reconciles]})
	if len(env.OwnChildren(env.Baseline)) == 0 {
		return cases, ""
	}
	// What an operator copies from the resource's own metadata may meet its bookkeeping there.
	known := env.KnownEdits()
	if i := slices.IndexFunc(known, func(edit plan.Edit) bool { return edit.Field == "metadata.annotations" }); i >= 0 {
		cases = append(cases, restAfter(env, known[i]))
	}
	if edits := setup.WorkingEdits(env); len(edits) > 0 {
		cases = append(cases, restAfter(env, edits[0].Edit))
	}
	for _, edit := range crowdedMaps(env) {
		c := restAfter(env, edit)
		key := field.Changes(edit.Before, edit.After)[0]
		c.Whole = key[:len(key)-1]
		cases = append(cases, c)
	}
	for _, s := range setup.Scalings(env) {
		c := check.EditCase(s.Edit)
		c.Aspect = scaledUp
		cases = append(cases, c)
	}
	return cases, ""
}

// review follows up edits after which the operator changed one child many times, but for those that the plan has.
func review(env check.Env, h check.History) (cases []check.Case, _ []string) {
	const many, most, mostSetUp = 4, 6, 3
	for steps, t := range h.Runs {
		if len(cases) == most || len(steps) != 2 || !(check.Case{Steps: steps}).IsEdit() || len(t.Steps) != 2 {
			continue
		}
		before, after := steps.Resources()[0], steps.LastResource()
		if len(field.Outermost(env.Sample, before)) > mostSetUp { // a variant, whose switches are likelier causes than the edit
			continue
		}
		changes := field.Changes(before, after)
		if len(changes) > 0 && !crowdsAMap(changes) && slices.ContainsFunc(histories(t, 1, len(steps)), func(h history) bool { return len(h.versions) >= many }) {
			name := env.FieldAt(changes[0])
			cases = append(cases, restAfter(env, plan.Edit{Field: name, Root: name, Before: before, After: after}))
		}
	}
	return cases, nil
}

func judge(env check.Env, c check.Case) check.Verdict {
	if c.Aspect == atRest && len(c.Steps) <= reconciles+restarts {
		return check.CannotTell("the case has no rest")
	}
	t := env.Run(c.Steps)
	if c.Aspect == atRest {
		if h, found := endless(env.Run, c.Steps, t); found {
			v := h.violation()
			if v.AnyField = true; c.Field != "" {
				ofSample, anyway := endlessOnSample(env)
				v.AnyField = anyway && ofSample.violation().Symptom == v.Symptom
			}
			return check.Violates(v)
		}
	}
	if verdict, unusable := check.Unusable(t); unusable {
		return verdict
	}
	switch c.Aspect {
	case idleWrites:
		return judgeIdleWrites(t)
	case scaledUp:
		return judgeScaling(env, t)
	}
	return check.Passed()
}

func endlessOnSample(env check.Env) (history, bool) {
	rest := thenRest(env, scenario.Create(env.Sample))
	return endless(env.Explore, rest, env.Explore(rest))
}

func judgeIdleWrites(t *trace.Trace) check.Verdict {
	if len(t.Steps) <= reconciles {
		return check.Verdict{}
	}
	var evidence []check.Evidence
	earlier, children := writesInVain(t.Steps[reconciles-1]), objects.AtEnd(t)
	for _, r := range writesInVain(t.Last()) {
		if slices.ContainsFunc(earlier, func(w trace.Request) bool { return w.Target() == r.Target() }) {
			ref := scenario.Ref{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
			if about := children.Where(func(o *objects.Object) bool { return r.IsAbout(o.Ref) }); len(about) > 0 {
				ref = about[0].Ref
			}
			evidence = append(evidence, check.Evidence{Ref: ref, Want: "(no write)", Got: "(" + r.Verb + " that changes nothing)"})
		}
	}
	if len(evidence) == 0 {
		return check.Verdict{Outcome: check.Pass, MayBeEarly: len(earlier)+len(writesInVain(t.Last())) > 0}
	}
	return check.Violates(check.Violation{
		Symptom: string(idleWrites), Severity: check.Warning, Objects: evidence,
		Message: fmt.Sprintf("The operator sends writes that change nothing: %d in each reconcile of each resource.", len(evidence)),
		Fix:     "Compare with the cached child first, and write only if it differs. The kit's child.Syncer.Sync sends nothing at rest.",
	})
}

func writesInVain(step trace.Step) (writes []trace.Request) {
	for _, r := range step.Requests {
		inVain := r.Code < http.StatusBadRequest || r.Verb == "create" && r.Code == http.StatusConflict || r.Verb == "delete" && r.Code == http.StatusNotFound
		asks := r.DryRun || strings.HasSuffix(r.Resource, "reviews") || r.Subresource != ""
		if r.Writes() && !r.Changed && inVain && !asks && !r.IsChatter() && !slices.ContainsFunc(writes, func(w trace.Request) bool { return w.Target() == r.Target() }) {
			writes = append(writes, r)
		}
	}
	return writes
}

func judgeScaling(env check.Env, t *trace.Trace) check.Verdict {
	v := check.Violation{
		Symptom: string(scaledUp), Severity: check.Warning,
		Message: "Raising the replica count alone replaces the pods that were running.",
		Fix:     "Keep the count, and configuration that only new pods need, out of the pod template and its checksum.",
	}
	earlier, now := objects.AtEnd(t.Until(1)), objects.AtEnd(t)
	before, after := compare.StateOf(t.Until(1)), compare.StateOf(t)
	for _, key := range setup.Rescaled(env, t) {
		replaced := earlier.Pods().Where(func(pod *objects.Object) bool {
			root := earlier.Root(pod)
			return root != nil && root.UID == before[key].UID && now.Pods().WithUID(pod.UID) == nil
		})
		if len(replaced) == 0 {
			continue
		}
		for _, d := range env.Noise.Forgetting().Changes(key, before[key].Leaves(), after[key].Leaves()) {
			if strings.HasPrefix(d.Path, compare.PodTemplate) {
				v.Objects = append(v.Objects, check.Evidence{Ref: before[key].Ref, Path: d.Path, Want: d.Want, Got: d.Got})
			}
		}
		v.Objects = append(v.Objects, check.Evidence{Ref: replaced[0].Ref, Want: "(kept)", Got: "(replaced)"})
	}
	if len(v.Objects) == 0 {
		return check.Verdict{Outcome: check.Pass, Effect: true}
	}
	if h, found := endlessOnSample(env); found && h.severity() == check.Error && objects.IsWorkload(h.versions[0].Ref.Kind) {
		return check.CannotTell("the operator keeps changing the workload in any case")
	}
	return check.Violates(v)
}
