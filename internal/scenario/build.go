package scenario

import (
	"encoding/json"
	"slices"

	"github.com/seatrial/seatrial/internal/field"
)

// Applying is the step that creates or edits one resource.
func Applying(resource field.Object) Step {
	return Step{Verb: Apply, Objects: []json.RawMessage{field.Encode(resource)}}
}

// Create is the scenario that only creates a resource.
func Create(resource field.Object) Scenario { return Scenario{Applying(resource)} }

// CreateAgain is a create that shares its trace with no other, to show what differs by chance.
func CreateAgain(resource field.Object) Scenario { return Create(resource).Then(Step{Verb: Wait}) }

// Edit is the scenario that creates a resource and then edits it.
func Edit(before, after field.Object) Scenario { return Scenario{Applying(before), Applying(after)} }

// Reconciling is the step that triggers a reconcile.
func Reconciling(trigger Trigger) Step { return Step{Verb: Reconcile, Trigger: trigger} }

// OneMoreChance is the reconcile that an operator must get before anyone says "never".
// It is optional, and the runner chooses its trigger.
func OneMoreChance() Step { return Step{Verb: Reconcile, Optional: true} }

// Required returns the scenario without its optional steps.
func (s Scenario) Required() Scenario {
	return slices.DeleteFunc(slices.Clone(s), func(step Step) bool { return step.Optional })
}

// WithoutExpectations returns a copy that can share its trace with others.
func (s Scenario) WithoutExpectations() Scenario {
	bare := slices.Clone(s)
	for i := range bare {
		bare[i].Expect = nil
	}
	return bare
}

// Holding returns a copy in which each step from the given one on has the hold.
func (s Scenario) Holding(from int, hold Hold) Scenario {
	held := slices.Clone(s)
	for i := from; i < len(held); i++ {
		held[i].Hold = hold
	}
	return held
}

// WithLive returns a copy whose pods are live, or simulated.
func (s Scenario) WithLive(live bool) Scenario {
	steps := slices.Clone(s)
	for i := range steps {
		steps[i].Live = live
	}
	return steps
}

// Disrupts reports whether it takes pods or the API server away.
func (s Scenario) Disrupts() bool {
	return slices.ContainsFunc(s, func(step Step) bool { return step.Verb == Disrupt || step.Hold.What == APIServer })
}

// HasFault reports whether any step injects a fault.
func (s Scenario) HasFault() bool {
	return slices.ContainsFunc(s, func(step Step) bool { return step.Fault != nil })
}

// BreaksWatches reports whether the operator has to list again in some step.
func (s Scenario) BreaksWatches() bool {
	return slices.ContainsFunc(s, func(step Step) bool { return step.Hold.What == ExpiredWatch || step.Hold.What == APIServer })
}

// Undisturbed returns a copy with no hold and no disruption. Its one fault does nothing, and only has it run as a scenario with a fault does.
func (s Scenario) Undisturbed() Scenario {
	calm := slices.Clone(s)
	for i := range calm {
		if calm[i].Fault, calm[i].Hold = nil, (Hold{}); calm[i].Verb == Disrupt {
			calm[i] = Step{Verb: Wait}
		}
	}
	calm[0].Fault = &Fault{}
	return calm
}

// EndsUndisturbed reports whether no hold, fault or drain is in force at the end, and nothing is withheld.
func (s Scenario) EndsUndisturbed() bool {
	var isHeld, isDrained, isWithheld bool
	for _, step := range s.Required() {
		isHeld = step.Hold.What != "" || step.Fault != nil && slices.Contains([]FaultType{Stop, Delay, Lag}, step.Fault.Type)
		isDrained = step.Disruption == Drain || isDrained && step.Disruption != Uncordon
		isWithheld = len(step.Withholds) > 0 || isWithheld && step.Verb != Supply
	}
	return !isHeld && !isDrained && !isWithheld
}

// Resources are the first objects that the steps apply, in order.
func (s Scenario) Resources() (resources []field.Object) {
	for _, step := range s {
		if step.Verb == Apply && len(step.Objects) > 0 {
			resources = append(resources, field.Decode(step.Objects[0]))
		}
	}
	return resources
}

// LastResource is the last of [Scenario.Resources], or nil.
func (s Scenario) LastResource() field.Object {
	for _, step := range slices.Backward(s) {
		if step.Verb == Apply && len(step.Objects) > 0 {
			return field.Decode(step.Objects[0])
		}
	}
	return nil
}
