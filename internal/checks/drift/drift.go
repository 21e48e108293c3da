// Package drift is the check that a child comes back after it is deleted or edited by hand.
package drift

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// Check is the check drift.
var Check = &check.Check{
	Name:    "drift",
	Promise: "A child that is deleted or edited by hand is repaired.",
	Doc: `Each child is deleted, and fields that the operator set are edited by hand. Never
repaired is an error. Repaired only when something else causes a reconcile is a
warning. What is made once on purpose, such as a generated password, is left alone.

The bug: an update copies some fields, so a Service whose selector was edited
sends its traffic nowhere for ever. Or the controller does not watch that kind.

    found.Spec.Ports = desired.Spec.Ports // and not the selector

The fix: apply the whole child on every reconcile, and watch each kind that you
make. The kit's child.Syncer has Sync and Watch for that.`,
	Plan:     planCases,
	Judge:    judge,
	Diagnose: diagnose,
}

// The questions that it asks.
const (
	deleted check.Aspect = "deleted"
	edited  check.Aspect = "edited"
)

func planCases(env check.Env) (cases []check.Case, _ string) {
	own, start := env.AllOwnChildren(env.Baseline), scenario.Create(env.Sample)
	// An operator that keeps retrying a failed dial would come by just then, and so hide that it is late.
	if len(logs.Dials(env.Baseline.Steps...)) > 0 {
		start = start.Then(scenario.Step{Verb: scenario.Wait, Long: true})
	}
	for _, kind := range own.Kinds() {
		remove, edits := scenario.Step{Verb: scenario.Tamper}, scenario.Scenario{}
		for _, key := range own.Keys() {
			policy := own[key].Leaves()["spec.restartPolicy"].Value
			if key.Kind != kind || objects.IsMadeOnce(kind) || policy == "Never" || policy == "OnFailure" || env.Noise.HoldsGenerated(key) {
				continue
			}
			target := key.InAnyRun(own[key].Ref)
			if slices.Contains(remove.Removes, target) {
				continue
			}
			remove.Removes = append(remove.Removes, target)
			// One part at a time, or the repair of one could take another along.
			for i, patch := range setup.HandEdits(own[key]) {
				if i == len(edits) {
					edits = append(edits, scenario.Step{Verb: scenario.Tamper})
				}
				patch.Target = target
				edits[i].Patches = append(edits[i].Patches, patch)
			}
		}
		if len(remove.Removes) > 0 {
			cases = append(cases, check.Case{Aspect: deleted, About: kind, Steps: start.Then(remove)})
		}
		if len(edits) > 0 {
			cases = append(cases, check.Case{Aspect: edited, About: kind, Steps: start.Then(edits...)})
		}
	}
	if len(cases) == 0 {
		return nil, "it has no child that should come back"
	}
	return cases, ""
}

func judge(env check.Env, c check.Case) check.Verdict {
	var steps scenario.Scenario
	for _, step := range c.Steps {
		if steps = append(steps, step); step.Verb == scenario.Tamper {
			steps = append(steps, scenario.OneMoreChance())
		}
	}
	t := env.Run(steps)
	if verdict, unusable := check.Unusable(t); unusable {
		return verdict
	}
	var damaged bool
	var never, late []check.Violation
	for i, step := range steps {
		if step.Verb != scenario.Tamper {
			continue
		}
		attempt := check.Attempt{Steps: steps, Trace: t, From: i}
		before, alone, reconciled := env.Noise.Rekey(compare.StateOf(t.Until(i))), compare.StateOf(t.Until(i+1)), compare.StateOf(t.Until(i+2))
		var slow []compare.Difference
		for _, key := range before.Keys() {
			damage := damageTo(env, key, before[key], t.Steps[i])
			damaged = damaged || len(damage) > 0
			if left := remaining(env, damage, reconciled); len(left) > 0 {
				never = append(never, neverRepaired(c, attempt.Short(check.NotDone, left...)))
			} else if !lostRace(before[key].Ref, t.Steps[i]) {
				slow = append(slow, remaining(env, damage, alone)...)
			}
		}
		if len(slow) > 0 {
			late = append(late, check.Violation{
				Symptom: "late", Severity: check.Warning, AnyField: true, Once: true, Objects: check.EvidenceOf(slow), Attempt: attempt.Short(check.Late, slow...),
				Message: "A child that is deleted or edited by hand is not repaired until something else causes a reconcile.",
				Fix:     "Watch each kind of child, with Owns or the kit's child.Syncer.Watch, and let its changes through the predicates.",
			})
		}
	}
	if !damaged {
		return check.Verdict{}
	}
	return check.Violates(append(never, late...)...)
}

func neverRepaired(c check.Case, attempt *check.Attempt) check.Violation {
	v := check.Violation{
		Symptom: c.About + " " + string(c.Aspect), Severity: check.Error, AnyField: true,
		Objects: check.EvidenceOf(attempt.Differences), Keys: check.KeysOf(attempt.Differences), Attempt: attempt,
		Message: fmt.Sprintf("An edit by hand of %s of the %s is never undone.", attempt.Differences[0].Area, c.About),
		Fix:     "Compare the whole child as it is with what you want, and apply all of it. The kit's child.Syncer.Sync does.",
	}
	if c.Aspect == deleted {
		v.Message = fmt.Sprintf("A deleted %s never comes back.", c.About)
		v.Fix = "Make every child on every reconcile, whatever the status says was done before. The kit's child.Syncer.Sync does."
	}
	return v
}

// damageTo is what a step's edit by hand did to the operator's own work on a child.
func damageTo(env check.Env, key compare.Key, child *compare.Child, step trace.Step) (damage []compare.Difference) {
	version, found := step.ByUser(child.Ref)
	if !found {
		return nil
	}
	if version.Deleted || objects.Metadata(version.Object).DeletionTimestamp != nil {
		return []compare.Difference{{Key: key, Ref: child.Ref, Want: compare.Exists}}
	}
	for _, d := range env.Noise.Changes(key, child.Leaves(), compare.LeavesOf(version)) {
		if d.Ref = child.Ref; child.Sent(d.Path) {
			damage = append(damage, d)
		}
	}
	return damage
}

// remaining is the damage that a state still has. A file that is overwritten loses each of its lines, and one makes the point.
func remaining(env check.Env, damage []compare.Difference, state compare.State) []compare.Difference {
	left := slices.DeleteFunc(slices.Clone(damage), func(d compare.Difference) bool {
		return d.Path != "" && state[d.Key] == nil || !env.Noise.Remains(d, state)
	})
	return slices.CompactFunc(left, func(a, b compare.Difference) bool { return a.Area == b.Area })
}

// lostRace reports whether a repair came at once and met a conflict. Its retry may be far off, after many failed dials.
func lostRace(child scenario.Ref, step trace.Step) bool {
	return slices.ContainsFunc(step.Requests, func(r trace.Request) bool { return r.Code == http.StatusConflict && r.IsAbout(child) })
}
