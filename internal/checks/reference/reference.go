// Package reference is the check that an operator follows the objects which a resource names.
package reference

import (
	"fmt"
	"maps"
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

// Check is the check reference.
var Check = &check.Check{
	Name:    "reference",
	Promise: "What the spec names may come late, change, or be made again, and the children follow.",
	Doc: `A Secret, a ConfigMap or another resource that the spec names comes after the
resource, is deleted and made again, or gets new values. The children must end
like those of a fresh resource beside the same objects. New values in a Secret
that never arrive are a warning, since some passwords are read once by design.

The bug: the operator gives up on a missing Secret, and nothing wakes it later.

    if apierrors.IsNotFound(err) {
        return ctrl.Result{}, nil
    }

The fix: watch what the spec names, with Watches and a field index, and read it
in every reconcile. The kit's child.RestartOn then replaces the pods.`,
	Plan:  planCases,
	Judge: judge,
}

// The questions that it asks.
const (
	comesLate check.Aspect = "late"
	remade    check.Aspect = "remade"
	rotated   check.Aspect = "rotated"
)

const followFix = "Read what the spec names in every reconcile, and watch it, with Watches and a field index."

func planCases(env check.Env) (cases []check.Case, _ string) {
	const mostFields, mostTries = 6, 16
	seen := map[scenario.Ref]bool{}
	add := func(resource field.Object, t *trace.Trace) {
		for _, o := range named(env, resource, t) {
			if !seen[o.Ref] {
				seen[o.Ref], cases = true, append(cases, casesAbout(o, scenario.Applying(resource))...)
			}
		}
	}
	if env.Origin != nil {
		return nil, ""
	}
	add(env.Sample, env.Baseline)
	var tries []plan.Edit
	for _, edit := range env.Plan.Edits {
		isTried := slices.ContainsFunc(tries, func(other plan.Edit) bool { return other.Root == edit.Root })
		if !isTried && len(tries) < mostTries && slices.ContainsFunc(plan.Needs(edit.After), func(n plan.Need) bool { return n.MadeUp && objects.IsConfig(n.Kind) }) {
			tries = append(tries, edit)
		}
	}
	most := len(seen) + mostFields
	for _, edit := range tries {
		// What only pods read is the kubelet's business.
		if t := env.Survey(scenario.Create(edit.After))[0]; len(seen) < most && env.CarriedOut(t) && readsAny(env, edit.After, t) {
			add(edit.After, t)
		}
	}
	if len(cases) == 0 {
		return nil, "it names no Secret, ConfigMap or other resource that the operator reads"
	}
	return cases, ""
}

// named are the user's other objects whose names are in a resource.
func named(env check.Env, resource field.Object, t *trace.Trace) objects.List {
	return objects.AtEnd(t).Where(func(o *objects.Object) bool {
		group := o.Ref.GroupKind().Group
		isCustom := strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
		if o.Creator != trace.User || o.Ref.Is(env.Ref) || !objects.IsConfig(o.Ref.Kind) && !isCustom {
			return false
		}
		for path, value := range field.Leaves(resource) {
			if text, _ := value.(string); path[0].Key != "metadata" && (text == o.Ref.Name || text == o.Ref.Namespace+"/"+o.Ref.Name) {
				return true
			}
		}
		return false
	})
}

// readsAny reports whether the children depend on whether the named objects exist, or on what is in them.
func readsAny(env check.Env, resource field.Object, created *trace.Trace) bool {
	without, changed := scenario.Applying(resource), scenario.Applying(resource)
	for _, o := range named(env, resource, created) {
		without.Withholds = append(without.Withholds, o.Ref)
		if patch, found := rotation(o); found {
			changed.Patches = append(changed.Patches, patch)
		}
	}
	return slices.ContainsFunc(env.Survey(scenario.Scenario{without}, scenario.Scenario{changed}), func(t *trace.Trace) bool {
		return check.IsUsable(t) && env.Noise.Affects(compare.StateOf(created), compare.StateOf(t))
	})
}

func casesAbout(o *objects.Object, create scenario.Step) (cases []check.Case) {
	add := func(aspect check.Aspect, steps ...scenario.Step) {
		cases = append(cases, check.Case{Aspect: aspect, About: o.Ref.Kind, Steps: steps})
	}
	without, supply := create, scenario.Step{Verb: scenario.Supply, Target: &o.Ref}
	without.Withholds = []scenario.Ref{o.Ref}
	add(comesLate, without, supply)
	add(remade, create, scenario.Step{Verb: scenario.Tamper, Removes: without.Withholds}, supply)
	if patch, found := rotation(o); found {
		add(rotated, create, scenario.Step{Verb: scenario.Tamper, Patches: []scenario.Patch{patch}})
	}
	return cases
}

// rotation gives new values to the keys that are not named like files, whose content would have to make sense.
func rotation(o *objects.Object) (scenario.Patch, bool) {
	object, values := field.Decode(o.Object), field.Object{}
	data, _ := object["data"].(field.Object)
	for key := range maps.Keys(data) {
		if !strings.Contains(key, ".") {
			values[key] = scenario.Tampered
		}
	}
	where := map[string]string{"Secret": "stringData", "ConfigMap": "data"}[o.Ref.Kind]
	return setup.Patch(o.Ref, field.Keys(where), values), where != "" && len(values) > 0 && object["immutable"] != true
}

func judge(env check.Env, c check.Case) check.Verdict {
	last := len(c.Steps) - 1
	if verb := c.Steps[last].Verb; verb != scenario.Supply && (verb != scenario.Tamper || c.Aspect != rotated) {
		return check.Verdict{}
	}
	steps := c.Steps.Then(scenario.OneMoreChance())
	create := scenario.Step{Verb: scenario.Apply, Objects: c.Steps[0].Objects, Patches: c.Steps[last].Patches}
	traces := env.RunAll(steps, scenario.Scenario{create, scenario.OneMoreChance()}, scenario.Scenario{create, {Verb: scenario.Wait}, scenario.OneMoreChance()})
	t, fresh := traces[0], traces[1:]
	if verdict, unusable := check.Unusable(traces...); unusable {
		return verdict
	}
	// The operator may have made the object itself, or its finalizer may keep it.
	if !slices.ContainsFunc(t.Steps[last].Versions, func(v trace.Version) bool {
		return v.Writer == trace.User && v.Created == (c.Aspect != rotated) && v.Ref.Kind == c.About
	}) {
		return check.Verdict{}
	}
	if t.Until(last).Stored(env.Ref) == nil { // the object owned the resource
		return check.Verdict{}
	}
	before := compare.StateOf(t.Until(last))
	wrongAfter := func(steps int) []compare.Difference {
		if c.Aspect == rotated {
			return env.Noise.Differences(compare.Edit{Before: before, After: compare.StateOf(t.Until(steps)), Fresh: setup.States(fresh), New: []string{scenario.Tampered}})
		}
		return setup.Unhealed(env, t.Until(steps), fresh)
	}
	matters := env.Noise.With(setup.States(fresh)...).Affects(before, compare.StateOf(fresh[0]))
	if c.Aspect == rotated && !matters {
		return check.Verdict{}
	}
	attempt := check.Attempt{Steps: steps, Trace: t, From: last, Fresh: fresh[0]}
	if wrong := wrongAfter(len(steps)); len(wrong) > 0 {
		if c.Aspect == rotated && c.About != "Secret" && !compare.StateOf(fresh[0]).Mentions(scenario.Tampered) {
			return check.CannotTell("the new values show in no child of a fresh resource, and may make no sense")
		}
		return check.Violates(neverFollows(c, attempt.Short(check.NotDone, wrong...)))
	}
	late := slices.DeleteFunc(wrongAfter(last+1), func(d compare.Difference) bool { return d.Ref == env.Ref })
	if len(late) == 0 {
		return check.Verdict{Outcome: check.Pass, Effect: matters}
	}
	return check.Violates(check.Violation{
		Symptom: "late", Severity: check.Warning, AnyField: true, Once: true, Objects: check.EvidenceOf(late), Attempt: attempt.Short(check.Late, late...), Fix: followFix,
		Message: fmt.Sprintf("When a %s that the spec names comes or changes, the children follow only once something else causes a reconcile.", c.About),
	})
}

func neverFollows(c check.Case, attempt *check.Attempt) check.Violation {
	lead, symptom := setup.Lead(attempt.Differences)
	v := check.Violation{
		Symptom: c.About + " " + symptom, Severity: check.Error, Objects: check.EvidenceOf(attempt.Differences), Keys: check.KeysOf(attempt.Differences), Attempt: attempt, Fix: followFix,
	}
	switch c.Aspect {
	case comesLate:
		v.Message = fmt.Sprintf("If a %s that the spec names comes after the resource, %s.", c.About, setup.InWords(lead))
	case remade:
		v.Message = fmt.Sprintf("If a %s that the spec names is deleted and made again, %s.", c.About, setup.InWords(lead))
	default:
		v.Message = fmt.Sprintf("New values in a %s that the spec names never arrive: %s.", c.About, setup.InWords(lead))
		if v.Symptom = c.About + " rotated"; c.About == "Secret" {
			v.Severity = check.Warning
		}
	}
	return v
}
