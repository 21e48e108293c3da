package waiver

import (
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

// holdsBackWorkload excuses an operator that leaves its workloads alone until its application is up, which it may learn
// from an annotation of a pod as well as from a dial. Such an operator often lets a few urgent edits through.
func (q question) holdsBackWorkload() (evidence string, holds bool) {
	if len(q.Differences) == 0 || slices.ContainsFunc(q.Differences, func(d compare.Difference) bool { return !objects.IsWorkload(d.Ref.Kind) }) {
		return "", false
	}
	if len(q.Rejected) > 0 || q.Shortfall == check.Mishandled || !status.IsUnfinished(q.env.Baseline.Stored(q.env.Ref)) {
		return "", false
	}
	kind := q.Differences[0].Ref.Kind
	return "the sample never gets ready, and meanwhile the operator holds back most edits of the " + kind, q.mostEditsMiss(kind)
}

// mostEditsMiss looks at a few edits of other fields with which a fresh workload of a kind is different.
func (q question) mostEditsMiss(kind string) bool {
	const enough, fewest, mostTries = 7, 2, 32
	var reached, missed int
	for edit, t := range q.env.TryEdits(q.env.Controls[:min(mostTries, len(q.env.Controls))]) {
		switch {
		case edit.Root == q.of.Root || !check.IsUsable(t):
		case slices.ContainsFunc(objects.Updates(t, 1), func(u objects.Update) bool { return u.Kind == kind && u.OfContent }):
			reached++
		case len(trace.Rejections(t.From(1)...)) == 0 && q.differInContent(kind, t, q.env.Survey(scenario.Create(edit.After))[0]):
			missed++
		}
		if reached+missed == enough {
			break
		}
	}
	return missed >= fewest && missed > reached
}

func (q question) differInContent(kind string, a, b *trace.Trace) bool {
	others := compare.StateOf(b)
	for key, child := range compare.StateOf(a) {
		if other := others[key]; key.Kind == kind && other != nil &&
			slices.ContainsFunc(q.env.Noise.Changes(key, child.Leaves(), other.Leaves()), func(d compare.Difference) bool { return !isMetadata(d.Area) }) {
			return true
		}
	}
	return false
}
