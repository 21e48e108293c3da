// Package data is the check that what a live application has acknowledged is not lost.
package data

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// Check is the check data.
var Check = &check.Check{
	Name:    "data",
	Promise: "What the application has acknowledged is still there after whatever the operator does.",
	Doc: `It needs --pods live, and two commands in seatrial.yaml that run in a pod:

    data:
      write: [valkey-cli, -c, set, $(KEY), $(VALUE)]
      read: [valkey-cli, -c, get, $(KEY)]

Keys are written once the application is up. They are read back after edits,
scaling up and down, an upgrade, a crash of the operator amid a rolling update,
and each disruption that leaves a replica or a claim with the data. The report
says how long the application did not answer.

The bug: a rolling update goes on as soon as a pod is ready, and the pod is ready
before it has its copy.

    if node.Status.Ready { // it answers PING, and is still empty
        r.replace(ctx, next)
    }

The fix: before you replace or remove a pod, ask the application whether another
one has its data. Never delete a claim that has the only copy.`,
	Scope:    check.SomeFields,
	PlanLive: planLive,
	Judge:    judge,
	Review:   reportDowntime,
	Diagnose: diagnose,
}

// The questions that it asks, beside that of a plain edit. Each other is a [scenario.Disruption].
const (
	scaled   check.Aspect = "scaled"
	upgraded check.Aspect = "upgraded"
	crashed  check.Aspect = "operator-crashed"
)

const (
	handOverFix = "Before you replace or remove a pod, ask the application whether another one has its data. A pod that is ready may still be empty."
	failOverFix = "When a pod comes back, have it take the data from those that stayed, and never the other way round. Keep its claim."
)

func judge(env check.Env, c check.Case) check.Verdict {
	t := env.Run(c.Steps)
	if verdict, unusable := check.Unusable(t); unusable {
		return verdict
	}
	switch first := t.Steps[0].Data; {
	case first == nil:
		return check.Misconfigured("seatrial.yaml has no commands under data")
	case first.Refusal != "":
		return check.CannotTell("nothing could be written when the resource was created: %s", first.Refusal)
	}
	for i, step := range c.Steps {
		if (step.Fault != nil || step.Verb == scenario.Disrupt) && !t.Steps[i].FaultInjected {
			return check.Verdict{}
		}
	}
	for at, step := range t.Steps {
		if !setup.IsUp(env, t.Until(at+1)) { // the checks update and disruption say whose fault that is
			return check.CannotTell("the application is down, so what becomes of its data cannot be seen")
		}
		if !isMissing(step) {
			continue
		}
		if verdict, excused := control(env, c, at); excused {
			return verdict
		}
		return check.Violates(violation(env, c, t, at))
	}
	if t.Last().Data.Kept == 0 { // an earlier edit of its chain has left none
		return check.CannotTell("there were no keys to read")
	}
	return check.Verdict{Outcome: check.Pass, Effect: env.HadEffect(c, t)}
}

func isMissing(step trace.Step) bool {
	return step.Data != nil && step.Data.Lost+step.Data.Unreadable > 0
}

// unlessOneKeepsAll excuses a loss that each control has too. One that did not run as it was meant to shows nothing.
func unlessOneKeepsAll(env check.Env, at int, controls ...scenario.Scenario) (verdict check.Verdict, excused bool) {
	for i, t := range env.RunAll(controls...) {
		switch {
		case !check.IsUsable(t) || controls[i][at].Verb == scenario.Disrupt && !t.Steps[at].FaultInjected:
			verdict = check.CannotTell("data is missing, and the control run does not show whose fault that is")
		case t.Last().Data.Kept > 0 && !slices.ContainsFunc(t.Steps, isMissing):
			return check.Verdict{}, false
		}
	}
	return verdict, true
}

// control runs what it takes to show that the loss is the operator's.
func control(env check.Env, c check.Case, at int) (_ check.Verdict, excused bool) {
	switch step := c.Steps[at]; {
	case step.Verb == scenario.Disrupt:
		// A replica had the data if that can be read while the pods stay away, and a claim had it if it comes back with no operator.
		controls := []scenario.Scenario{c.Steps.Holding(at, scenario.Hold{What: scenario.Pods})}
		if c.About == setup.WithClaims {
			controls = append(controls, c.Steps.Holding(at, scenario.Hold{What: scenario.Operator}))
		}
		return unlessOneKeepsAll(env, at, controls...)
	case step.Fault != nil: // the edit's own case reports what it loses with no crash
		calm := slices.Clone(c.Steps)
		calm[at].Fault = nil
		return unlessOneKeepsAll(env, at, calm)
	case step.Verb == scenario.Apply: // a new port or password may lock the commands out
		fresh := env.Run(scenario.Scenario{step})
		return check.CannotTell("the commands under data do not work with that value, in a fresh resource either"), !check.IsUsable(fresh) || fresh.Last().Data.Refusal != ""
	}
	return check.Verdict{}, false
}

func violation(env check.Env, c check.Case, t *trace.Trace, at int) check.Violation {
	data, step := t.Steps[at].Data, c.Steps[at]
	v := check.Violation{Severity: check.Error, Once: true, AnyField: c.Field == "", Fix: handOverFix, Scene: c.Steps[:at+1]}
	var story string
	switch {
	case step.Verb == scenario.Disrupt:
		v.Symptom, story, v.Fix = string(step.Disruption), setup.Story(step.Disruption), failOverFix
	case step.Verb == scenario.Upgrade:
		v.Symptom, story = "upgrade", "After an upgrade of the operator"
	case step.Fault != nil:
		v.Symptom, story, v.Fix = "crash", "After a crash of the operator amid a rolling update", "Keep no step of a rolling update in memory alone. "+handOverFix
	case c.Aspect == scaled && at == 1:
		v.Symptom, story = "scaling up", "After scaling up"
	case c.Aspect == scaled:
		v.Symptom, story = "scaling down", "After scaling up and down again"
	case replacesPods(t.Steps[at]):
		v.Symptom, story = "rolling update", "After an edit that replaces pods"
	default:
		v.Symptom, story = "edit", "After an edit"
	}
	all, what := data.Kept+data.Lost+data.Unreadable, "is lost"
	got := fmt.Sprintf("%d are gone; read gives: %s", data.Lost, data.Read)
	if data.Lost == 0 {
		what, got = "cannot be read", fmt.Sprintf("%d get no answer; read gives: %s", data.Unreadable, data.Read)
	}
	if v.Message = fmt.Sprintf("%s, data that the application had acknowledged %s.", story, what); step.Verb == scenario.Disrupt {
		v.Message += " A replica or a claim had it."
	}
	v.Objects = []check.Evidence{{Ref: env.Ref, Path: "data.read", Want: fmt.Sprintf("%d keys", all), Got: got}}
	return v
}

func replacesPods(step trace.Step) bool {
	return slices.ContainsFunc(step.Versions, func(v trace.Version) bool { return v.Deleted && v.Ref.Kind == "Pod" })
}

// diagnose takes a loss with a pod for one cause, however the pod went.
func diagnose(_ check.Env, _ check.Case, v check.Violation) (check.Cause, bool) {
	return check.Cause{Name: "lost with a pod", Message: "When pods go, data is lost that a replica or a claim had.", Fix: failOverFix}, v.Fix == failOverFix
}
