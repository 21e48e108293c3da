// Package scenarios is the check scenario: the user's own steps end as they expect, and findings that were fixed stay so.
package scenarios

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
)

// Beside returns the check. It has each finding file judged by the one of the others that made it.
func Beside(others ...*check.Check) *check.Check {
	return &check.Check{
		Name:    "scenario",
		Promise: "Your own steps end as you expect, and findings that you have fixed stay fixed.",
		Doc: `Each file under scenarios in seatrial.yaml is run. It has steps with expectations:
a part of an object, or a line of CEL. Each step waits until the cluster has
settled, so none needs a timeout. A finding file is a scenario too: move it into
that folder, and the run fails if its bug comes back.

The bug: whatever you know your operator must do, and no other check can know.

    version: 1
    steps:
      - verb: apply
      - verb: apply
        patch: {spec: {replicas: 5}}
        expect:
          - object: {kind: StatefulSet, spec: {replicas: 5}}

The fix: mend the operator, or the scenario.`,
		Plan:     planCases,
		PlanLive: func(env, _ check.Env) ([]check.Case, string) { return planCases(env) },
		Judge: func(env check.Env, c check.Case) (verdict check.Verdict) {
			if i := slices.IndexFunc(others, func(other *check.Check) bool { return other.Name == c.Check }); i >= 0 {
				verdict = judgeFinding(env, c, others[i])
			} else {
				verdict = judgeSteps(env, c)
			}
			verdict.MayBeEarly = true // only one case meets each bug
			return verdict
		},
	}
}

func planCases(env check.Env) (cases []check.Case, _ string) {
	for _, own := range env.Scenarios {
		// The user's steps run live in a run that can, and a finding runs as it was found.
		isLive := env.WillBeLive && (own.Case.Check == "" || own.Case.Live)
		if env.Origin == nil && isLive == env.IsLive {
			cases = append(cases, own.Case)
		}
	}
	if len(cases) == 0 {
		return nil, "seatrial.yaml has no scenarios for it"
	}
	return cases, ""
}

func judgeFinding(env check.Env, c check.Case, its *check.Check) check.Verdict {
	if c.Live && !env.IsLive {
		return check.Misconfigured("the scenario %s needs --pods live", c.Scenario)
	}
	verdict := its.Judge(env, c)
	switch verdict.Outcome {
	case check.Vacuous:
		return check.Misconfigured("the steps of the scenario %s no longer meet what they are about; delete that file, or take a new one from --checks %s", c.Scenario, its.Name)
	case check.Inconclusive:
		return check.Misconfigured("the scenario %s cannot be judged: %s", c.Scenario, verdict.Reason)
	}
	for i := range verdict.Violations {
		v := &verdict.Violations[i]
		v.Symptom, v.Message = c.Scenario+" "+v.Symptom, fmt.Sprintf("The scenario %s fails. %s", c.Scenario, v.Message)
	}
	verdict.Effect = true
	return verdict
}

// nothing is never written, so a wait for it lasts a whole minute.
var nothing = scenario.Ref{APIVersion: "v1", Kind: "Status", Name: "none"}

// judgeSteps lets no waiver excuse anything, since the user has said what must happen. In place of a timeout,
// a step whose expectation fails gets a wait that outlasts an operator's timers.
func judgeSteps(env check.Env, c check.Case) check.Verdict {
	var steps scenario.Scenario
	// ends has the number of steps after which each of the user's is over.
	var ends []int
	waits := map[int]bool{}
	for {
		steps, ends = nil, nil
		for i, step := range c.Steps.WithoutExpectations() {
			if steps = append(steps, step); waits[i] {
				steps = append(steps, scenario.Step{Verb: scenario.Wait, Until: []scenario.Ref{nothing}, Hold: step.Hold})
			}
			ends = append(ends, len(steps))
		}
		t := env.Run(steps)
		i, verdict := firstFailure(env, c, t, ends)
		if len(verdict.Violations) == 0 || verdict.Violations[0].Witnessed || waits[i] {
			return verdict
		}
		waits[i] = true
	}
}

func firstFailure(env check.Env, c check.Case, t *trace.Trace, ends []int) (step int, _ check.Verdict) {
	for i, end := range ends {
		v := check.Violation{Symptom: fmt.Sprint(c.Scenario, " step ", i+1), Severity: check.Error, Scene: c.Steps[:i+1].WithoutExpectations(), Fix: "Mend the operator, or the scenario."}
		place, soFar := fmt.Sprintf("step %d of the scenario %s", i+1, c.Scenario), t.Until(end)
		if crash, crashed := logs.CrashIn(soFar); crashed {
			v.Witnessed, v.Log, v.Keys = true, crash.Log, []string{check.KeyCrash(crash.Signature())}
			v.Message = fmt.Sprintf("In %s the operator crashes: %s", place, crash.Message)
			return i, check.Violates(v)
		}
		if verdict, unusable := check.Unusable(soFar); unusable {
			return i, check.Misconfigured("%s cannot be run: %s", place, verdict.Reason)
		}
		first := 0
		if i > 0 {
			first = ends[i-1]
		}
		if missed := missedBy(c.Steps[i], t.Steps[first]); missed != "" {
			return i, check.Misconfigured("%s tests nothing: %s", place, missed)
		}
		for _, expectation := range c.Steps[i].Expect {
			unmet, evidence, err := unmetIn(env, soFar, expectation)
			if err != nil {
				return i, check.Misconfigured("a rule in %s cannot be checked: %v", place, err)
			}
			if unmet != "" {
				v.Message, v.Objects = fmt.Sprintf("After %s, %s", place, unmet), evidence
				return i, check.Violates(v)
			}
		}
	}
	return 0, check.Verdict{Outcome: check.Pass, Effect: true}
}

// missedBy says what a step aims at in vain, or returns "".
func missedBy(step scenario.Step, record trace.Step) string {
	switch {
	case step.Verb == scenario.Disrupt && !record.FaultInjected:
		return "its disruption meets no pod"
	case step.Fault != nil && !record.FaultInjected:
		return "the operator makes no write that its fault names"
	}
	targets := slices.Clone(step.Removes)
	for _, patch := range step.Patches {
		targets = append(targets, patch.Target)
	}
	for _, target := range targets {
		if !slices.ContainsFunc(record.Versions, func(v trace.Version) bool { return v.Writer == trace.User && target.StandsFor(v.Ref) }) {
			return fmt.Sprintf("%s does not exist, or its patch changes nothing or is invalid", target)
		}
	}
	return ""
}
