// Package upgrade is the check that a new release manages what the previous one created.
package upgrade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// Check is the check upgrade.
var Check = &check.Check{
	Name:    "upgrade",
	Promise: "This release manages what the previous one created, and the result equals a fresh install.",
	Doc: `The samples are created under the previous release. Then the new manifests are
applied and the executable is swapped. The children must end like those of a
fresh install; and where a fresh install follows an edit, or repairs a child that
was changed by hand, the upgraded one must too. Pods that the upgrade replaces
are a warning. Give the previous release with --previous-operator and
--previous-install.

The bug: the new release manages only what has a label, which the old one never
set. Every existing installation keeps its old Service for ever.

    if service.Labels["app.kubernetes.io/managed-by"] != "my-operator" {
        return nil
    }

The fix: also know a child by its owner reference, and put the label on it, as
the kit's child.Syncer.Sync does. Never change a selector.`,
	Scope: check.SomeFields,
	Plan: func(env check.Env) ([]check.Case, string) {
		if !env.HasPrevious {
			return nil, "no previous release is given"
		}
		steps := scenario.Create(env.Sample).Then(scenario.Step{Verb: scenario.Upgrade})
		return []check.Case{{Aspect: managed, Steps: steps}, {Aspect: restarts, Steps: steps}}, ""
	},
	Judge: judge,
}

// The questions that it asks.
const (
	managed  check.Aspect = "managed"
	restarts check.Aspect = "restarts"
)

const upgradeStep = 1

func judge(env check.Env, c check.Case) check.Verdict {
	steps := c.Steps.Then(scenario.OneMoreChance())
	upgraded, fresh := setup.RunWithFresh(env, steps)
	if crash, crashed := logs.CrashIn(upgraded); crashed && crash.Step >= upgradeStep && c.Aspect == managed {
		if _, anyway := logs.CrashIn(env.Baseline); !anyway {
			return check.Violates(check.Violation{
				Symptom: "panic " + crash.Signature(), Severity: check.Error, AnyField: true, Witnessed: true, Log: crash.Log,
				Message: "The new release crashes or panics on what the previous one left: " + crash.Message,
				Fix:     "Expect resources and children as the previous release stored them, without the fields that are new.",
			})
		}
	}
	if verdict, unusable := check.Unusable(upgraded); unusable {
		return verdict
	}
	old := compare.StateOf(upgraded.Until(upgradeStep))
	if len(old) == 0 {
		return check.CannotTell("the previous release makes no children for the sample")
	}
	if c.Aspect == restarts {
		return judgeRestarts(old, compare.StateOf(upgraded))
	}
	if verdict, unusable := check.Unusable(fresh...); unusable {
		return verdict
	}

	differences := env.Noise.Differences(compare.Edit{Before: old, After: compare.StateOf(upgraded), Fresh: setup.States(fresh)})
	if rejected := trace.Rejections(upgraded.From(upgradeStep)...); len(rejected) > 0 && len(trace.Rejections(fresh[0].Steps...)) == 0 {
		return check.Violates(check.Violation{
			Symptom: rejected[0].Resource + " rejected " + rejected[0].InvalidField(), Severity: check.Error, AnyField: true, Objects: check.EvidenceOf(differences),
			Message: "The API server rejects the new release's update of what the previous one made: " + rejected[0].Error,
			Fix:     "Keep immutable fields as they are on a child that exists, or replace the child.",
		})
	}
	// To leave alone what Kubernetes does not let change is the right thing to do.
	differences = slices.DeleteFunc(differences, compare.Difference.IsImmutable)
	labels := missingLabels(differences, compare.StateOf(fresh[0]))
	stranded, verdict := strandedChildren(env, c, labels)
	if verdict.Outcome != check.Pass {
		return verdict
	}
	attempt := check.Attempt{Steps: steps, Trace: upgraded, From: upgradeStep}
	if len(stranded) == 0 {
		return check.Violates(unlikeFresh(attempt, differences)...)
	}
	v := strandedViolation(stranded, differences, labels)
	if len(differences) > 0 {
		v.Attempt = attempt.Short(check.NotDone, differences...)
	}
	return check.Violates(v)
}

func judgeRestarts(old, upgraded compare.State) check.Verdict {
	v := check.Violation{
		Symptom: string(restarts), Severity: check.Warning, AnyField: true,
		Message: "Upgrading the operator changes pod templates, and so restarts pods whose resource did not change.",
		Fix:     "If that is meant, say so in the release notes. If not, keep the operator's version out of pod templates.",
	}
	for _, key := range upgraded.Keys() {
		if old[key] == nil || !objects.IsWorkload(key.Kind) {
			continue
		}
		before, after := old[key].Leaves(), upgraded[key].Leaves()
		for _, path := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
			if strings.HasPrefix(path, compare.PodTemplate) && before[path].Value != after[path].Value {
				v.Objects = append(v.Objects, check.Evidence{Ref: old[key].Ref, Path: path, Want: before[path].Value, Got: after[path].Value})
				v.Keys = append(v.Keys, check.KeyRolls(old[key].Ref))
			}
		}
	}
	if len(v.Objects) == 0 {
		return check.Passed()
	}
	return check.Violates(v)
}

// unlikeFresh is about children that differ from a fresh install's, and are not known to be stranded.
func unlikeFresh(attempt check.Attempt, differences []compare.Difference) (violations []check.Violation) {
	for _, area := range compare.ByArea(differences) {
		lead := area[0]
		v := check.Violation{
			Symptom: "unlike " + lead.Ref.Kind + " " + lead.Area, Severity: check.Error, AnyField: true,
			Objects: check.EvidenceOf(area), Attempt: attempt.Short(check.NotDone, area...),
			Message: fmt.Sprintf("After the upgrade, %s of the %s is not as in a fresh install.", lead.Area, lead.Ref),
			Fix:     "Apply the whole child on every reconcile, as the kit's child.Syncer.Sync does.",
		}
		switch {
		case lead.IsLeft():
			v.Message = fmt.Sprintf("The %s, made by the previous release, is left as an orphan.", lead.Ref)
			v.Fix = "Delete the children that this release no longer makes. The kit's child.Syncer.Sync prunes those that it has applied; older ones need a delete of their own."
		case lead.IsAbsent():
			v.Message = fmt.Sprintf("The %s of a fresh install is not made for a resource that exists.", lead.Ref)
		case strings.HasPrefix(lead.Area, "metadata."): // labels and annotations alone change no behaviour that was seen
			v.Severity = check.Warning
		}
		violations = append(violations, v)
	}
	slices.SortStableFunc(violations, func(a, b check.Violation) int { return cmp.Compare(a.Severity, b.Severity) })
	return violations
}
