package update

import (
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// judgeApplication decides a live edit unless its application is up both after the edit and in a fresh resource.
func judgeApplication(env check.Env, attempt check.Attempt, fresh []*trace.Trace) (_ check.Verdict, decided bool) {
	edited := attempt.Trace
	isUp := func(t *trace.Trace) bool { return setup.IsUp(env, t) }
	down, isDown := setup.Down(env, edited), func(t *trace.Trace) bool { return !isUp(t) }
	switch {
	case isDown(edited.Until(editStep)) && !reflect.DeepEqual(attempt.Steps.Resources()[0], env.Sample):
		return check.Verdict{Outcome: check.Refused, Reason: "the application does not come up with the value that the edit starts from"}, true
	case isDown(edited.Until(editStep)):
		return setup.NotUpAtFirst(), true
	case slices.ContainsFunc(fresh, isDown) && slices.ContainsFunc(fresh, isUp):
		return check.CannotTell("with that value, a fresh application comes up only now and then"), true
	case slices.ContainsFunc(fresh, isDown): // whether the operator recovers from that is for the check rollback
		return check.Verdict{Outcome: check.Refused, Reason: "the application does not come up with that value, in a fresh resource either"}, true
	case len(down) == 0 && len(fresh[0].Last().Unobserved) > 0:
		return check.CannotTell("with that value, %s", fresh[0].Last().Unobserved[0]), true
	case len(down) == 0 && len(edited.Last().Unobserved) > 0: // its entries are those from before the edit
		return check.CannotTell("after the edit, %s", edited.Last().Unobserved[0]), true
	case len(down) == 0:
		return check.Verdict{}, false
	}
	v := check.Violation{
		Symptom: "stays down", Severity: check.Error, Objects: down, Log: edited.Last().PodLog, Attempt: &attempt,
		Message: "After an edit the application does not come up again, though a fresh resource with that spec runs.",
		Fix:     "Take the running application from the old spec to the new: its stored state and its members too. If that cannot be done, refuse the edit with a CEL rule or a condition.",
	}
	if slices.ContainsFunc(objects.AtEnd(edited).Pods(), func(pod *objects.Object) bool { return objects.IsCrashLooping(pod.Pod()) }) {
		// The edit has reached the pods, so whatever the operator says is no refusal of it.
		v.Symptom, v.Attempt, v.Message = "crash loop", nil, "An edit ends in a crash loop, though a fresh resource with that spec runs."
	}
	return check.Violates(v), true
}
