package check

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/trial"
)

var drift = &Check{
	Name:    "drift",
	Whole:   true,
	Promise: "A child that is deleted or edited by hand comes back.",
	Doc: `Each child is deleted, and fields that the operator set are edited by hand. Never
repaired is an error. Repaired only when something else causes a reconcile is a
warning. What is made once on purpose, such as a generated password, is left alone.

The bug: an update copies some fields, so a Service whose selector was edited
sends its traffic nowhere for ever. Or the controller does not watch that kind.

    found.Spec.Ports = desired.Spec.Ports // and not the selector

The fix: apply the whole child on every reconcile, and watch each kind that you
make. The kit's child.Syncer has Sync and Watch for that.`,
	Plan:  planDrift,
	Judge: judgeDrift,
}

// The questions of the check drift.
const (
	deletedByHand Aspect = "deleted"
	editedByHand  Aspect = "edited"
)

// madeOnce are kinds that hold data or do a thing once, and that no operator should simply make again.
var madeOnce = []string{"Job", "PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition", "ControllerRevision"}

func planDrift(lab Lab) (experiments []Experiment, _ string) {
	own, start := lab.own(lab.Baseline), Create(lab.Sample)
	// An operator that keeps retrying a failed dial would come by just then, and so hide that it is late.
	if len(Dials(lab.Baseline.Steps...)) > 0 {
		start = append(start, trial.Step{Verb: trial.Wait, Long: true})
	}
	for _, kind := range kindsOf(own) {
		remove, edits := trial.Step{Verb: trial.Tamper}, trial.Case{}
		for _, key := range own.Keys() {
			policy := own[key].Leaves()["spec.restartPolicy"].Value
			if key.Kind != kind || slices.Contains(madeOnce, kind) || policy == "Never" || policy == "OnFailure" || lab.Noise.HoldsGenerated(key) {
				continue
			}
			remove.Removes = append(remove.Removes, own[key].Ref)
			// One part at a time, or the repair of one could take another along.
			for i, patch := range handEdits(own[key]) {
				if i == len(edits) {
					edits = append(edits, trial.Step{Verb: trial.Tamper})
				}
				edits[i].Patches = append(edits[i].Patches, patch)
			}
		}
		if len(remove.Removes) > 0 {
			experiments = append(experiments, Experiment{Aspect: deletedByHand, About: kind, Steps: slices.Concat(start, trial.Case{remove})})
		}
		if len(edits) > 0 {
			experiments = append(experiments, Experiment{Aspect: editedByHand, About: kind, Steps: slices.Concat(start, edits)})
		}
	}
	if len(experiments) == 0 {
		return nil, "it has no child that should come back"
	}
	return experiments, ""
}

// A drifting is what became of a case's tampering.
type drifting struct {
	tried       bool
	never, late []compare.Difference
}

func judgeDrift(lab Lab, e Experiment) Verdict {
	steps, recording := lab.insist(e.Steps, trial.Tamper, func(r *trial.Recording) bool { return len(lab.driftIn(e.Steps, r).never) > 0 })
	if verdict, bad := unusable(recording); bad {
		return verdict
	}
	d := lab.driftIn(steps, recording)
	switch {
	case !d.tried:
		return Verdict{}
	case len(d.never)+len(d.late) == 0:
		return Verdict{Outcome: Pass}
	}
	if verdict, excused := lab.excuse(recording, 1, lab.Sample, d.never); excused {
		return verdict
	}
	if len(d.never) == 0 {
		return suspect(Suspicion{
			Cause: "late", Severity: Warning, AnyField: true, Objects: evidenceOf(d.late),
			Message: "A child that is deleted or edited by hand is not repaired until something else, such as a timer, causes a reconcile.",
			Fix:     "Watch each kind of child, with Owns or the kit's child.Syncer.Watch, and let its changes through the predicates.",
		})
	}
	s := Suspicion{
		Cause: e.About + " " + string(e.Aspect), Severity: Error, AnyField: true, Objects: evidenceOf(d.never), Signs: signsOf(d.never),
		Message: fmt.Sprintf("An edit by hand of %s of the %s is never undone.", d.never[0].Area, e.About),
		Fix:     "Compare the child as it is, not a hash that was left on it, and apply all of it. The kit's child.Syncer.Sync does.",
	}
	if e.Aspect == deletedByHand {
		s.Message = fmt.Sprintf("A deleted %s never comes back.", e.About)
		s.Fix = "Make every child on every reconcile, whatever the status says was done before. The kit's child.Syncer.Sync does."
	}
	return suspect(s)
}

func (l Lab) driftIn(steps trial.Case, recording *trial.Recording) (d drifting) {
	for i := range recording.Steps {
		if steps[i].Verb != trial.Tamper {
			continue
		}
		before := compare.StateOf(recording.Until(i))
		alone, prodded := compare.StateOf(recording.Until(i+1)), compare.StateOf(recording.Until(afterProds(steps, i)))
		for _, key := range before.Keys() {
			for _, damage := range l.damage(key, before[key], recording.Steps[i]) {
				if d.tried = true; remains(damage, prodded) {
					d.never = append(d.never, damage)
				} else if remains(damage, alone) && !lostRace(damage.Ref, recording.Steps[i]) {
					d.late = append(d.late, damage)
				}
			}
		}
	}
	// A file that is overwritten loses each of its lines. One of them makes the point.
	sameArea := func(a, b compare.Difference) bool { return a.Key == b.Key && a.Area == b.Area }
	d.never, d.late = slices.CompactFunc(d.never, sameArea), slices.CompactFunc(d.late, sameArea)
	return d
}

// damage is what a step's tampering did to the operator's own work on a child.
func (l Lab) damage(key compare.Key, child *compare.Child, step trial.StepRecord) (damage []compare.Difference) {
	version, found := byHand(step, child.Ref)
	if !found {
		return nil
	}
	if version.Deleted || metadataOf(version.Object).DeletionTimestamp != nil {
		return []compare.Difference{{Key: key, Ref: child.Ref, Want: compare.Exists}}
	}
	for _, d := range l.Noise.Changes(key, child.Leaves(), compare.LeavesOf(version)) {
		if d.Ref = child.Ref; child.Sent(d.Path) {
			damage = append(damage, d)
		}
	}
	return damage
}

// lostRace reports whether a repair came at once and met a conflict. Its retry may be far off, after many failed dials.
func lostRace(child trial.Ref, step trial.StepRecord) bool {
	return slices.ContainsFunc(step.Requests, func(r trial.Request) bool { return r.Code == http.StatusConflict && isAbout(r, child) })
}

func remains(damage compare.Difference, state compare.State) bool {
	child := state[damage.Key]
	if damage.Path == "" {
		return child == nil
	}
	return child != nil && child.Leaves()[damage.Path].Value == damage.Got
}
