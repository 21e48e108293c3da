// Package stale is the check that a cache which is behind does no harm.
package stale

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// Check is the check stale.
var Check = &check.Check{
	Name:    "stale",
	Promise: "A cache that is behind makes the operator slower, and no more than that.",
	Doc: `The operator's cache misses one of its own writes for a moment. Or its watch
breaks, and it never sees the state between two changes. Or it restarts, and gets
an old list. The end must equal the undisturbed one. On the way no child may be
made twice or deleted, no claim lost, and the status may not go backwards. An
AlreadyExists or a conflict that is retried is no bug.

The bug: it counts its children in the cache, which has not got the newest yet.

    for i := len(pods.Items); i < want; i++ {
        r.Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: name}})
    }

The fix: give each child a name that follows from the resource, so that a second
create fails. Before you delete, read the resource from the API server. Write the
status with its resourceVersion. The kit's child.Syncer does all three.`,
	OutsideFix: "Ask the outside system whether it has the entry, and do not go by a status that may be old.",
	Plan:       planCases,
	Judge:      judge,
	Diagnose:   diagnose,
}

// A race is the story of one of the faults.
type race struct {
	// how begins a sentence, and when says which clusters have it.
	how, when, fix string
}

// The questions that it asks.
const (
	lagging check.Aspect = "lag"
	missed  check.Aspect = "missed"
	oldList check.Aspect = "old-list"
)

var races = map[check.Aspect]race{
	lagging: {
		how:  "The operator writes one %s, and reconciles again before its cache has that write.",
		when: "Any cluster has this, when a watch is slow for a moment, as under load.",
		fix:  "Let the API server refuse what rests on an old read: name each child after the resource, and write with a resourceVersion. The kit's child.Syncer does.",
	},
	missed: {
		how:  "The operator's watch is down during %q, so that it sees only the end.",
		when: "Any cluster has this, when a watch breaks and the operator has to list again.",
		fix:  "Decide from what is there now, and not from events. Remember a resource by its UID, and not by its name.",
	},
	oldList: {
		how:  "After %q, the operator restarts, and its first list shows the state in between.",
		when: "It takes several API servers, of which one is behind, since the operator lists with resourceVersion=0.",
		fix:  "Before you delete, read the resource from the API server, and compare its UID and generation. The kit's child.Syncer.Sync does. From client-go 0.35 on, an informer starts from the present.",
	},
}

func diagnose(_ check.Env, c check.Case, _ check.Violation) (check.Cause, bool) {
	r, name := races[c.Aspect], string(c.Aspect)
	if c.Aspect != oldList { // an operator that believes one old list believes them all
		name += " " + c.About
	}
	return check.Cause{Name: name, Message: fmt.Sprintf(r.how, c.About) + " That does harm. " + r.when, Fix: r.fix}, true
}

// harmless has an effect, since events were held back: the pass stands though the sample may be only half built.
var harmless = check.Verdict{Outcome: check.Pass, Effect: true}

func judge(env check.Env, c check.Case) check.Verdict {
	from := slices.IndexFunc(c.Steps, func(step scenario.Step) bool { return step.Fault != nil || step.Hold.What != "" })
	if last := c.Steps[len(c.Steps)-1]; from < 0 || from == len(c.Steps)-1 || last.Verb != scenario.Wait || races[c.Aspect].how == "" {
		return check.Verdict{}
	}
	steps, calm := c.Steps.Then(env.LastChances()...), c.Steps.Undisturbed().Then(env.LastChances()...)
	traces := env.RunAll(steps, calm)
	t, controls := traces[0], traces[1:]
	if t.Broken == "" && t.Last().End == trace.Rejected {
		return check.Verdict{}
	}
	if verdict, unusable := check.Unusable(traces...); unusable {
		return check.CannotTell("%s", verdict.Reason)
	}
	isInjected := c.Steps[from].Fault == nil || t.Steps[from].FaultInjected
	switch wasBehind := slices.ContainsFunc(t.Steps, func(s trace.Step) bool { return s.WatchesBehind > 0 }); {
	case !isInjected || !wasBehind: // it has no such cache, or asks for no old list
		return check.Verdict{}
	case len(harms(env, c, t, controls)) > 0:
	case slices.ContainsFunc(t.Steps, func(s trace.Step) bool { return s.HoldLapsed }):
		return check.CannotTell("a step took longer than a cache may be held back")
	case c.Aspect == lagging && !mayHaveReconciled(env, c.Steps[from+1], t.Steps[from+1]):
		return check.Verdict{}
	default:
		return harmless
	}
	// An undisturbed run has its own races, so both sides run twice. A wait makes a run its own.
	more := []scenario.Scenario{steps.Then(scenario.Step{Verb: scenario.Wait}), calm.Then(scenario.Step{Verb: scenario.Wait})}
	if c.Aspect == missed && c.Steps[len(c.Steps)-2].Verb == scenario.Apply { // what only a change leaves, such as the time of a restart, is not due
		more = append(more, scenario.Create(c.Steps.LastResource()).Undisturbed().Then(env.LastChances()...))
	}
	traces = env.RunAll(more...)
	if verdict, unusable := check.Unusable(traces...); unusable {
		return check.CannotTell("%s", verdict.Reason)
	}
	controls = append(controls, traces[1:]...)
	first, again := harms(env, c, t, controls), harms(env, c, traces[0], controls)
	if len(first) == 0 {
		return harmless
	}
	var violations []check.Violation
	for _, h := range first {
		if slices.ContainsFunc(again, func(other harm) bool { return other.symptom == h.symptom }) {
			violations = append(violations, violation(c, h, check.Attempt{Steps: steps, Trace: t, From: from, Control: controls[0]}))
		}
	}
	if len(violations) == 0 {
		return check.CannotTell("each run of it ends in another way")
	}
	return check.Violates(violations...)
}

// mayHaveReconciled asks for a sign of it after any trigger but the one that the operator is known to answer. A predicate may drop the others.
func mayHaveReconciled(env check.Env, trigger scenario.Step, step trace.Step) bool {
	return trigger.Trigger == env.Trigger || step.HasAnswer() || len(step.Log) > 0
}

func violation(c check.Case, h harm, attempt check.Attempt) check.Violation {
	r := races[c.Aspect]
	v := check.Violation{
		Symptom: string(c.Aspect) + " " + h.symptom, Severity: h.severity, AnyField: true, Objects: h.evidence, Fix: r.fix,
		Message: fmt.Sprintf(r.how, c.About) + " " + h.sentence + " " + r.when,
	}
	if h.ofAnyFault {
		v.Symptom = h.symptom
	}
	if len(h.differences) > 0 { // nothing excuses what it was seen to do
		if v.Attempt = attempt.Short(h.shortfall, h.differences...); h.shortfall == check.Late { // the wait for a timer begins once it has caught up
			v.Attempt.From = len(c.Steps) - 1
		}
	}
	return v
}

// harms come with the worst first.
func harms(env check.Env, c check.Case, t *trace.Trace, controls []*trace.Trace) []harm {
	all := inHistory(env, c.Steps, t, controls)
	differences, shortfall := setup.Lasting(c.Steps, t, func(t *trace.Trace) []compare.Difference { return setup.Unhealed(env, t, controls) })
	if len(differences) > 0 {
		lead, symptom := setup.Lead(differences)
		severity, until := setup.UntilRestart(shortfall)
		all = append(all, harm{
			symptom: symptom, severity: severity, differences: differences, shortfall: shortfall, evidence: check.EvidenceOf(differences),
			sentence: fmt.Sprintf("Once it has caught up, %s%s.", setup.InWords(lead), until),
		})
	}
	isWarning := func(h harm) bool { return h.severity == check.Warning }
	return append(slices.DeleteFunc(slices.Clone(all), isWarning), slices.DeleteFunc(all, func(h harm) bool { return !isWarning(h) })...)
}
