package stale

import (
	"reflect"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

var catchUp = scenario.Step{Verb: scenario.Wait}

func planCases(env check.Env) (cases []check.Case, _ string) {
	trips := setup.RoundTrips(env)
	cases = lagsIn(env, scenario.Create(env.Sample), func(trace.Request) bool { return true })
	isDeleteOrCreate := func(w trace.Request) bool { return w.Verb == "delete" || w.Verb == "create" }
	hasFinalizer := len(objects.Metadata(field.Encode(env.Baseline.Stored(env.Ref))).Finalizers) > 0
	for _, trip := range trips {
		if trip.Name != setup.Recreated {
			cases = append(cases, lagsIn(env, trip.Steps[:2], isDeleteOrCreate)...)
			cases = append(cases, lagsIn(env, trip.Steps[1:], isDeleteOrCreate)...)
		} else { // a resource that finds its neighbours settled may take another way, such as an adoption
			cases = append(cases, lagsIn(env, trip.Steps, func(w trace.Request) bool { return !isUsual(env, w) })...)
		}
		if trip.Name != setup.Recreated || !hasFinalizer { // or the deletion would wait for the operator
			cases = append(cases, missing(trip.Name, trip.Steps))
		}
		restart := scenario.Reconciling(scenario.Restart)
		// Each resource has a watch cache of its own, so the children may or may not be as far behind.
		for _, resource := range slices.Compact([]string{"", resourceOf(env)}) {
			restart.Hold = scenario.Hold{What: scenario.OldList, Resource: resource}
			cases = append(cases, check.Case{Aspect: oldList, About: trip.Name, Steps: trip.Steps.Then(restart, catchUp)})
		}
	}
	if env.Origin == nil && !hasFinalizer {
		cases = append(cases, missing("a deletion", env.CreateAndDelete(env.Sample)))
	}
	cases = append(cases, env.ThroughScenarios("stale", func(steps scenario.Scenario) []check.Case {
		return lagsIn(env, steps, func(trace.Request) bool {
			return len(steps) > 1 || !reflect.DeepEqual(steps, scenario.Create(env.Sample))
		})
	})...)
	if len(env.AllOwnChildren(env.Baseline)) == 0 && resourceOf(env) == "" {
		return nil, "the operator writes nothing of its own for it"
	}
	return cases, ""
}

// isUsual reports whether the sample's create has a write of this sort.
func isUsual(env check.Env, w trace.Request) bool {
	sort := scenario.Fault{Verb: w.Verb, Resource: w.Resource, Subresource: w.Subresource}
	return trace.AnyRequest(env.Baseline.Steps, func(r trace.Request) bool { return r.Changed && r.Matches(sort) })
}

func missing(name string, steps scenario.Scenario) check.Case {
	return check.Case{Aspect: missed, About: name, Steps: steps.Holding(1, scenario.Hold{What: scenario.ExpiredWatch}).Then(catchUp)}
}

// resourceOf is the sample's plural, or "" if the operator never writes to it.
func resourceOf(env check.Env) string {
	requests := env.Baseline.Steps[0].Requests
	if i := slices.IndexFunc(requests, func(r trace.Request) bool { return r.IsAbout(env.Ref) }); i >= 0 {
		return requests[i].Resource
	}
	return ""
}

// lagsIn aims at the first write of each sort in the last step: the cache then misses the later ones too.
// Of the resource's own status it also misses the second, since many operators begin with a write that says nothing.
func lagsIn(env check.Env, steps scenario.Scenario, isOfInterest func(trace.Request) bool) (cases []check.Case) {
	t, last := env.Explore(steps), len(steps)-1
	if !check.IsUsable(t) {
		return nil
	}
	children, seen := env.AllOwnChildren(t), map[scenario.Fault]int{}
	kinds := slices.Concat(children.Kinds(), env.AllOwnChildren(t.Until(1)).Kinds())
	for _, w := range t.Last().Requests {
		sort, most := scenario.Fault{Verb: w.Verb, Resource: w.Resource, Subresource: w.Subresource}, 1
		isOwn := w.IsAbout(env.Ref) && env.Origin == nil
		if !w.Changed || !isOfInterest(w) || !isOwn && !slices.Contains(kinds, w.Kind) {
			continue
		}
		if isOwn && w.Subresource == "status" {
			most = 2
		}
		if seen[sort]++; seen[sort] > most {
			continue
		}
		sort.Nth = seen[sort]
		again := trigger(env, children, w.Kind)
		again.Hold = scenario.Hold{What: scenario.Watch, Resource: w.Resource}
		cases = append(cases, check.Case{Aspect: lagging, About: w.Kind, Steps: steps[:last].Then(steps[last].WithFault(sort, scenario.Lag), again, catchUp)})
	}
	return cases
}

// trigger is a step that gets through to the operator while its cache of one kind stands still.
func trigger(env check.Env, children compare.State, lagging string) scenario.Step {
	if env.Trigger != scenario.Restart && lagging != env.Ref.Kind && !strings.EqualFold(string(env.Trigger), "decoy-"+lagging) {
		return env.Reconcile()
	}
	step := scenario.Step{Verb: scenario.Tamper}
	for _, key := range children.Keys() {
		if key.Kind != lagging && !slices.ContainsFunc(step.Patches, func(p scenario.Patch) bool { return p.Target.Kind == key.Kind }) {
			step.Patches = append(step.Patches, setup.Patch(key.InAnyRun(children[key].Ref), field.Keys("metadata", "annotations", scenario.TriggerMark), "1"))
		}
	}
	switch {
	case len(step.Patches) > 0:
		return step
	case lagging != env.Ref.Kind:
		return scenario.Reconciling(scenario.Touch)
	}
	return catchUp // with the hold, only the event of an earlier write can still bring a reconcile
}
