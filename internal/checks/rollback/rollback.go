// Package rollback is the check that a good spec heals a bad one.
package rollback

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// Check is the check rollback.
var Check = &check.Check{
	Name:    "rollback",
	Promise: "After a spec that cannot run, putting the good spec back heals the resource.",
	Doc: `A running resource gets an image that cannot be pulled, or a node selector that no
node fits. Then the good spec is put back, and no pod may stay stuck. The same
goes for mistakes that the schema lets through, such as an image with no tag:
once they are put right, the children must be as they were. With live pods, it
goes for values that the application rejects.

The bug: the operator waits for one rollout to end before it begins another. The
bad one never ends, so the edit that would cure it is never applied.

    if statefulSet.Status.UpdateRevision != statefulSet.Status.CurrentRevision {
        return ctrl.Result{RequeueAfter: time.Minute}, nil
    }

The fix: always apply the newest spec. Kubernetes' own StatefulSet, with the
default podManagementPolicy, also waits for ever on a pod that never got ready,
which is a warning: use Parallel, or delete a stuck pod of an old revision.`,
	Plan:     planCases,
	PlanLive: planLive,
	Judge:    judge,
}

const rolledBack check.Aspect = "rolled-back"

const badStep, goodStep = 1, 2

func planCases(env check.Env) (cases []check.Case, _ string) {
	for _, edit := range setup.Breakages(env) {
		c := check.EditCase(edit)
		c.Aspect, c.Steps = rolledBack, c.Steps.Then(c.Steps[0])
		cases = append(cases, c)
	}
	cases = append(cases, setup.MistakeCases(env)...)
	if len(cases) == 0 {
		return nil, "no field was found that gives its pods an image or a node selector"
	}
	return cases, ""
}

func judge(env check.Env, c check.Case) check.Verdict {
	if len(c.Steps) <= goodStep {
		return check.CannotTell("the case puts no good spec back")
	}
	if env.IsLive {
		return judgeLive(env, c.Steps)
	}
	steps := c.Steps.Then(scenario.OneMoreChance())
	t := env.Run(steps)
	if verdict, unusable := check.Unusable(t); unusable {
		return verdict
	}
	if c.Aspect == setup.Mistaken {
		return judgeMistake(env, c.Field, steps, t)
	}
	if len(setup.StuckPods(t.Until(badStep+1))) == 0 {
		return check.CannotTell("the bad spec left no pod stuck")
	}
	stuck, stillBad := setup.StuckPods(t), notPutBack(env, t)
	if len(stuck) == 0 {
		return check.Verdict{Outcome: check.Pass, Effect: true}
	}
	if awaited := awaitedByStatefulSet(t, stuck, stillBad); len(awaited) > 0 {
		return check.Violates(statefulSetWaits(append([]check.Evidence{pending(awaited[0])}, check.EvidenceOf(stillBad)...)))
	}
	v := check.Violation{
		Symptom: "not put back", Severity: check.Error, AnyField: true, Keys: check.KeysOf(stillBad), Objects: append(check.EvidenceOf(stillBad), pending(stuck[0])),
		Attempt: &check.Attempt{Steps: steps, Trace: t, From: goodStep, Differences: stillBad},
		Message: "After a spec that cannot run, the good one is never applied, and a pod stays stuck.",
		Fix:     "Always apply the newest spec, also while a rollout has not ended. The kit's child.Syncer.Sync does.",
	}
	if len(stillBad) == 0 {
		v.Symptom, v.Message = "not replaced", "After a spec that cannot run, the good one is applied, and the stuck pod is never replaced."
		v.Fix = "Replace a pod of an old revision that is not ready, without waiting for it."
	}
	return check.Violates(v)
}

// awaitedByStatefulSet are the stuck pods whose StatefulSet has the good template again.
// An operator that updates its workloads in turn is right to hold the others back behind such a pod.
func awaitedByStatefulSet(t *trace.Trace, stuck objects.List, stillBad []compare.Difference) objects.List {
	all := objects.AtEnd(t)
	return stuck.Where(func(pod *objects.Object) bool {
		root := all.Root(pod)
		return root != nil && root.Ref.Kind == "StatefulSet" && !strings.Contains(string(root.Object), `"OnDelete"`) &&
			!slices.ContainsFunc(stillBad, func(d compare.Difference) bool { return d.Ref.Is(root.Ref) })
	})
}

func statefulSetWaits(evidence []check.Evidence) check.Violation {
	return check.Violation{
		Symptom: "StatefulSet waits", Severity: check.Warning, AnyField: true, Objects: evidence,
		Message: "The operator puts the good template back, but Kubernetes' own StatefulSet controller waits for ever on the pod that never got ready.",
		Fix:     "Set podManagementPolicy: Parallel, or delete a pod that is not ready and not of the update revision.",
	}
}

// notPutBack are the places in workloads and bare pods that still have the bad value.
func notPutBack(env check.Env, t *trace.Trace) (differences []compare.Difference) {
	good, now := compare.StateOf(t.Until(badStep)), compare.StateOf(t)
	for _, key := range now.Keys() {
		if good[key] == nil || !objects.IsWorkload(key.Kind) && key.Kind != "Pod" {
			continue
		}
		for _, d := range env.Noise.Changes(key, good[key].Leaves(), now[key].Leaves()) {
			if d.Ref = good[key].Ref; strings.Contains(fmt.Sprint(d.Got), scenario.Unobtainable) && !strings.HasPrefix(d.Path, "metadata.") {
				differences = append(differences, d)
			}
		}
	}
	return differences
}

func pending(pod *objects.Object) check.Evidence {
	return check.Evidence{Ref: pod.Ref, Path: "status.phase", Want: string(corev1.PodRunning), Got: string(corev1.PodPending)}
}
