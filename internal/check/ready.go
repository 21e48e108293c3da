package check

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

var ready = &Check{
	Name:    "ready",
	Promise: "Readiness is never claimed from a child's previous generation, nor with no pod ready.",
	Doc: `The sample is created with its pods held unready. Then a running resource is
edited with the controller of one workload held, so that the child still shows
the full counts of its old generation. A claim of readiness for the new spec is
a finding, unless the operator makes it in an ordinary slow rollout too: then it
means "serving".

The bug: the counts are read, and not the generation that they belong to. A
pipeline that waits for Ready goes on before one pod has the new spec.

    ready := ds.Status.UpdatedNumberScheduled == ds.Status.DesiredNumberScheduled &&
        ds.Status.NumberReady == ds.Status.DesiredNumberScheduled

The fix: first require ds.Status.ObservedGeneration >= ds.Generation, of the
object as your write returned it. The kit's stable.Of knows this for every kind.`,
	Plan:  planReady,
	Judge: judgeReady,
}

// The questions of the check ready.
const (
	noPodReady    Aspect = "no-pod-ready"
	oldGeneration Aspect = "old-generation"
)

func planReady(lab Lab) ([]Experiment, string) {
	var kinds []string
	for _, workload := range lab.workloads(lab.Baseline) {
		kinds = append(kinds, workload.Ref.Kind)
	}
	if len(kinds) == 0 {
		return nil, "it has no Deployment, StatefulSet, DaemonSet or ReplicaSet"
	}
	claims := claimsOf(lab.stored(lab.Quick(lab.createAndProd(lab.Sample))[0]))
	if len(claims) == 0 {
		return nil, "its status reports no readiness, even with every pod ready"
	}
	experiments := []Experiment{{Aspect: noPodReady, Steps: held(lab.createAndProd(lab.Sample), 0, trial.Hold{What: trial.Pods})}}
	if !slices.ContainsFunc(claims, func(c claim) bool { return !c.count }) { // a count of ready pods is true of any generation
		return experiments, ""
	}
	for _, kind := range slices.Compact(kinds) {
		if edit, found := lab.editThatRolls(kind); found {
			steps := slices.Concat(lab.createAndProd(edit.Before), lab.createAndProd(edit.After))
			experiments = append(experiments, Experiment{
				Field: edit.Field, Root: edit.Root, Aspect: oldGeneration,
				Steps: held(steps, firstHeldStep, trial.Hold{What: trial.Controller, Kind: kind}),
			})
		}
	}
	return experiments, ""
}

// firstHeldStep is the edit, after a create and a prod.
const firstHeldStep = 2

func held(steps trial.Case, from int, hold trial.Hold) trial.Case {
	steps = slices.Clone(steps)
	for i := from; i < len(steps); i++ {
		steps[i].Hold = hold
	}
	return steps
}

// workloads are those among the children that belong to the resource under test, or to no other sample.
func (l Lab) workloads(recording *trial.Recording) (own []*compare.Child) {
	state, ownersOf := compare.StateOf(recording), l.owners(recording)
	for _, key := range state.Keys() {
		if _, anothers := ownersOf(state[key]); isWorkload(key.Kind) && !anothers {
			own = append(own, state[key])
		}
	}
	return own
}

var likelyToRoll = regexp.MustCompile(`(?i)(image|tag|version|resources|tolerations|env|replicas|size)$`)

// editThatRolls finds an edit after which a kind of workload needs new pods.
func (l Lab) editThatRolls(kind string) (cases.Edit, bool) {
	const mostTries = 16
	likely := func(edit cases.Edit) bool { return likelyToRoll.MatchString(edit.Field) }
	edits := slices.Concat(
		slices.DeleteFunc(slices.Clone(l.Plan.Edits), func(edit cases.Edit) bool { return !likely(edit) || edit.Action == cases.Remove }),
		slices.DeleteFunc(slices.Clone(l.Plan.Edits), likely))
	for edit, recording := range l.tryEdits(edits[:min(mostTries, len(edits))]) {
		if _, bad := unusable(recording); !bad && len(l.outdated(recording, 1, kind)) > 0 && makesPod(recording.Last(), kind) {
			return edit, true
		}
	}
	return cases.Edit{}, false
}

func makesPod(step trial.StepRecord, kind string) bool {
	owner := trial.PodOwner(kind)
	return slices.ContainsFunc(step.Versions, func(v trial.Version) bool {
		return v.Created && v.Ref.Kind == "Pod" &&
			slices.ContainsFunc(metadataOf(v.Object).OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == owner })
	})
}

// outdated returns the workloads of a kind that got a new generation from the given step on.
func (l Lab) outdated(recording *trial.Recording, from int, kind string) []*compare.Child {
	generations := map[types.UID]int64{}
	for _, workload := range l.workloads(recording.Until(from)) {
		generations[workload.UID] = metadataOf(workload.Object()).Generation
	}
	return slices.DeleteFunc(l.workloads(recording), func(workload *compare.Child) bool {
		before, existed := generations[workload.UID]
		return workload.Ref.Kind != kind || !existed || metadataOf(workload.Object()).Generation == before
	})
}

func judgeReady(lab Lab, e Experiment) Verdict {
	recording := lab.record(e.Steps)
	if verdict, bad := unusable(recording); bad {
		return verdict
	}
	if e.Aspect == oldGeneration && len(e.Steps) > firstHeldStep {
		return judgeOldGeneration(lab, e, recording)
	}
	if pods, ready := countPods(recording); pods == 0 || ready > 0 {
		return verdictf(Inconclusive, "the sample has no pods that could be held")
	}
	claims := slices.DeleteFunc(claimsOf(lab.stored(recording)), func(c claim) bool { return !c.plain })
	if len(claims) == 0 {
		return Verdict{Outcome: Pass}
	}
	return suspect(Suspicion{
		Cause: string(noPodReady), Severity: Error, Objects: lab.evidenceOfClaims(claims),
		Message: "The status claims readiness while not one pod is ready.",
		Fix:     "Derive it from the status of the workloads, with the kit's stable.Ready. If it means that the children were applied, give it another name.",
	})
}

func countPods(recording *trial.Recording) (pods, ready int) {
	for _, step := range recording.Steps {
		for _, version := range step.Versions {
			var pod corev1.Pod
			if version.Ref.Kind == "Pod" && json.Unmarshal(version.Object, &pod) == nil {
				pods++
				if isReady(pod) {
					ready++
				}
			}
		}
	}
	return pods, ready
}

func judgeOldGeneration(lab Lab, e Experiment, recording *trial.Recording) Verdict {
	kind := e.Steps[firstHeldStep].Hold.Kind
	outdated := lab.outdated(recording, firstHeldStep, kind)
	if len(outdated) == 0 {
		return verdictf(Inconclusive, "the edit did not reach the %s", kind)
	}
	resource := lab.stored(recording)
	generation, _ := field.Get(resource, field.Keys("metadata", "generation"))
	var wrong []claim
	for _, c := range claimsOf(resource) {
		// With no generation on it, or in a word such as Available, a claim may be no more than "all pods are
		// ready", which is true. It is about the spec only if it ends while they are all ready and none is new.
		control := trial.Pods
		if c.generation == 0 || servingWord.MatchString(c.path+c.value) {
			control = trial.Rollout
		}
		if c.count || c.generation != 0 && c.generation != generation || c.generation == 0 && !lab.rewroteStatus(recording.Steps[firstHeldStep:]) {
			continue
		}
		slow := lab.record(held(e.Steps, firstHeldStep, trial.Hold{What: control, Kind: kind}))
		if verdict, bad := unusable(slow); bad {
			return verdict
		}
		if !c.among(claimsOf(lab.stored(slow))) {
			wrong = append(wrong, c)
		}
	}
	if len(wrong) == 0 {
		return Verdict{Outcome: Pass}
	}
	child := decode(outdated[0].Object())
	current, _ := field.Get(child, field.Keys("metadata", "generation"))
	observed, _ := field.Get(child, field.Keys("status", "observedGeneration"))
	return suspect(Suspicion{
		Cause: string(oldGeneration) + " " + kind, Severity: Error,
		Objects: append(lab.evidenceOfClaims(wrong), Evidence{Ref: outdated[0].Ref, Path: "status.observedGeneration", Want: current, Got: observed}),
		Message: fmt.Sprintf("The status claims readiness for a new spec from the counts of the %s's previous generation. In an ordinary rollout it waits.", kind),
		Fix:     "Require status.observedGeneration >= metadata.generation before reading any count, as the kit's stable.Of does.",
	})
}

// rewroteStatus tells a claim that was made again from one that is merely left standing.
func (l Lab) rewroteStatus(steps []trial.StepRecord) bool {
	return anyRequest(steps, func(r trial.Request) bool {
		return r.Subresource == "status" && r.Writes() && r.Error == "" && isAbout(r, l.Ref)
	})
}

func (l Lab) evidenceOfClaims(claims []claim) (evidence []Evidence) {
	for _, c := range claims {
		evidence = append(evidence, Evidence{Ref: l.Ref, Path: c.path, Want: "(not ready)", Got: c.value})
	}
	return evidence
}
