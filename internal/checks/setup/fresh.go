package setup

import (
	"maps"
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// RunWithFresh runs the steps, and creates the resource afresh as they leave it. That is more than the user
// wrote, if the operator keeps its defaults in the spec. There is no fresh trace if the steps are unusable.
func RunWithFresh(env check.Env, steps scenario.Scenario) (changed *trace.Trace, fresh []*trace.Trace) {
	written := steps.LastResource()
	asStored := func(t *trace.Trace) field.Object {
		stored := t.Stored(env.Ref)
		if stored == nil {
			return written
		}
		stored = maps.Clone(stored)
		delete(stored, "status")
		stored["metadata"] = written["metadata"]
		return stored
	}
	// One create can differ by chance, so there are two. Each is reconciled again, as the changed resource is.
	creates := func(stored field.Object) []scenario.Scenario {
		if passesThrough(stored, written, asStored(env.Survey(scenario.Create(written))[0])) {
			stored = written // other cases begin with this create, so it costs nothing
		}
		create := scenario.Create(stored).Then(scenario.Step{Verb: scenario.Reconcile, Trigger: env.Trigger, Optional: true})
		return []scenario.Scenario{create, create}
	}

	// A shared trace foretells what will be stored, so that the long waits of a confirmation overlap.
	var foretold field.Object
	all := []scenario.Scenario{steps}
	if shared := env.Survey(steps)[0]; check.IsUsable(shared) {
		foretold = asStored(shared)
		all = append(all, creates(foretold)...)
	}
	traces := env.RunAll(all...)
	changed, fresh = traces[0], traces[1:]
	if !check.IsUsable(changed) {
		return changed, nil
	}
	if stored := asStored(changed); !reflect.DeepEqual(stored, foretold) {
		fresh = env.RunAll(creates(stored)...)
	}
	return changed, slices.Compact(fresh)
}

// passesThrough reports whether a create of written comes to stored, or only fills in more than that.
// A create of stored would have the same filled in, and so end alike.
func passesThrough(stored, written, created field.Object) bool {
	return !slices.ContainsFunc(field.Changes(stored, created), func(path field.Path) bool {
		_, isStored := field.Get(stored, path)
		_, isWritten := field.Get(written, path)
		return isStored || isWritten
	})
}

// States returns the state at the end of each trace.
func States(traces []*trace.Trace) (states []compare.State) {
	for _, t := range traces {
		states = append(states, compare.StateOf(t))
	}
	return states
}

// OtherName is the name of a second resource, which has nothing in common with the sample's.
const OtherName = "bystander"

// Renamed is a resource under another name.
func Renamed(resource field.Object, name string) field.Object {
	return field.With(resource, field.Keys("metadata", "name"), name)
}
