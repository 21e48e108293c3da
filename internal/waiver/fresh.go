package waiver

import (
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

var badValue = &Waiver{
	Name:    "our bad value",
	Doc:     "A fresh resource with the spec from before or after the edit gets the same child rejected, and the sample does not. A write that fails only after an edit is the operator's, and so is one that would undo its own.",
	Outcome: check.Refused,
	find: func(q question) (string, bool) {
		if q.Fresh == nil {
			return "", false
		}
		for _, create := range []*trace.Trace{q.Fresh, q.Trace.Until(q.From)} {
			for _, rejected := range q.env.NewRejections(create.Steps...) {
				if q.followsFrom(rejected) && !objects.ForbidsUndo(create, rejected) {
					return "the value is not valid in a child: " + rejected.Error, true
				}
			}
		}
		return "", false
	},
}

// followsFrom reports whether a rejection explains what is wrong: it is of that very child, or may have ended the reconcile before the child was made.
func (q question) followsFrom(rejected trace.Request) bool {
	if len(q.Rejected) > 0 {
		return slices.ContainsFunc(q.Rejected, func(own trace.Request) bool { return own.Resource == rejected.Resource && own.Name == rejected.Name })
	}
	return len(q.Differences) == 0 || slices.ContainsFunc(q.Differences, func(d compare.Difference) bool { return d.Path == "" || rejected.IsAbout(d.Ref) })
}

var halfBuilt = &Waiver{
	Name:    "half built",
	Doc:     "The operator does not finish a fresh resource with that spec, so there is nothing to compare with. Or its pods cannot run, before the edit or after it, and another child may be waiting for them. Or the sample never gets ready, and most edits do not reach its workload.",
	Outcome: check.Inconclusive,
	find: func(q question) (string, bool) {
		if evidence, fails := q.freshFails(); fails {
			return evidence, true
		}
		if evidence, waits := q.waitsItsTurn(); waits {
			return evidence, true
		}
		if evidence, stuck := q.startsStuck(); stuck {
			return evidence, true
		}
		return q.holdsBackWorkload()
	},
}

// waitsItsTurn excuses an operator that updates its workloads one after another, if the first one can never get ready.
func (q question) waitsItsTurn() (evidence string, waits bool) {
	if q.Fresh == nil || len(q.Differences) == 0 || slices.ContainsFunc(q.Differences, func(d compare.Difference) bool { return !objects.IsWorkload(d.Ref.Kind) }) {
		return "", false
	}
	stalled, usual := objects.AtEnd(q.Fresh).Stalled(), objects.AtEnd(q.env.Baseline).Stalled()
	for _, u := range objects.Updates(q.Trace, q.From) {
		if u.OfContent && slices.Contains(stalled, u.Ref) && !slices.Contains(usual, u.Ref) &&
			!slices.ContainsFunc(q.Differences, func(d compare.Difference) bool { return d.Ref == u.Ref }) {
			return "with that spec the pods of the " + u.String() + " cannot run, and the other workloads may be waiting for them", true
		}
	}
	return "", false
}

// startsStuck excuses what waits for a workload whose pods never ran, and which has got the edit. Whether it recovers is for the check rollback.
func (q question) startsStuck() (evidence string, stuck bool) {
	if q.Fresh == nil || q.From != 1 || len(q.Differences) == 0 {
		return "", false
	}
	usual, still := objects.AtEnd(q.env.Baseline).Stalled(), objects.AtEnd(q.Trace).Stalled()
	updates := objects.Updates(q.Trace, q.From)
	for _, workload := range objects.AtEnd(q.Trace.Until(q.From)).Stalled() {
		if slices.Contains(still, workload) && !slices.Contains(usual, workload) && !slices.Contains(objects.AtEnd(q.Fresh).Stalled(), workload) &&
			slices.ContainsFunc(updates, func(u objects.Update) bool { return u.OfContent && u.Ref == workload }) &&
			!slices.ContainsFunc(q.Differences, func(d compare.Difference) bool { return d.Ref == workload }) {
			return "with the spec from before the edit the pods of the " + workload.String() + " could not run, and the rest may still be waiting for them", true
		}
	}
	return "", false
}

func (q question) freshFails() (evidence string, fails bool) {
	if q.Fresh == nil || q.Shortfall != check.NotDone && q.Shortfall != check.Late {
		return "", false
	}
	steps := q.Fresh.Steps
	if q.env.IsLive { // an application that is starting gives errors for a while, so only those of a later reconcile count
		steps = steps[len(steps)-1:]
	}
	if failure, found := logs.LastingError(steps, q.env.Baseline); found && !q.reachedEachChild() {
		return "the operator fails on a fresh resource with that spec too: " + failure, true
	}
	children := compare.StateOf(q.Fresh)
	isUnfinished := func(t *trace.Trace) bool { return status.IsUnfinished(t.Stored(q.Resource)) }
	switch {
	case len(children) == 0:
		return "a fresh resource with that spec is not built, so there is nothing to compare with", true
	case len(children) >= len(q.env.Children):
		return "", false
	case q.of.Reference:
		return "a fresh resource with that spec is only half built; the value may name something that does not exist", true
	case isUnfinished(q.Fresh) && !isUnfinished(q.env.Baseline) && len(objects.AtEnd(q.Fresh).UnreadyPods()) == 0:
		return "a fresh resource with that spec is only half built, and its status says so", true
	}
	return "with that spec the operator carries out no other edit either, as if it were paused", q.isHalted()
}

// reachedEachChild reports whether the operator wrote each child that is wrong, so that it fails only after that.
// A workload is no proof, since it is often updated in stages.
func (q question) reachedEachChild() bool {
	return len(q.Differences) > 0 && !slices.ContainsFunc(q.Differences, func(d compare.Difference) bool {
		return d.Path == "" || objects.IsWorkload(d.Ref.Kind) ||
			!trace.AnyRequest(q.since(), func(r trace.Request) bool { return r.Writes() && r.Error == "" && r.IsAbout(d.Ref) })
	})
}

// isHalted reports whether edits that work on the sample do nothing to the resource in question.
func (q question) isHalted() bool {
	resource, tried := q.Steps.LastResource(), false
	for edit := range workingControls(q.env) {
		if edit.Root == q.of.Root {
			continue
		}
		edited := field.Carry(edit.Before, edit.After, resource)
		if t := q.env.Survey(scenario.Edit(resource, edited))[0]; check.IsUsable(t) {
			if q.env.Noise.Affects(compare.StateOf(t.Until(1)), compare.StateOf(t)) {
				return false
			}
			tried = true
		}
	}
	return tried
}

// workingControls are a few edits of the sample's spec that the operator carries out in full, with their traces.
func workingControls(env check.Env) iter.Seq2[plan.Edit, *trace.Trace] {
	const enough, mostTries = 3, 12
	edits := slices.DeleteFunc(slices.Clone(env.Controls), func(edit plan.Edit) bool {
		return strings.HasPrefix(edit.Field, "metadata.") || edit.Reference || !reflect.DeepEqual(edit.Before, env.Sample)
	})
	return func(yield func(plan.Edit, *trace.Trace) bool) {
		found := 0
		for edit, t := range env.TryEdits(edits[:min(mostTries, len(edits))]) {
			before, after := compare.StateOf(t.Until(1)), compare.StateOf(t)
			if !env.CarriedOut(t) || !env.Noise.Affects(before, after) {
				continue
			}
			fresh := compare.StateOf(env.Survey(scenario.Create(edit.After))[0])
			if len(env.Noise.Differences(compare.Edit{Before: before, After: after, Fresh: []compare.State{fresh}})) > 0 {
				continue
			}
			if found++; !yield(edit, t) || found == enough {
				return
			}
		}
	}
}
