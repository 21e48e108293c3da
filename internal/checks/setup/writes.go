package setup

import (
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// A Write is one of the operator's that changed something, as a fault that would find it again in another run.
type Write struct {
	scenario.Fault
	// Repeated is set if the like of it was also sent in vain.
	Repeated bool
	Outside  bool
}

// Writes returns those of a step. One to a child among the named has its name, and any other is counted by its resource.
func Writes(step trace.Step, named compare.State) (writes []Write) {
	var earlier []trace.Request
	children := slices.Collect(maps.Values(named))
	for _, r := range step.Requests {
		if !r.Changed || r.IsChatter() {
			continue
		}
		isLock := func(v trace.Version) bool { return r.IsAbout(v.Ref) && trace.IsLeaderLock(v) }
		if earlier = append(earlier, r); slices.ContainsFunc(step.Versions, isLock) {
			continue
		}
		fault := scenario.Fault{Verb: r.Verb, Resource: r.Resource, Subresource: r.Subresource}
		if slices.ContainsFunc(children, func(child *compare.Child) bool { return r.IsAbout(child.Ref) }) {
			fault.Name = r.Name
		}
		for _, other := range earlier {
			if other.Matches(fault) {
				fault.Nth++
			}
		}
		writes = append(writes, Write{fault, slices.ContainsFunc(step.Requests, func(other trace.Request) bool {
			return other.Matches(fault) && !other.Changed && other.At < r.At
		}), r.Outside})
	}
	return writes
}
