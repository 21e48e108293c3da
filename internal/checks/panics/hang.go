package panics

import (
	"cmp"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

var hang = check.Violation{
	Symptom: string(hangs), Severity: check.Error, Witnessed: true,
	Message: "The operator hangs: it sends no request for over a minute, though it has work to do.",
	Fix:     "Look for a lock that is never released, a channel that no one reads, an endless loop, or a call with no timeout. A Go program prints where it stands on SIGQUIT.",
}

// hangsIn takes the simplest hang that is of no field, and of each field. Each costs over a minute to confirm, so there are only a few.
func hangsIn(env check.Env, h check.History) (cases []check.Case) {
	const most = 4
	// A hang that shows late is put down to each field of a chain of edits, and only the guilty one is in every such chain.
	times := map[string]int{}
	for _, outage := range h.Outages {
		if outage.Crash != nil {
			continue
		}
		c := check.Case{Aspect: hangs, Steps: outage.Steps, Seen: &hang}
		versions := append([]field.Object{env.Sample}, c.Steps.Resources()...)
		for _, path := range slices.Backward(field.Changes(versions[len(versions)-2], versions[len(versions)-1])) {
			if name := env.FieldAt(path); c.Field == "" && name != "metadata.name" {
				c.Field, c.Root = name, name
			}
		}
		if times[c.Field]++; times[c.Field] == 1 {
			cases = append(cases, c)
		}
	}
	slices.SortStableFunc(cases, func(a, b check.Case) int {
		return cmp.Or(min(len(a.Field), 1)-min(len(b.Field), 1), times[b.Field]-times[a.Field])
	})
	return cases[:min(most, len(cases))]
}

// judgeHang tells a hang from a sleep, and from a wait for something.
func judgeHang(env check.Env, c check.Case) check.Verdict {
	both := env.RunAll(
		c.Steps.Then(scenario.Step{Verb: scenario.Wait, Long: true, AwaitAnswer: true}),
		scenario.Create(env.Sample).Then(scenario.Step{Verb: scenario.Wait, AwaitAnswer: true}))
	t, control := both[0], both[1]
	if !t.Hung {
		if verdict, unusable := check.Unusable(t); unusable {
			return verdict
		}
		return check.Passed()
	}
	if control.Broken != "" { // it may only remember the name, since its finalizer never ran
		return check.CannotTell("the operator does not answer a second sample in any case")
	}
	last, holds := t.Last(), slices.ContainsFunc(c.Steps, func(step scenario.Step) bool { return step.Hold.What != "" })
	if last.End != trace.Unsettled && (last.HasAnswer() || len(logs.Dials(last)) > 0 || len(objects.AtEnd(t).UnreadyPods()) > 0 || holds) {
		return check.CannotTell("the operator waits inside a reconcile, perhaps for a pod or its application")
	}
	const lastLines = 5
	v := hang
	v.Log = logs.Tail(lastLines, t.Steps...)
	verdict := check.Violates(v)
	verdict.Effect = false // a hang shows nothing of what the field does
	return verdict
}
