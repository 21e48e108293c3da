package runner

import (
	"context"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

// outlastingQuiet is the wait of a scenario that is run again because it ended too soon.
const outlastingQuiet = 4 * time.Second

// outlast runs a scenario again, slowly, if a step ended while the resource said
// that more was to come. A spec can set off a timer that the sample does not.
func (s *store) outlast(ctx context.Context, o order, t *trace.Trace) *trace.Trace {
	of := o.of
	if !of.calibrated || o.Pace.Quiet >= outlastingQuiet || !of.endedTooSoon(o.steps, t) {
		return t
	}
	if of.waitingTried.Do(func() { of.waitsInVain = s.waitsInVain(ctx, of) }); of.waitsInVain {
		return t
	}
	o.Pace.Quiet = outlastingQuiet
	return s.run(ctx, o)
}

// waitsInVain reports whether many edits leave the resource unfinished however long the wait, so that waiting for
// each would take hours. It goes by the controls and not by the cases so far, which depend on the order of scheduling.
func (s *store) waitsInVain(ctx context.Context, of *subject) bool {
	const mostControls, batchSize, enough = 32, 8, 2
	endingTooSoon := func(pace protocol.Pace, edits []plan.Edit) (unfinished []plan.Edit) {
		var getters []func() *trace.Trace
		for _, edit := range edits {
			getters = append(getters, func() *trace.Trace {
				return s.runWithTasks(ctx, of.order(scenario.Edit(edit.Before, edit.After), pace))
			})
		}
		for i, t := range sideBySide(getters) {
			if of.endedTooSoon(scenario.Edit(edits[i].Before, edits[i].After), t) {
				unfinished = append(unfinished, edits[i])
			}
		}
		return unfinished
	}
	var unfinished []plan.Edit
	for batch := range slices.Chunk(of.Controls[:min(mostControls, len(of.Controls))], batchSize) {
		for _, edit := range endingTooSoon(of.screening, batch) {
			if !slices.ContainsFunc(unfinished, func(other plan.Edit) bool { return other.Root == edit.Root }) {
				unfinished = append(unfinished, edit)
			}
		}
		if len(unfinished) >= enough {
			slowly := of.screening
			slowly.Quiet = outlastingQuiet
			return len(endingTooSoon(slowly, unfinished)) == len(unfinished)
		}
	}
	return false
}

// endedTooSoon reports whether an apply left the resource unfinished, as the sample is not, and nothing shows why.
func (s *subject) endedTooSoon(steps scenario.Scenario, t *trace.Trace) bool {
	if t.Broken != "" || t.Last().End != trace.Settled || steps.Upgrades() || steps.HasFault() || s.isUnfinished(s.Baseline) ||
		slices.ContainsFunc(steps, func(step scenario.Step) bool {
			return step.Verb == scenario.Tamper || step.Verb == scenario.Disrupt || len(step.Withholds) > 0
		}) {
		return false
	}
	for i, step := range t.Steps {
		soFar := t.Until(i + 1)
		if steps[i].Verb != scenario.Apply || steps[i].Hold.What != "" || !s.isUnfinished(soFar) {
			continue
		}
		reasons := len(logs.Dials(step)) + len(trace.Rejections(step)) + len(logs.Errors(step)) + len(status.Warnings(s.Ref, step))
		if reasons == 0 && len(objects.AtEnd(soFar).UnreadyPods()) == 0 {
			return true
		}
	}
	return false
}
