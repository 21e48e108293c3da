// Package update is the check that an edited resource ends like a fresh one.
package update

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// Check is the check update.
var Check = &check.Check{
	Name:    "update",
	Promise: "A resource that is edited to a spec gets the same children as one created with that spec.",
	Doc: `Each field is set, changed and removed on a running resource. The children are
then compared with those of a fresh resource that has the same spec. Pods must be
replaced when a ConfigMap or a Secret changes that they read. Changes also come
in sequence: off and on again, down and up, delete and create, and a second one
in the middle of a reconcile or a rollout. With live pods, the application must
come up after an edit if it does in a fresh resource.

The bug: the operator builds the whole Service, and copies only a part of it
onto one that exists. New annotations arrive on create, and never on update.

    found.Spec.Ports = desired.Spec.Ports
    found.Spec.Type = desired.Spec.Type
    client.Update(ctx, found)

The fix: apply the whole child on every reconcile, with server-side apply, and
delete the children that the spec no longer asks for. The kit's child.Syncer.Sync does
both. Where Kubernetes forbids a change, refuse it with a CEL rule, a condition
or an event: a refusal is no bug.`,
	OutsideFix: "In every reconcile, read what the outside system has, compare all of it with the spec, and send the difference.",
	Scope:      check.EachField,
	Plan:       func(env check.Env) ([]check.Case, string) { return check.EditCases(env.Plan.Edits), "" },
	PlanLater:  planSequences,
	PlanLive:   func(env, _ check.Env) ([]check.Case, string) { return check.EditCases(env.Plan.Edits), "" },
	Judge:      judge,
	Simpler:    simpler,
	Diagnose:   diagnose,
}

const editStep = 1

func judge(env check.Env, c check.Case) check.Verdict {
	if c.Aspect == inSequence {
		return judgeSequence(env, c)
	}
	if !c.IsEdit() {
		return check.CannotTell("the case has no edit")
	}
	steps := c.Steps.Then(scenario.OneMoreChance())
	edited, fresh := setup.RunWithFresh(env, steps)
	if verdict, unusable := check.Unusable(edited); unusable {
		return verdict
	}
	if verdict, unusable := check.Unusable(fresh...); unusable {
		return check.CannotTell("a fresh resource with that spec gives nothing to compare with: %s", verdict.Reason)
	}
	edit := compare.Edit{Before: compare.StateOf(edited.Until(editStep)), After: compare.StateOf(edited), Fresh: setup.States(fresh)}
	edit.Old, edit.New = c.ChangedValues()
	attempt := check.Attempt{Steps: steps, Trace: edited, From: editStep, Fresh: fresh[0]}
	if env.IsLive {
		if verdict, decided := judgeApplication(env, attempt, fresh); decided {
			return verdict
		}
	}

	violations := neverArrives(env, c, attempt, edit)
	if len(violations) == 0 {
		violations = stalePods(env, attempt, edit)
		if env.Origin == nil { // it takes a minute to confirm, and has to do with what the operator watches, not with a switch
			violations = append(arrivesLate(env, attempt, edit), violations...)
		}
	}
	verdict := check.Violates(violations...)
	if verdict.Effect = env.Noise.Affects(edit.Before, edit.Fresh[0]); !verdict.Effect {
		verdict.Doubt = &attempt
	}
	if len(violations)+len(edit.Before)+len(edit.Fresh[0]) == 0 {
		verdict.Outcome, verdict.Reason = check.Inconclusive, "the operator makes no children for it"
	}
	return verdict
}

// differences are those that the resource answers for. A child that only something else owns is shared, and may
// stay when one resource no longer needs it. So may a generated password, which could never be made again.
func differences(env check.Env, edited *trace.Trace, edit compare.Edit) []compare.Difference {
	found := env.Noise.Differences(edit)
	if env.IsLive {
		found = setup.WithoutFailover(env, found, edited, env.Baseline)
	}
	return slices.DeleteFunc(found, func(d compare.Difference) bool {
		child := edit.After[d.Key]
		if d.Path != "" || child == nil {
			return false
		}
		if d.Key.Kind == "Secret" && env.Noise.HoldsGenerated(d.Key) {
			return true
		}
		all, owners := objects.AtEnd(edited), objects.Metadata(child.Object()).OwnerReferences
		return len(owners) > 0 && !slices.ContainsFunc(owners, func(reference metav1.OwnerReference) bool {
			owner := all.WithUID(reference.UID)
			return owner != nil && (owner.Ref.Is(env.Ref) || owner.Creator == trace.Operator)
		})
	})
}

func neverArrives(env check.Env, c check.Case, attempt check.Attempt, edit compare.Edit) (violations []check.Violation) {
	wrong, rejected := differences(env, attempt.Trace, edit), trace.Rejections(attempt.Trace.From(editStep)...)
	if len(wrong) == 0 { // then only a write that keeps failing is wrong
		rejected = env.NewRejections(attempt.Trace.Last())
	}
	if len(rejected) > 0 {
		return []check.Violation{rejectedUpdate(attempt, wrong, rejected)}
	}
	for _, area := range compare.ByArea(wrong) {
		v := staleArea(area[0])
		if onlyAddsKeys(env, c, area[0]) {
			v.Symptom, v.Message = "keys stay", "A label or an annotation that an edit takes out of the spec stays on the child, though one that it adds arrives."
		}
		v.Objects, v.Keys, v.Attempt = check.EvidenceOf(area), check.KeysOf(area), attempt.Short(check.NotDone, area...)
		violations = append(violations, v)
	}
	return violations
}

func rejectedUpdate(attempt check.Attempt, wrong []compare.Difference, rejected []trace.Request) check.Violation {
	attempt.Rejected = rejected
	v := check.Violation{
		Symptom: rejected[0].Resource + " rejected " + rejected[0].InvalidField(), Severity: check.Error,
		Objects: check.EvidenceOf(wrong), Keys: check.KeysOf(wrong), Attempt: attempt.Short(check.NotDone, wrong...),
		Message: "The API server rejects the operator's update, and nothing tells the user: " + rejected[0].Error,
		Fix:     "Keep what cannot change out of the update, or replace the child. If the edit cannot be made, refuse it with a CEL rule or a condition.",
	}
	if rejected[0].Outside {
		v.Message = fmt.Sprintf("%s rejects the operator's call after an edit, and nothing tells the user: %s", rejected[0].Resource, rejected[0].Error)
	}
	changed := slices.DeleteFunc(objects.Updates(attempt.Trace, editStep), func(u objects.Update) bool { return !u.OfContent || !rejected[0].IsAbout(u.Ref) })
	if len(wrong) == 0 && len(changed) > 0 && (len(trace.Rejections(attempt.Fresh.Steps...)) == 0 || objects.ForbidsUndo(attempt.Trace, rejected[0])) {
		// The edit has arrived, so whatever the operator says is no refusal of it.
		v.Attempt, v.Objects = nil, []check.Evidence{{Ref: changed[0].Ref, Path: rejected[0].InvalidField(), Want: "(left alone)", Got: "(changed, and then rejected)"}}
		v.Message = "After an edit the operator changes an object, and then keeps trying to change it again, which the API server rejects: " + rejected[0].Error
		v.Fix = "See whether two parts of the spec select this one object, and make each change only its own."
	}
	return v
}

func staleArea(lead compare.Difference) check.Violation {
	kind, area := lead.Ref.Kind, lead.Area
	v := check.Violation{Symptom: kind + " " + area, Severity: check.Error}
	switch {
	case lead.IsLeft():
		v.Symptom += "left"
		v.Message = fmt.Sprintf("The %s stays behind when the spec no longer asks for it.", kind)
		v.Fix = pruneFix
	case lead.IsAbsent():
		v.Symptom += "absent"
		v.Message = fmt.Sprintf("The %s is made on create, and not when an edit asks for it.", kind)
		v.Fix = createFix
	case lead.IsImmutable():
		v.Message = fmt.Sprintf("An edit never reaches %s of the %s, and nothing tells the user.", area, kind)
		v.Fix = "Kubernetes does not let that change. Replace the child, or refuse the edit with a CEL rule (self == oldSelf) or a condition."
	case staysBehind(lead):
		v.Message = fmt.Sprintf("What an edit takes out of the spec stays in %s of the %s.", area, kind)
		v.Fix = removeFix
	default:
		v.Message = fmt.Sprintf("An edit never reaches %s of the %s, though a create does.", area, kind)
		v.Fix = fmt.Sprintf("Carry %s over to a child that exists, removals too, and keep what others put there. The kit's child.Syncer.Sync does.", area)
	}
	return v
}

const (
	pruneFix  = "Delete the children that are no longer wanted. The kit's child.Syncer.Sync prunes them."
	createFix = "Make every child on every reconcile, not only on the first. The kit's child.Syncer.Sync does."
	removeFix = "Remove what you set before and no longer want, and keep what others put there. Server-side apply does, and so does the kit's child.Syncer.Sync."
)

// staysBehind reports whether a difference is a value that the operator does not set on a fresh child.
func staysBehind(d compare.Difference) bool { return d.Path != "" && (d.Want == nil || d.Defaulted) }

// arrivesLate finds what was still wrong before the last reconcile.
func arrivesLate(env check.Env, attempt check.Attempt, edit compare.Edit) []check.Violation {
	last := len(attempt.Steps) - 1
	if attempt.Trace.Steps[last].Skipped {
		return nil
	}
	edit.After = compare.StateOf(attempt.Trace.Until(last))
	late := differences(env, attempt.Trace, edit)
	if len(late) == 0 {
		return nil
	}
	return []check.Violation{{
		Symptom: "late", Severity: check.Warning, Objects: check.EvidenceOf(late), Keys: check.KeysOf(late), Attempt: attempt.Short(check.Late, late...),
		Message: fmt.Sprintf("An edit reaches the %s only when something else causes a reconcile.", late[0].Ref.Kind),
		Fix:     "See that the controller's predicates let this edit through, and that it requeues until its work is done.",
	}}
}
