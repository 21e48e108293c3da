// Package deletion is the check that deleting a resource ends, and leaves nothing behind.
package deletion

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// Check is the check deletion.
var Check = &check.Check{
	Name:    "deletion",
	Promise: "Deleting the resource finishes, and leaves nothing behind by accident.",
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
	OutsideFix: "Add a finalizer before the first call to the outside system, and take it off once what you made there is gone.",
	Plan:       planCases,
	Judge:      judge,
}

// The states in which it deletes a resource.
const (
	whenReady       check.Aspect = "ready"
	whenHalfCreated check.Aspect = "half-created"
	whenBroken      check.Aspect = "broken"
)

const deleteStep = 1

func planCases(env check.Env) (cases []check.Case, _ string) {
	children, create := env.OwnChildren(env.Baseline), scenario.Applying(env.Sample)
	firstWrites := slices.DeleteFunc(setup.Writes(env.Baseline.Steps[0], children), func(w setup.Write) bool { return w.Name == "" || w.Nth > 1 })
	broken := create
	broken.Hold = scenario.Hold{What: scenario.Pods}
	if breakages := setup.Breakages(env); len(breakages) > 0 {
		broken = scenario.Applying(breakages[0].After)
	}
	for i, foreground := range []bool{false, true} {
		add := func(aspect check.Aspect, first scenario.Step) {
			steps := scenario.Scenario{first, {Verb: scenario.Delete, Target: &env.Ref, Foreground: foreground, Hold: first.Hold}}
			if foreground { // real pods take a while, in which the operator sees its other children go
				steps[deleteStep].Hold = scenario.Hold{What: scenario.Termination}
				steps = steps.Then(scenario.Step{Verb: scenario.Wait})
			}
			cases = append(cases, check.Case{Aspect: aspect, Steps: steps.Then(create)})
		}
		if add(whenReady, create); env.Origin != nil { // a shape adds children, and no new way to be deleted
			break
		}
		if len(firstWrites) > 0 {
			add(whenHalfCreated, create.WithFault(firstWrites[i*len(firstWrites)/2].Fault, scenario.Stop))
		}
		if slices.ContainsFunc(children.Kinds(), objects.IsWorkload) {
			add(whenBroken, broken)
		}
	}
	return cases, ""
}

func judge(env check.Env, c check.Case) check.Verdict {
	if len(c.Steps) <= deleteStep+1 || c.Steps[len(c.Steps)-1].Verb != scenario.Apply {
		return check.CannotTell("the case does not delete the resource and create it again")
	}
	deletion, createAgain := c.Steps[:len(c.Steps)-1], c.Steps[len(c.Steps)-1]
	reconcile := scenario.OneMoreChance()
	reconcile.Hold = deletion[len(deletion)-1].Hold
	steps := deletion.Then(reconcile, createAgain, scenario.OneMoreChance())
	t := env.Run(steps)
	deleted := t.Until(len(deletion) + 1)

	scene := c.Steps[:deleteStep+1]
	if remade := remadeIn(t.Until(len(scene))); len(remade) > 0 && scene[deleteStep].Foreground && keepsRemaking(env, scene, remade) {
		return check.Violates(check.Violation{
			Symptom: "remakes", Severity: check.Warning, Objects: remade, Scene: scene,
			Message: "During a deletion in the foreground, the operator makes children again that the garbage collector has taken. It ends only when the collector wins that race.",
			Fix:     "Make no child for a resource that has a deletionTimestamp. The kit's child.Syncer.Sync makes none.",
		})
	}
	if verdict, unusable := check.Unusable(deleted); unusable {
		return verdict
	}
	if c.Steps[0].Fault != nil && !deleted.Steps[0].FaultInjected {
		return check.Verdict{}
	}
	if deleted.Stored(env.Ref) != nil {
		return judgeStuck(env, check.Attempt{Steps: deletion.Then(reconcile), Trace: deleted, From: deleteStep})
	}
	if left := leftBehind(env, deleted); len(left) > 0 {
		return check.Violates(leftViolation(deletion, left))
	}

	if verdict, unusable := check.Unusable(t); unusable {
		return verdict
	}
	missing := slices.DeleteFunc(env.Noise.Unlike(compare.StateOf(t), env.Children), func(d compare.Difference) bool { return !d.IsAbsent() })
	if len(missing) == 0 {
		return check.Passed()
	}
	return check.Violates(check.Violation{
		Symptom: "again", Severity: check.Error, Objects: check.EvidenceOf(missing), Keys: check.KeysOf(missing),
		Attempt: &check.Attempt{Steps: steps, Trace: t, From: len(deletion) + 1, Differences: missing},
		Message: fmt.Sprintf("Created again under the same name, the resource gets no %s.", missing[0].Ref.Kind),
		Fix:     "Remember a resource by its UID and not by its name, and expect what its namesake left.",
	})
}

// remadeIn are the children that the operator made again in the last step, after another had deleted them.
func remadeIn(t *trace.Trace) (remade []check.Evidence) {
	taken := map[scenario.Ref]bool{}
	for _, v := range t.Last().Versions {
		if v.Deleted && v.Writer != trace.Operator && !trace.IsChatter(v.Ref.Kind) && !trace.IsLeaderLock(v) {
			taken[v.Ref] = true
		}
		if v.Created && v.Writer == trace.Operator && taken[v.Ref] && !slices.ContainsFunc(remade, func(e check.Evidence) bool { return e.Ref == v.Ref }) {
			remade = append(remade, check.Evidence{Ref: v.Ref, Got: "(made again)"})
		}
	}
	return remade
}

// keepsRemaking deletes the children once more while the deletion is held. Any
// operator may make one again by chance, in a reconcile that was under way.
func keepsRemaking(env check.Env, scene scenario.Scenario, remade []check.Evidence) bool {
	again := scenario.Step{Verb: scenario.Tamper, Hold: scene[deleteStep].Hold}
	for _, child := range remade {
		again.Removes = append(again.Removes, child.Ref)
	}
	return len(remadeIn(env.Run(scene.Then(again)))) > 0
}

// judgeStuck names the finalizer that keeps the resource: its own, or that of a child which it waits for.
func judgeStuck(env check.Env, attempt check.Attempt) check.Verdict {
	stuck := objects.AtEnd(attempt.Trace).Where(func(o *objects.Object) bool { return o.Meta.DeletionTimestamp != nil && len(customFinalizers(o)) > 0 })
	if itself := stuck.Where(func(o *objects.Object) bool { return o.Ref.Is(env.Ref) }); len(itself) > 0 {
		stuck = itself
	}
	if len(stuck) == 0 {
		return check.CannotTell("the garbage collector has not finished")
	}
	finalizer := customFinalizers(stuck[0])[0]
	v := check.Violation{
		Symptom: "hangs " + finalizer, Severity: check.Error, Scene: attempt.Steps.Required(), Attempt: &attempt,
		Message: fmt.Sprintf("The deletion never ends: the finalizer %s stays on the %s.", finalizer, stuck[0].Ref.Kind),
		Fix:     "Let the finalizer go whatever state the resource is in. What is gone, or was never made, needs no cleaning up.",
	}
	for _, o := range stuck {
		v.Objects = append(v.Objects, check.Evidence{Ref: o.Ref, Path: "metadata.finalizers", Got: strings.Join(customFinalizers(o), ", ")})
	}
	return check.Violates(v)
}

func customFinalizers(o *objects.Object) []string {
	return slices.DeleteFunc(slices.Clone(o.Meta.Finalizers), func(name string) bool { return name == metav1.FinalizerDeleteDependents })
}
