package check

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/rule"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// A Subject is a sample under test, and what its first creates have shown.
type Subject struct {
	Ref    scenario.Ref
	Sample field.Object
	Plan   *plan.Plan
	// Origin is the user's own sample, if Sample is a variant that the search has found.
	Origin field.Object
	// Inherited are the children of Origin, while the cases of a new shape are planned. Other cases have looked at those.
	Inherited compare.State
	// Controls are a few edits of any field, whatever the focus. They show what the operator can do at all.
	Controls []plan.Edit
	// Strategies are the other ways to roll out an edit that this sample, or another, can ask for.
	Strategies []plan.Strategy
	// Invariants and Scenarios are the user's own that are about this sample.
	Invariants []rule.Invariant
	Scenarios  []Scenario
	// Baseline is a create of the sample with a long wait, and Children is what that left.
	Baseline *trace.Trace
	Children compare.State
	Noise    compare.Noise
	// Trigger is the cheapest that the operator answers.
	Trigger scenario.Trigger
	// First is set for one sample, which also answers for the children that no sample owns.
	First bool
	// Unrestricted is set if the operator runs as cluster-admin for want of a role.
	Unrestricted bool
	// HasPrevious is set if there is a release to upgrade from.
	HasPrevious bool
	// IsLive is set if the pods of its traces run their images, and WillBeLive in both phases of a run that has such.
	IsLive, WillBeLive bool
}

// A Tracer returns a trace for each scenario, and runs them side by side if it can.
// A trace has a step for each of the scenario's, up to the first that does not settle. Other checks may have it too, so do not change it.
type Tracer func(...scenario.Scenario) []*trace.Trace

// An Env is where a check gets its traces. If one of them is broken, the runner discards the check's verdict.
type Env struct {
	Subject
	// RunAll is for the traces that a verdict rests on. In a confirmation each is a new run, with long waits.
	RunAll Tracer
	// ExploreAll is for finding one's way, and for controls. Its traces are shared among all cases, and skip optional steps.
	ExploreAll Tracer
	// Survey is ExploreAll for many scenarios, of which a broken one does no harm.
	Survey Tracer
}

// Run is RunAll for one scenario.
func (env Env) Run(steps scenario.Scenario) *trace.Trace { return env.RunAll(steps)[0] }

// Explore is ExploreAll for one scenario.
func (env Env) Explore(steps scenario.Scenario) *trace.Trace { return env.ExploreAll(steps)[0] }

// TryEdits surveys edits a few at a time, for a caller that looks for one of a kind. They cost nothing in
// a run that edits each field anyway. The batches grow, since many cases may be waiting for the same ones.
func (env Env) TryEdits(edits []plan.Edit) iter.Seq2[plan.Edit, *trace.Trace] {
	const few = 4
	return func(yield func(plan.Edit, *trace.Trace) bool) {
		for tried := 0; tried < len(edits); {
			batch := edits[tried:min(2*tried+few, len(edits))]
			tried += len(batch)
			var all []scenario.Scenario
			for _, edit := range batch {
				all = append(all, scenario.Edit(edit.Before, edit.After))
			}
			for i, t := range env.Survey(all...) {
				if !yield(batch[i], t) {
					return
				}
			}
		}
	}
}

// Reconcile is the step that triggers a reconcile in the cheapest way.
func (s Subject) Reconcile() scenario.Step { return scenario.Reconciling(s.Trigger) }

// LastChances are two optional reconciles. The first is no restart, so what is wrong only until the second is in the operator's memory.
func (s Subject) LastChances() []scenario.Step {
	inProcess := scenario.Step{Verb: scenario.Reconcile, Trigger: s.Trigger, Optional: true}
	if s.Trigger == scenario.Restart { // one that is silent at rest may well see it
		inProcess.Trigger = scenario.Touch
	}
	return []scenario.Step{inProcess, scenario.OneMoreChance()}
}

// CreateAndDelete is the scenario of a resource's whole life.
func (s Subject) CreateAndDelete(resource field.Object) scenario.Scenario {
	return scenario.Create(resource).Then(scenario.Step{Verb: scenario.Delete, Target: &s.Ref})
}

// KnownEdits are the controls and the plan's edits.
func (s Subject) KnownEdits() []plan.Edit { return slices.Concat(s.Controls, s.Plan.Edits) }

// OwnChildren are those of [Subject.AllOwnChildren] that have the same name in every run.
func (s Subject) OwnChildren(t *trace.Trace) compare.State {
	own := s.AllOwnChildren(t)
	maps.DeleteFunc(own, func(key compare.Key, _ *compare.Child) bool { return key.IsGenerated() })
	return own
}

// AllOwnChildren are those at the end of a trace that this sample answers for, in the cluster. A step names one by [compare.Key.InAnyRun].
func (s Subject) AllOwnChildren(t *trace.Trace) compare.State {
	own, ownersOf, inherited := compare.State{}, objects.Owners(t, s.Ref), s.Noise.Rekey(s.Inherited)
	for key, child := range s.Noise.Rekey(compare.StateOf(t).InCluster()) {
		if this, other := ownersOf(child.Object()); (this || s.First && !other) && inherited[key] == nil {
			own[key] = child
		}
	}
	return own
}

// HadEffect reports whether a case is an edit that made a difference to a child.
func (s Subject) HadEffect(c Case, t *trace.Trace) bool {
	return c.IsEdit() && s.Noise.Affects(compare.StateOf(t.Until(1)), compare.StateOf(t))
}

// NewRejections are the writes that the API server rejects in these steps, and not for the sample.
func (s Subject) NewRejections(steps ...trace.Step) []trace.Request {
	usual := trace.Rejections(s.Baseline.Steps...)
	return slices.DeleteFunc(trace.Rejections(steps...), func(rejected trace.Request) bool {
		return slices.ContainsFunc(usual, func(known trace.Request) bool { return logs.Gist(known.Error) == logs.Gist(rejected.Error) })
	})
}

// CarriedOut reports whether a scenario ran to its end, with no child rejected.
func (s Subject) CarriedOut(t *trace.Trace) bool {
	return IsUsable(t) && len(s.NewRejections(t.Steps...)) == 0
}

// FieldAt is the field of the plan that holds a path, so that no finding is named after a key that seatrial made up.
func (s Subject) FieldAt(path field.Path) string {
	leadsOn := func(name string) bool {
		return slices.ContainsFunc(s.Plan.Fields, func(f plan.Field) bool {
			rest, found := strings.CutPrefix(f.Name, name)
			return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
		})
	}
	var name, deepest string
	for _, segment := range path {
		member := strings.TrimPrefix(name+"."+segment.Key, ".")
		switch {
		case segment.IsIndex:
			name += "[]"
		case leadsOn(member):
			name = member
		default:
			name += ".*"
		}
		if slices.ContainsFunc(s.Plan.Fields, func(f plan.Field) bool { return f.Name == name }) {
			deepest = name
		}
	}
	return cmp.Or(deepest, path.String())
}
