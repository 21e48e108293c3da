package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

var rollback = &Check{
	Name:    "rollback",
	Whole:   true,
	Promise: "After a spec that cannot run, putting the good spec back heals it.",
	Doc: `A running resource gets an image that cannot be pulled, or a node selector that no
node fits. Then the good spec is put back, and no pod may stay stuck.

The bug: the operator waits for one rollout to end before it begins another. The
bad one never ends, so the edit that would cure it is never applied.

    if statefulSet.Status.UpdateRevision != statefulSet.Status.CurrentRevision {
        return ctrl.Result{RequeueAfter: time.Minute}, nil
    }

The fix: always apply the newest spec. Kubernetes' own StatefulSet, with the
default podManagementPolicy, also waits for ever on a pod that never got ready,
which is a warning: use Parallel, or delete a stuck pod of an old revision.`,
	Plan: func(lab Lab) (experiments []Experiment, _ string) {
		for _, b := range lab.breakages() {
			e := editExperiment(b)
			e.Aspect, e.Steps = rolledBack, append(e.Steps, e.Steps[0])
			experiments = append(experiments, e)
		}
		if len(experiments) == 0 {
			return nil, "no field was found that gives its pods an image or a node selector"
		}
		return experiments, ""
	},
	Judge: judgeRollback,
}

// The check rollback has one question.
const rolledBack Aspect = "rolled-back"

// The ways to keep a pod from running, with the value for each.
var breakers = []struct {
	field *regexp.Regexp
	spoil func(good string) string
}{
	{regexp.MustCompile(`(?i)(image|image\.(repository|name|tag)|imagename|\.version|imagetag)$`), func(good string) string {
		if name, tag, tagged := strings.Cut(good, ":"); tagged { // an operator may read a version from the tag
			return name + "-" + trial.Unobtainable + ":" + tag
		}
		return good + "-" + trial.Unobtainable
	}},
	{regexp.MustCompile(`(?i)nodeselector$`), func(string) string { return trial.Unobtainable }},
}

// breakages returns, for each breaker, an edit from a spec that runs to one whose pods are stuck.
func (l Lab) breakages() (found []cases.Edit) {
	const mostTries = 3
	if !slices.ContainsFunc(kindsOf(l.own(l.Baseline)), func(kind string) bool { return isWorkload(kind) || kind == "Pod" }) {
		return nil
	}
	edits := l.knownEdits()
	slices.SortStableFunc(edits, func(a, b cases.Edit) int { return strings.Count(a.Field, ".") - strings.Count(b.Field, ".") })
	for _, breaker := range breakers {
		var tried []string
		for _, edit := range edits {
			path, content := edited(edit)
			good, isText := content.(string)
			if !isText || !breaker.field.MatchString(edit.Field) || slices.Contains(tried, edit.Field) || len(tried) == mostTries {
				continue
			}
			tried = append(tried, edit.Field)
			edit.Before, edit.After = edit.After, field.With(edit.After, path, breaker.spoil(good))
			if l.leavesPodStuck(editExperiment(edit).Steps) {
				found = append(found, edit)
				break
			}
		}
	}
	return found
}

// leavesPodStuck looks twice before it says no, since on a busy machine a step may end before the new pod is there.
func (l Lab) leavesPodStuck(edit trial.Case) bool {
	r := l.Quick(edit)[0]
	if l.carriedOut(r) && len(stuckPods(r)) == 0 {
		r = l.Quick(append(edit, trial.Step{Verb: trial.Prod, Means: l.Means}))[0]
	}
	return l.carriedOut(r) && len(stuckPods(r.Until(1))) == 0 && len(stuckPods(r)) > 0
}

func stuckPods(recording *trial.Recording) objects {
	return survivors(recording).pods().where(func(o *object) bool {
		return o.pod().Status.Phase == corev1.PodPending && strings.Contains(string(o.Object), trial.Unobtainable)
	})
}

func judgeRollback(lab Lab, e Experiment) Verdict {
	const badStep, goodStep = 1, 2
	if len(e.Steps) <= goodStep {
		return verdictf(Inconclusive, "the experiment puts no good spec back")
	}
	recording := lab.record(lab.thorough(e.Steps))
	if !lab.confirming() && len(stuckPods(recording)) > 0 {
		recording = lab.record(append(slices.Clone(e.Steps), lab.prod()))
	}
	if verdict, bad := unusable(recording); bad {
		return verdict
	}
	if len(stuckPods(recording.Until(badStep+1))) == 0 {
		return verdictf(Inconclusive, "the bad spec left no pod stuck")
	}
	stuck, all, state := stuckPods(recording), survivors(recording), compare.StateOf(recording)
	if len(stuck) == 0 {
		return Verdict{Outcome: Pass, Effect: true}
	}
	var notPutBack []compare.Difference
	for _, key := range state.Keys() {
		good := compare.StateOf(recording.Until(badStep))[key]
		if good == nil || !isWorkload(key.Kind) && key.Kind != "Pod" {
			continue
		}
		for _, d := range lab.Noise.Changes(key, good.Leaves(), state[key].Leaves()) {
			if d.Ref = good.Ref; strings.Contains(fmt.Sprint(d.Got), trial.Unobtainable) && !strings.HasPrefix(d.Path, "metadata.") {
				notPutBack = append(notPutBack, d)
			}
		}
	}
	// An operator that updates its workloads in turn is right to hold the others back behind such a pod.
	awaited := stuck.where(func(pod *object) bool {
		root := all.root(pod)
		return root != nil && root.Ref.Kind == "StatefulSet" && !strings.Contains(string(root.Object), `"OnDelete"`) &&
			!slices.ContainsFunc(notPutBack, func(d compare.Difference) bool { return d.Ref.Is(root.Ref) })
	})
	if len(awaited) > 0 {
		return suspect(Suspicion{
			Cause: "StatefulSet waits", Severity: Warning, AnyField: true, Objects: append([]Evidence{pending(awaited[0])}, evidenceOf(notPutBack)...),
			Message: "The operator puts the good template back, but Kubernetes' own StatefulSet controller waits for ever on the pod that never got ready.",
			Fix:     "Set podManagementPolicy: Parallel, or delete a pod that is not ready and not of the update revision.",
		})
	}
	s := Suspicion{
		Cause: "not put back", Severity: Error, AnyField: true, Signs: signsOf(notPutBack), Objects: append(evidenceOf(notPutBack), pending(stuck[0])),
		Message: "After a spec that cannot run, the good one is never applied, and a pod stays stuck.",
		Fix:     "Always apply the newest spec, also while a rollout has not ended. The kit's child.Syncer.Sync does.",
	}
	if len(notPutBack) > 0 {
		if verdict, excused := lab.excuse(recording, goodStep, e.last(), notPutBack); excused {
			return verdict
		}
		return suspect(s)
	}
	if address, found := first(Dials(recording.Steps[goodStep:]...)); found {
		return blockedBy(address)
	}
	s.Cause, s.Message = "not replaced", "After a spec that cannot run, the good one is applied, and the stuck pod is never replaced."
	s.Fix = "Replace a pod of an old revision that is not ready, without waiting for it."
	return suspect(s)
}

func pending(pod *object) Evidence {
	return Evidence{Ref: pod.Ref, Path: "status.phase", Want: string(corev1.PodRunning), Got: string(corev1.PodPending)}
}
