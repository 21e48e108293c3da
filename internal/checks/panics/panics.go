// Package panics is the check panic: no input crashes or hangs the operator.
package panics

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/logs"
)

// Check is the check panic.
var Check = &check.Check{
	Name:    "panic",
	Promise: "No input that the API server accepts makes the operator crash, hang or panic.",
	Doc: `A resource is created and deleted with each optional object absent, and empty.
Every edit of every field is watched too, and common mistakes such as an image
with no tag. A panic that the operator's library
recovers from counts: that resource is never reconciled. So does a hang: a minute
in which the operator does nothing, even for a new resource.

The bug: the schema makes a field optional, and the code relies on it.

    size := cluster.Spec.Storage.Size // Storage is nil

One such resource can stop the operator for the whole cluster, at every start.

The fix: check for nil, or give the field a default or make it required in the
schema, so that the API server keeps such a resource out.`,
	Scope:    check.EachField,
	Plan:     planCases,
	PlanLive: func(_, _ check.Env) ([]check.Case, string) { return nil, "" }, // it reviews those of the others
	Review:   review,
	Judge:    judge,
	Passive:  true,
	AnySteps: true,
}

// These questions follow up what the cases of all checks have met.
const (
	elsewhere check.Aspect = "elsewhere"
	hangs     check.Aspect = "hangs"
)

func planCases(env check.Env) ([]check.Case, string) {
	cases := []check.Case{{Steps: env.CreateAndDelete(env.Sample)}}
	if _, crashed := logs.CrashIn(env.Baseline); crashed {
		return cases, ""
	}
	for _, sparse := range env.Plan.Sparse {
		cases = append(cases, check.Case{Field: sparse.Field, Root: sparse.Field, Steps: env.CreateAndDelete(sparse.Resource)})
	}
	cases = append(cases, setup.MistakeCases(env)...)
	for _, edit := range env.Plan.Unschedulable {
		cases = append(cases, check.Case{Field: edit.Field, Root: edit.Root, Steps: slices.Insert(env.CreateAndDelete(edit.After), 1, env.Reconcile())})
	}
	return append(cases, check.EditCases(env.Plan.Edits)...), ""
}

func review(env check.Env, h check.History) ([]check.Case, []string) {
	return append(crashesIn(h), hangsIn(env, h)...), nil
}

// crashesIn has a case for each distinct crash of the run.
func crashesIn(h check.History) (cases []check.Case) {
	for _, outage := range h.Outages {
		crash := outage.Crash
		if crash == nil {
			continue
		}
		i := slices.IndexFunc(cases, func(c check.Case) bool { return c.About == crash.Signature() })
		if i < 0 {
			seen := crashViolation(*crash, "")
			cases = append(cases, check.Case{
				Aspect: elsewhere, About: crash.Signature(), Steps: outage.Steps, Seen: &seen,
				UptimeSeconds: min(int(math.Ceil(crash.Uptime.Seconds())), scenario.LongestUptime),
			})
		} else if crash.Message != "signal: killed" { // no program kills itself like that, and a machine short of memory does
			*cases[i].Seen = intermittent(*crash, " again and again, though no one case makes it")
		}
	}
	return cases
}

func judge(env check.Env, c check.Case) check.Verdict {
	if c.Aspect == hangs {
		return judgeHang(env, c)
	}
	steps := c.Steps
	if c.Aspect == elsewhere { // a retry or a timer may have brought the reconcile that crashed, and need not come again
		steps = steps.Then(scenario.OneMoreChance())
	}
	t := env.Run(steps)
	if crash, crashed := logs.CrashIn(t); crashed {
		return check.Violates(onInput(env, steps, crash))
	}
	if c.UptimeSeconds > 0 {
		aged := slices.Clone(steps)
		aged[0].UptimeSeconds = min(c.UptimeSeconds, scenario.LongestUptime)
		if crash, crashed := logs.CrashIn(env.Run(aged)); crashed {
			v := intermittent(crash, fmt.Sprintf(" once it has run for %d s", aged[0].UptimeSeconds))
			v.Scene = aged[:crash.Step+1]
			return check.Violates(v)
		}
	}
	if verdict, unusable := check.Unusable(t); unusable {
		return verdict
	}
	return check.Verdict{Outcome: check.Pass, Effect: env.HadEffect(c, t)}
}

func crashViolation(crash logs.Crash, when string) check.Violation {
	what := "A reconcile panics"
	if crash.Fatal {
		what = "The operator crashes"
	}
	if function := cmp.Or(crash.Own, crash.Top); function != "" {
		what += " in " + path.Base(function)
	}
	return check.Violation{
		Symptom: crash.Signature(), Severity: check.Error, Witnessed: true, Message: what + when + ": " + crash.Message, Log: crash.Log,
		Keys: []string{check.KeyCrash(crash.Signature())},
	}
}

func onInput(env check.Env, steps scenario.Scenario, crash logs.Crash) check.Violation {
	var when string
	if steps[crash.Step].Verb == scenario.Delete {
		when = ", when the resource is deleted"
	}
	ofSample, _ := logs.CrashIn(env.Explore(env.CreateAndDelete(env.Sample)))
	v := crashViolation(crash, when)
	v.AnyField, v.Scene = ofSample.Signature() == crash.Signature(), steps[:crash.Step+1]
	v.Fix = "Handle this input, or keep it out with the schema: a default, a required field or a CEL rule."
	return v
}

func intermittent(crash logs.Crash, when string) check.Violation {
	v := crashViolation(crash, when)
	v.Intermittent, v.AnyField = true, true
	v.Fix = "The input is not to blame. Look for a timer, a data race, or what the process keeps from earlier resources."
	return v
}
