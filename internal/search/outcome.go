package search

import (
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

// works reports whether a create ended as well as the sample's did.
func works(env check.Env, t *trace.Trace) bool {
	if !env.CarriedOut(t) {
		return false
	}
	if _, fails := logs.LastingError(t.Steps, env.Baseline); fails {
		return false
	}
	ends := func(t *trace.Trace) (stuck, unfinished bool) {
		all := objects.AtEnd(t)
		return len(all.UnreadyPods())+len(all.Stalled()) > 0, status.IsUnfinished(t.Stored(env.Ref))
	}
	stuck, unfinished := ends(t)
	usuallyStuck, usuallyUnfinished := ends(env.Baseline)
	return (!stuck || usuallyStuck) && (!unfinished || usuallyUnfinished)
}

// kindCounts has the number of children of each kind. Names say less, since a field may only rename a child.
type kindCounts map[string]int

func countKinds(children compare.State) kindCounts {
	counts := kindCounts{}
	for key := range children {
		if key.Kind != "Job" { // it may be gone by the end
			counts[key.Kind]++
		}
	}
	return counts
}

func countKindsIn(t *trace.Trace) kindCounts { return countKinds(compare.StateOf(t)) }

// beyond returns the kinds of which it has more than other.
func (k kindCounts) beyond(other kindCounts) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(k)), func(kind string) bool { return k[kind] <= other[kind] })
}

func runsPods(kind string) bool { return objects.IsWorkload(kind) || kind == "Pod" }
