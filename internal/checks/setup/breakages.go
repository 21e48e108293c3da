package setup

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// The ways to keep a pod from running: the fields to try, and the value for each.
var breakers = []struct {
	field *regexp.Regexp
	spoil func(good string) string
}{
	{regexp.MustCompile(`(?i)(image|image\.(repository|name|tag)|imagename|\.version|imagetag)$`), func(good string) string {
		if name, tag, tagged := strings.Cut(good, ":"); tagged { // an operator may read a version from the tag
			return name + "-" + scenario.Unobtainable + ":" + tag
		}
		return good + "-" + scenario.Unobtainable
	}},
	{regexp.MustCompile(`(?i)nodeselector$`), func(string) string { return scenario.Unobtainable }},
}

// Breakages are edits from a spec that runs to one whose pods are stuck: one by its image, and one by its node selector.
func Breakages(env check.Env) (found []plan.Edit) {
	const mostTries = 3
	if !slices.ContainsFunc(env.OwnChildren(env.Baseline).Kinds(), func(kind string) bool { return objects.IsWorkload(kind) || kind == "Pod" }) {
		return nil
	}
	edits := env.KnownEdits()
	slices.SortStableFunc(edits, func(a, b plan.Edit) int { return strings.Count(a.Field, ".") - strings.Count(b.Field, ".") })
	for _, breaker := range breakers {
		var tried []string
		for _, edit := range edits {
			path, content := editedScalar(edit)
			good, isText := content.(string)
			if !isText || !breaker.field.MatchString(edit.Field) || slices.Contains(tried, edit.Field) || len(tried) == mostTries {
				continue
			}
			tried = append(tried, edit.Field)
			edit.Before, edit.After = edit.After, field.With(edit.After, path, breaker.spoil(good))
			if leavesPodStuck(env, scenario.Edit(edit.Before, edit.After)) {
				found = append(found, edit)
				break
			}
		}
	}
	return found
}

// leavesPodStuck looks twice before it says no, since on a busy machine a step may end before the new pod is there.
func leavesPodStuck(env check.Env, edit scenario.Scenario) bool {
	t := env.Explore(edit)
	if env.CarriedOut(t) && len(StuckPods(t)) == 0 {
		t = env.Explore(edit.Then(env.Reconcile()))
	}
	return env.CarriedOut(t) && len(StuckPods(t.Until(1))) == 0 && len(StuckPods(t)) > 0
}

// StuckPods are those that one of the [Breakages] keeps pending at the end of a trace.
func StuckPods(t *trace.Trace) objects.List {
	return objects.AtEnd(t).Pods().Where(func(o *objects.Object) bool {
		return o.Pod().Status.Phase == corev1.PodPending && strings.Contains(string(o.Object), scenario.Unobtainable)
	})
}

// Mistaken is the aspect of the [MistakeCases].
const Mistaken check.Aspect = "mistaken"

// MistakeCases are those in which a user makes a mistake, and puts it right.
func MistakeCases(env check.Env) (cases []check.Case) {
	for _, mistake := range env.Plan.Mistakes {
		cases = append(cases, check.Case{Field: mistake.Field, Root: mistake.Root, Aspect: Mistaken, Steps: ThereAndBack(mistake)})
	}
	return cases
}

// ThereAndBack makes an edit, and undoes it.
func ThereAndBack(edit plan.Edit) scenario.Scenario {
	return scenario.Edit(edit.Before, edit.After).Then(scenario.Applying(edit.Before))
}
