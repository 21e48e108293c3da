package check

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

var update = &Check{
	Name:    "update",
	Edits:   true,
	Promise: "A resource edited into a spec ends like one created with that spec.",
	Doc: `Each field is set, changed and removed on a running resource. The children are
then compared with those of a fresh resource that has the same spec. Pods must be
replaced when a ConfigMap or a Secret changes that they read.

The bug: the operator builds the whole Service, and copies only a part of it
onto one that exists. New annotations arrive on create, and never on update.

    found.Spec.Ports = desired.Spec.Ports
    found.Spec.Type = desired.Spec.Type
    client.Update(ctx, found)

The fix: apply the whole child on every reconcile, with server-side apply, and
delete the children that the spec no longer asks for. The kit's child.Syncer.Sync does
both. Where Kubernetes forbids a change, refuse it with a CEL rule, a condition
or an event: a refusal is no bug.`,
	Plan: func(lab Lab) ([]Experiment, string) {
		return editExperiments(lab.Plan.Edits), ""
	},
	Judge: judgeUpdate,
}

func judgeUpdate(lab Lab, e Experiment) Verdict {
	verdict := judgeEdit(lab, e)
	// A predicate that drops a change of metadata is a bug that the prod would hide.
	lab.prodding = lab.Dawdles && !lab.confirming() && !strings.HasPrefix(e.Field, "metadata.")
	if lab.prodding && (verdict.Outcome == Suspect || verdict.Outcome == Blocked) {
		return judgeEdit(lab, e) // it costs a tenth of a confirmation
	}
	return verdict
}

func judgeEdit(lab Lab, e Experiment) Verdict {
	const editStep = 1
	edited, fresh := lab.recordEdit(e)
	if verdict, bad := unusable(edited); bad {
		return verdict
	}
	if fresh == nil {
		fresh = lab.freshLike(e, edited)
	}
	if verdict, bad := unusable(fresh...); bad {
		return verdictf(Inconclusive, "a fresh resource with that spec gives nothing to compare with: %s", verdict.Reason)
	}
	for _, create := range [][]trial.StepRecord{fresh[0].Steps, edited.Steps[:editStep]} {
		if message, bad := lab.badValue(create...); bad {
			return verdictf(Refused, "the value is not valid in a child: %s", message)
		}
	}

	edit := compare.Edit{Before: compare.StateOf(edited.Until(editStep)), After: compare.StateOf(edited), Fresh: statesOf(fresh)}
	edit.Old, edit.New = e.changedValues()
	effect := lab.Noise.Differ(edit.Before, edit.Fresh[0])
	if len(edit.Fresh[0]) == 0 && !effect {
		return verdictf(Inconclusive, "the operator makes no children for it")
	}
	differences, severity := lab.owed(edited, edit), Error
	if len(differences) == 0 && lab.confirming() {
		edit.After = compare.StateOf(edited.Until(editStep + 1))
		if differences, severity = lab.owed(edited, edit), Warning; len(differences) > 0 { // it may only have been asleep between two tries
			waited := lab.record(append(slices.Clone(e.Steps), trial.Step{Verb: trial.Wait, Long: true}))
			if verdict, bad := unusable(waited); bad {
				return verdict
			}
			edit.After = compare.StateOf(waited)
			differences = lab.owed(waited, edit)
		}
	}
	objection, objects := lab.objectionToEdit(edited, editStep)
	if len(differences) == 0 && (effect || !objects) {
		if s := lab.staleConfig(edited, editStep, edit.Before, edit.After); s != nil && !objects && !lab.triesToReload(edited, editStep, e.last(), s) {
			return suspect(*s)
		}
		return Verdict{Outcome: Pass, Effect: effect}
	}

	change := edited.Steps[editStep:]
	if address, is := lab.blocked(edited, editStep, e.last(), differences, lab.editsOf(e.Field)...); is {
		return blockedBy(address)
	}
	if objects {
		return verdictf(Refused, "%s", objection)
	}
	if verdict, excused := lab.halfBuilt(e, fresh[0], edit.Fresh[0]); excused {
		return verdict
	}
	rejected := rejections(change...)
	if len(rejected) == 0 && slices.ContainsFunc(lab.Plan.Fields, func(f cases.Field) bool { return f.Name == e.Field && f.Fixed }) {
		return verdictf(Refused, "its description says that it cannot be changed")
	}
	s := staleSuspicion(differences, rejected, severity)
	switch {
	case len(rejected) > 0 || severity != Error:
	case lab.onlyAddsKeys(e, differences[0]):
		s.Cause, s.Message = "keys stay", "A label or an annotation that an edit takes out of the spec stays on the child, though one that it adds arrives."
	case lab.onlyAddsOverlay(e, differences[0]):
		s.FormerCause = s.Cause
		s.Cause, s.Message = "overlay stays", "What an edit takes out of an override for a child stays in that child."
	}
	return suspect(s)
}

// owed are the differences that the resource answers for. A child that only
// something else owns is shared, and may stay when one resource no longer needs it.
// So may a generated password, which could never be made again.
func (l Lab) owed(edited *trial.Recording, edit compare.Edit) []compare.Difference {
	return slices.DeleteFunc(l.Noise.Differences(edit), func(d compare.Difference) bool {
		child := edit.After[d.Key]
		if d.Path != "" || child == nil {
			return false
		}
		if d.Key.Kind == "Secret" && l.Noise.HoldsGenerated(d.Key) {
			return true
		}
		all, owners := survivors(edited), metadataOf(child.Object()).OwnerReferences
		return len(owners) > 0 && !slices.ContainsFunc(owners, func(reference metav1.OwnerReference) bool {
			owner := all.withUID(reference.UID)
			return owner != nil && (owner.Ref.Is(l.Ref) || owner.maker == trial.Operator)
		})
	})
}

// recordEdit also returns the references, if it could run them alongside. In a
// confirmation the quick recording foretells what will be stored, so that the long waits overlap.
func (l Lab) recordEdit(e Experiment) (edited *trial.Recording, fresh []*trial.Recording) {
	if !l.confirming() {
		return l.record(l.thorough(e.Steps)), nil
	}
	foretold := withMetadataOf(e.last(), l.stored(l.Quick(e.Steps)[0]))
	all := l.Patient(l.thorough(e.Steps), l.createAndProd(foretold), l.createAndProd(foretold))
	if !reflect.DeepEqual(foretold, withMetadataOf(e.last(), l.stored(all[0]))) {
		return all[0], nil
	}
	return all[0], all[1:]
}

// freshLike creates what is stored after the edit. That is more than the user
// wrote, if the operator keeps its defaults in the spec.
func (l Lab) freshLike(e Experiment, edited *trial.Recording) []*trial.Recording {
	written := e.last()
	stored := withMetadataOf(written, l.stored(edited))
	if !l.confirming() { // another case begins with this create, so it costs nothing
		if shared := l.references(written); reflect.DeepEqual(withMetadataOf(written, l.stored(shared[0])), stored) {
			return shared
		}
	}
	return l.references(stored)
}

func withMetadataOf(written, stored field.Object) field.Object {
	if stored == nil {
		return written
	}
	resource := maps.Clone(stored)
	delete(resource, "status")
	resource["metadata"] = written["metadata"]
	return resource
}

func statesOf(recordings []*trial.Recording) (states []compare.State) {
	for _, recording := range recordings {
		states = append(states, compare.StateOf(recording))
	}
	return states
}

// changedValues are the scalars that the experiment's last edit takes out and puts in.
func (e Experiment) changedValues() (before, after []string) {
	from, to := e.resources()[0], e.last()
	for _, path := range field.Changes(from, to) {
		if value, found := field.Get(from, path); found {
			before = append(before, fmt.Sprint(value))
		}
		if value, found := field.Get(to, path); found {
			after = append(after, fmt.Sprint(value))
		}
	}
	return before, after
}

var pauseSwitch = regexp.MustCompile(`(?i)pause|suspend|unmanaged|managementState|(skip|disable|stop)\w*reconcil`)

// halfBuilt excuses a fresh resource that the operator did not build in full, and so is no measure.
func (l Lab) halfBuilt(e Experiment, fresh *trial.Recording, children compare.State) (Verdict, bool) {
	if line, found := l.lastingError(fresh.Steps...); found {
		return verdictf(Inconclusive, "the operator fails on a fresh resource with that spec too: %s", line), true
	}
	if objection, found := l.objectionToCreate(fresh); found {
		return verdictf(Refused, "%s", objection), true
	}
	fewer := len(children) < len(l.Children)
	if len(children) == 0 || fewer && pauseSwitch.MatchString(e.Field) {
		verdict := verdictf(Inconclusive, "a fresh resource with that spec is not built, so there is nothing to compare with")
		verdict.Effect = true
		return verdict, true
	}
	if fewer && e.Reference {
		return verdictf(Inconclusive, "a fresh resource with that spec is only half built; the value may name something that does not exist"), true
	}
	return Verdict{}, false
}

// staleSuspicion puts the blame on the first of the differences, or on a write that was rejected.
func staleSuspicion(differences []compare.Difference, rejected []trial.Request, severity Severity) Suspicion {
	s := Suspicion{Severity: severity, Objects: evidenceOf(differences), Signs: signsOf(differences)}
	lead := differences[0]
	kinds := kindsIn(differences, lead.Area)
	s.Cause = lead.Ref.Kind + " " + lead.Area
	switch {
	case len(rejected) > 0:
		s.Cause = rejected[0].Resource + " rejected " + rejectedField(rejected[0].Error)
		s.Message = "The API server rejects the operator's update, and nothing tells the user: " + rejected[0].Error
		s.Fix = "Keep what cannot change out of the update, or replace the child. If the edit cannot be made, refuse it with a CEL rule or a condition."
	case severity == Warning:
		s.Cause = "late"
		s.Message = fmt.Sprintf("An edit reaches the %s only when something else causes a reconcile.", kinds)
		s.Fix = "See that the controller's predicates let this edit through, and that it requeues until its work is done."
	case lead.Path == "" && lead.Want == nil:
		s.Cause += "left"
		s.Message = fmt.Sprintf("The %s stays behind when the spec no longer asks for it.", kinds)
		s.Fix = "Delete the children that are no longer wanted. The kit's child.Syncer.Sync prunes them."
	case lead.Path == "":
		s.Cause += "absent"
		s.Message = fmt.Sprintf("The %s is made on create, and not when an edit asks for it.", kinds)
		s.Fix = "Make every child on every reconcile, not only on the first. The kit's child.Syncer.Sync does."
	case immutable[s.Cause]:
		s.Message = fmt.Sprintf("An edit never reaches %s of the %s, and nothing tells the user.", lead.Area, kinds)
		s.Fix = "Kubernetes does not let that change. Replace the child, or refuse the edit with a CEL rule (self == oldSelf) or a condition."
	case lead.Want == nil || lead.Defaulted:
		s.Message = fmt.Sprintf("What an edit takes out of the spec stays in %s of the %s.", lead.Area, kinds)
		s.Fix = "Remove what you set before and no longer want, and keep what others put there. Server-side apply does, and so does the kit's child.Syncer.Sync."
	default:
		s.Message = fmt.Sprintf("An edit never reaches %s of the %s, though a create does.", lead.Area, kinds)
		s.Fix = fmt.Sprintf("Carry %s over to a child that exists, removals too, and keep what others put there. The kit's child.Syncer.Sync does.", lead.Area)
	}
	return s
}

// immutable are the areas that Kubernetes does not let change.
var immutable = map[string]bool{
	"StatefulSet spec.volumeClaimTemplates": true, "StatefulSet spec.serviceName": true, "StatefulSet spec.podManagementPolicy": true,
	"StatefulSet spec.selector": true, "Deployment spec.selector": true, "DaemonSet spec.selector": true,
	"Service spec.clusterIP": true, "PersistentVolumeClaim spec.storageClassName": true, "PersistentVolumeClaim spec.accessModes": true,
}

var invalidField = regexp.MustCompile(`is invalid: \[?([\w.]+)`)

func rejectedField(message string) string {
	if match := invalidField.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}

func evidenceOf(differences []compare.Difference) (evidence []Evidence) {
	for _, d := range differences {
		evidence = append(evidence, Evidence{Ref: d.Ref, Path: d.Path, Want: d.Want, Got: d.Got})
	}
	return evidence
}

func kindsIn(differences []compare.Difference, area string) string {
	var kinds []string
	for _, d := range differences {
		if d.Area == area && !slices.Contains(kinds, d.Ref.Kind) {
			kinds = append(kinds, d.Ref.Kind)
		}
	}
	if len(kinds) == 1 {
		return kinds[0]
	}
	return strings.Join(kinds[:len(kinds)-1], ", ") + " and " + kinds[len(kinds)-1]
}
