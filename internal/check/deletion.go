package check

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

var deletion = &Check{
	Name:    "deletion",
	Whole:   true,
	Promise: "Deleting the resource ends, and leaves nothing behind by accident.",
	Doc: `The resource is deleted when ready, when half created and when broken, in the
background and in the foreground. Then it is created again under the same name.
PersistentVolumeClaims and generated passwords that stay are no bug.

The bug: the finalizer relies on a child that may never have been made, or that
a foreground deletion has already taken. The resource then stays for ever.

    if err := r.Get(ctx, key, &statefulSet); err != nil {
        return ctrl.Result{}, err // NotFound too
    }

The fix: take what is gone for cleaned up. Give each child an owner reference;
where that cannot be, as across namespaces, add the finalizer before the child.
The kit's child.Syncer.Sync sets the owner.`,
	Plan:  planDeletion,
	Judge: judgeDeletion,
}

// The states in which the check deletion finds a resource.
const (
	whenReady       Aspect = "ready"
	whenHalfCreated Aspect = "half-created"
	whenBroken      Aspect = "broken"
)

func planDeletion(lab Lab) (experiments []Experiment, _ string) {
	children := lab.own(lab.Baseline)
	var makings []trial.Fault
	for _, w := range writesOf(lab.Baseline.Steps[0], children) {
		if slices.ContainsFunc(children.Keys(), func(key compare.Key) bool { return isAbout(w.request, children[key].Ref) }) && w.Nth == 1 {
			makings = append(makings, w.Fault)
		}
	}
	broken := trial.Step{Verb: trial.Apply, Objects: apply(lab.Sample).Objects, Hold: trial.Hold{What: trial.Pods}}
	if breakages := lab.breakages(); len(breakages) > 0 {
		broken = apply(breakages[0].After)
	}
	for i, foreground := range []bool{false, true} {
		add := func(aspect Aspect, create trial.Step) {
			steps := trial.Case{create, {Verb: trial.Delete, Target: &lab.Ref, Foreground: foreground, Hold: create.Hold}}
			if foreground { // real pods take a while, in which the operator sees its other children go
				steps[1].Hold = trial.Hold{What: trial.Termination}
				steps = append(steps, trial.Step{Verb: trial.Wait})
			}
			experiments = append(experiments, Experiment{Aspect: aspect, Steps: append(steps, apply(lab.Sample))})
		}
		add(whenReady, apply(lab.Sample))
		if len(makings) > 0 {
			add(whenHalfCreated, faulted(apply(lab.Sample), makings[i*len(makings)/2], trial.Stop))
		}
		if slices.ContainsFunc(kindsOf(children), isWorkload) {
			add(whenBroken, broken)
		}
	}
	return experiments, ""
}

func judgeDeletion(lab Lab, e Experiment) Verdict {
	const deleteStep = 1
	end := len(e.Steps) - 2
	if end < deleteStep {
		return verdictf(Inconclusive, "the experiment deletes nothing")
	}
	steps, recording := lab.insist(e.Steps, e.Steps[end].Verb, func(r *trial.Recording) bool {
		return lab.stored(r.Until(end+1)) != nil || len(lab.leftBehind(r.Until(end+1))) > 0
	})
	deleted := recording.Until(afterProds(steps, end))
	scene := e.Steps[:deleteStep+1]
	if remade := remadeIn(deleted.Until(deleteStep + 1)); len(remade) > 0 && scene[deleteStep].Foreground && lab.keepsRemaking(scene, remade) {
		return suspect(Suspicion{
			Cause: "remakes", Severity: Warning, Objects: remade, Scene: scene,
			Message: "During a deletion in the foreground, the operator makes children again that the garbage collector has taken. It ends only when the collector wins that race.",
			Fix:     "Make no child for a resource that has a deletionTimestamp. The kit's child.Syncer.Sync makes none.",
		})
	}
	if verdict, bad := unusable(deleted); bad {
		return verdict
	}
	if e.Steps[0].Fault != nil && !deleted.Steps[0].Struck {
		return Verdict{}
	}
	if lab.stored(deleted) != nil {
		if address, found := first(Dials(deleted.Steps[deleteStep:]...)); found {
			return blockedBy(address)
		}
		if objection, found := lab.newObjection(deleted, deleteStep); found && protects.MatchString(objection) {
			return verdictf(Refused, "%s", objection)
		}
		return lab.hang(e.Steps[:end+1], deleted)
	}
	if left := lab.leftBehind(deleted); len(left) > 0 {
		return suspect(leftSuspicion(e.Steps[:end+1], left))
	}

	if verdict, bad := unusable(recording); bad {
		return verdict
	}
	missing := lab.missingIn(recording)
	if len(missing) > 0 {
		recording = lab.record(append(slices.Clone(steps), lab.prod()))
		if verdict, bad := unusable(recording); bad {
			return verdict
		}
		missing = lab.missingIn(recording)
	}
	if len(missing) == 0 {
		return Verdict{Outcome: Pass}
	}
	if verdict, excused := lab.excuse(recording, len(steps)-1, lab.Sample, missing); excused {
		return verdict
	}
	return suspect(Suspicion{
		Cause: "again", Severity: Error, Objects: evidenceOf(missing), Signs: signsOf(missing),
		Message: fmt.Sprintf("Created again under the same name, the resource gets no %s.", missing[0].Ref.Kind),
		Fix:     "Remember a resource by its UID and not by its name, and expect what its namesake left.",
	})
}

// missingIn are the sample's children that a recording ends without.
func (l Lab) missingIn(recording *trial.Recording) []compare.Difference {
	return slices.DeleteFunc(l.Noise.Unlike(compare.StateOf(recording), l.Children), func(d compare.Difference) bool { return d.Path != "" || d.Want == nil })
}

// remadeIn are the children that the operator made again in the last step, after another had taken them.
func remadeIn(recording *trial.Recording) (remade []Evidence) {
	taken := map[trial.Ref]bool{}
	for _, v := range recording.Last().Versions {
		if v.Deleted && v.Writer != trial.Operator && !trial.IsChatter(v.Ref.Kind) && !trial.IsLeaderLock(v) {
			taken[v.Ref] = true
		}
		if v.Created && v.Writer == trial.Operator && taken[v.Ref] && !slices.ContainsFunc(remade, func(e Evidence) bool { return e.Ref == v.Ref }) {
			remade = append(remade, Evidence{Ref: v.Ref, Got: "(made again)"})
		}
	}
	return remade
}

// keepsRemaking takes the children once more while the deletion is held. Any
// operator may make one again by chance, in a reconcile that was under way.
func (l Lab) keepsRemaking(scene trial.Case, remade []Evidence) bool {
	again := trial.Step{Verb: trial.Tamper, Hold: scene[len(scene)-1].Hold}
	for _, child := range remade {
		again.Removes = append(again.Removes, child.Ref)
	}
	return len(remadeIn(l.record(append(slices.Clone(scene), again)))) > 0
}

// hang names the finalizer that keeps the resource: its own, or that of a child which it waits for.
func (l Lab) hang(scene trial.Case, deleted *trial.Recording) Verdict {
	stuck := survivors(deleted).where(func(o *object) bool { return o.meta.DeletionTimestamp != nil && len(customFinalizers(o)) > 0 })
	if itself := stuck.where(func(o *object) bool { return o.Ref.Is(l.Ref) }); len(itself) > 0 {
		stuck = itself
	}
	if len(stuck) == 0 {
		return verdictf(Inconclusive, "the garbage collector has not finished")
	}
	finalizer := customFinalizers(stuck[0])[0]
	s := Suspicion{
		Cause: "hangs " + finalizer, Severity: Error, Scene: scene,
		Message: fmt.Sprintf("The deletion never ends: the finalizer %s stays on the %s.", finalizer, stuck[0].Ref.Kind),
		Fix:     "Let the finalizer go whatever state the resource is in. What is gone, or was never made, needs no cleaning up.",
	}
	for _, o := range stuck {
		s.Objects = append(s.Objects, Evidence{Ref: o.Ref, Path: "metadata.finalizers", Got: strings.Join(customFinalizers(o), ", ")})
	}
	if line, found := l.lastingError(deleted.Steps[1:]...); found {
		s.Log = []string{line}
	}
	return suspect(s)
}

func customFinalizers(o *object) []string {
	return slices.DeleteFunc(slices.Clone(o.meta.Finalizers), func(name string) bool { return name == metav1.FinalizerDeleteDependents })
}

// leftBehind are the objects that the operator made for the resource alone, and that nothing will remove.
func (l Lab) leftBehind(deleted *trial.Recording) objects {
	all, gone := survivors(deleted), deletedUIDs(deleted)
	left := all.where(func(o *object) bool {
		if o.maker != trial.Operator {
			return false
		}
		if o.meta.DeletionTimestamp != nil {
			return len(o.meta.Finalizers) > 0 && o.Ref.Kind != "PersistentVolumeClaim" && o.Ref.Kind != "Namespace"
		}
		key := compare.KeyOf(o.Ref)
		generated := l.Noise.HoldsGenerated(key) || key.Kind == "Secret" && (trial.NamePrefix(o.meta.GenerateName) != "" || l.Noise.NamedAtRandom(key))
		kept := slices.Contains(madeOnce, key.Kind) || generated || o.meta.Annotations["helm.sh/resource-policy"] == "keep"
		owned := slices.ContainsFunc(o.meta.OwnerReferences, func(owner metav1.OwnerReference) bool { return !gone[owner.UID] })
		return !kept && !owned
	})
	if len(left) == 0 {
		return nil
	}
	// What a resource of another name gets too is shared, and may be kept for the next. So is what the other samples get.
	for _, recording := range l.Quick(Create(field.With(l.Sample, nameField, otherName)), trial.Case{{Verb: trial.Apply}}) {
		others := survivors(recording)
		left = left.where(func(o *object) bool {
			wasOwned := len(o.meta.OwnerReferences) > 0 || o.meta.DeletionTimestamp != nil
			return wasOwned || !slices.ContainsFunc(others, func(other *object) bool { return other.Ref == o.Ref })
		})
	}
	return left
}

func leftSuspicion(scene trial.Case, left objects) Suspicion {
	slices.SortFunc(left, func(a, b *object) int { return strings.Compare(a.Ref.String(), b.Ref.String()) })
	s := Suspicion{
		Cause: "left " + left[0].Ref.Kind, Severity: Error, Scene: scene,
		Message: fmt.Sprintf("The %s stays when the resource is gone.", left[0].Ref),
		Fix:     "Give it an owner reference, as the kit's child.Syncer.Sync does. Across namespaces or scopes that has no effect: delete it in a finalizer, added before it is made.",
	}
	if lead := left[0]; lead.meta.DeletionTimestamp != nil {
		s.Cause = "hangs " + lead.meta.Finalizers[0]
		s.Message = fmt.Sprintf("The %s stays when the resource is gone: it has the finalizer %s.", lead.Ref, lead.meta.Finalizers[0])
		s.Fix = "Take a child's finalizer off when the child is deleted, also if its owner is gone by then."
	}
	for _, o := range left {
		s.Objects = append(s.Objects, Evidence{Ref: o.Ref, Got: compare.Exists})
	}
	return s
}
