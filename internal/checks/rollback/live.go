package rollback

import (
	"reflect"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// planLive takes back a few of the edits that leave a pod down, as a value does that the application rejects.
func planLive(env, _ check.Env) (cases []check.Case, _ string) {
	const most = 3
	edits := slices.DeleteFunc(slices.Clone(env.Plan.Edits), func(edit plan.Edit) bool { return !reflect.DeepEqual(edit.Before, env.Sample) })
	var all []scenario.Scenario
	for _, edit := range edits {
		all = append(all, scenario.Edit(edit.Before, edit.After))
	}
	for i, t := range env.Survey(all...) {
		if len(cases) < most && check.IsUsable(t) && setup.IsUp(env, t.Until(badStep)) && len(objects.AtEnd(t).DownPods()) > 0 {
			cases = append(cases, check.Case{Field: edits[i].Field, Root: edits[i].Root, Aspect: rolledBack, Steps: setup.ThereAndBack(edits[i])})
		}
	}
	return cases, ""
}

func judgeLive(env check.Env, steps scenario.Scenario) check.Verdict {
	t := env.Run(steps)
	if verdict, unusable := check.Unusable(t); unusable {
		return verdict
	}
	if !setup.IsUp(env, t.Until(badStep)) {
		return setup.NotUpAtFirst()
	}
	if len(objects.AtEnd(t.Until(goodStep)).DownPods()) == 0 {
		return check.CannotTell("the bad spec left no pod down")
	}
	down := setup.Down(env, t)
	if len(down) == 0 {
		down = setup.FewerPods(t, []*trace.Trace{t.Until(badStep)})
	}
	if len(down) == 0 {
		return check.Verdict{Outcome: check.Pass, Effect: true}
	}
	stillBad := slices.DeleteFunc(env.Noise.Differences(compare.Edit{
		Before: compare.StateOf(t.Until(goodStep)), After: compare.StateOf(t), Fresh: []compare.State{compare.StateOf(t.Until(badStep))},
	}), func(d compare.Difference) bool {
		return !strings.HasPrefix(d.Path, compare.PodTemplate) && !objects.IsConfig(d.Ref.Kind)
	})
	ofBadRevision := objects.AtEnd(t).DownPods().Where(func(pod *objects.Object) bool { return pod.CreatedIn == badStep })
	if awaited := awaitedByStatefulSet(t, ofBadRevision, stillBad); len(awaited) > 0 {
		return check.Violates(statefulSetWaits(down))
	}
	return check.Violates(check.Violation{
		Symptom: "stays down", Severity: check.Error, AnyField: true, Objects: append(down, check.EvidenceOf(stillBad)...), Log: t.Last().PodLog,
		Message: "After a spec with which the application does not run, putting the good one back does not bring it up.",
		Fix:     "Always apply the newest spec, also while a pod is down, and replace a pod of an old revision that is not ready.",
	})
}
