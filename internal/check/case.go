package check

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
)

// A Case is a scenario, and the question that a check asks with it. Finding files store it.
type Case struct {
	// Field is the one under test, if any.
	Field string `json:"field,omitempty"`
	// Root is the author's own field: Field, or the embedded Kubernetes type that holds it.
	Root string `json:"root,omitempty"`
	// Reference is set if the new value may name something that does not exist.
	Reference bool `json:"reference,omitempty"`
	// Aspect is which of its questions the check asks, if it has several.
	Aspect Aspect `json:"aspect,omitempty"`
	// About is the kind of child, the permission or the crash that it asks about. Each is confirmed on its own.
	About string `json:"about,omitempty"`
	// UptimeSeconds is how long the operator had run when it crashed.
	UptimeSeconds int `json:"uptimeSeconds,omitempty"`
	// Verbs are those of that permission which the whole run saw denied.
	Verbs []string `json:"verbs,omitempty"`
	Probe *Probe   `json:"probe,omitempty"`
	// Start, if set, is the variant of the sample that the case goes on from. To its check, that is the sample.
	Start json.RawMessage `json:"start,omitempty"`
	// Scenario names the user's file that the steps come from, which shrinking leaves as they are. If that is a finding file, Check made it.
	Scenario string `json:"scenario,omitempty"`
	Check    string `json:"check,omitempty"`
	// Live is set, by the runner, if its pods run their images.
	Live bool `json:"live,omitempty"`
	// Steps apply only the resource under test. The runner adds its prerequisites.
	Steps scenario.Scenario `json:"steps"`
	// Seen is a violation that a review has met already. The case then goes straight to its confirmation.
	Seen *Violation `json:"-"`
	// Whole is a part of the resource that shrinking leaves alone: with less of it, the bug would show only now and then.
	Whole field.Path `json:"-"`
}

// An Aspect is one of a check's questions.
type Aspect string

// A Probe says which value a case is about.
type Probe struct {
	Path field.Path `json:"path"`
	// Marked is the resource with a distinctive value at Path. For a list, it has one of the items alone.
	Marked json.RawMessage `json:"marked"`
}

// EditCase is the case that creates a resource and makes one edit.
func EditCase(edit plan.Edit) Case {
	return Case{Field: edit.Field, Root: edit.Root, Reference: edit.Reference, Steps: scenario.Edit(edit.Before, edit.After)}
}

// EditCases has an [EditCase] for each edit.
func EditCases(edits []plan.Edit) (cases []Case) {
	for _, edit := range edits {
		cases = append(cases, EditCase(edit))
	}
	return cases
}

// IsEdit reports whether the case asks about an edit of a resource that exists.
func (c Case) IsEdit() bool {
	return len(c.Steps) > 1 && c.Steps[0].Verb == scenario.Apply && c.Steps[1].Verb == scenario.Apply && c.Aspect == ""
}

// ChangedValues are the scalars that the steps take out of the resource, and put in.
func (c Case) ChangedValues() (removed, added []string) {
	resources := c.Steps.Resources()
	from, to := resources[0], resources[len(resources)-1]
	for _, path := range field.Changes(from, to) {
		if value, found := field.Get(from, path); found {
			removed = append(removed, fmt.Sprint(value))
		}
		if value, found := field.Get(to, path); found {
			added = append(added, fmt.Sprint(value))
		}
	}
	return removed, added
}

// Spells reports whether a value that an edit sets is a part of a name, such as an image's or a claim's.
func (c Case) Spells(name string) bool {
	const shortestTelling = 3 // a shorter value, such as 1, is in many a name by chance
	_, added := c.ChangedValues()
	return slices.ContainsFunc(added, func(value string) bool {
		return strings.HasSuffix(name, ":"+value) || len(value) >= shortestTelling && value != "true" && value != "false" && strings.Contains(name, value)
	})
}

// IsWellFormed reports whether a case that was read from a file can be run.
func (c Case) IsWellFormed() bool {
	if len(c.Steps) == 0 || c.Steps[0].Verb != scenario.Apply || c.Start != nil && field.Decode(c.Start) == nil ||
		c.Probe != nil && (len(c.Probe.Path) == 0 || field.Decode(c.Probe.Marked) == nil) {
		return false
	}
	return !slices.ContainsFunc(c.Steps, func(step scenario.Step) bool {
		return step.Verb == scenario.Apply && (len(step.Objects) != 1 || field.Decode(step.Objects[0]) == nil) ||
			(step.Verb == scenario.Delete || step.Verb == scenario.Supply) && step.Target == nil ||
			step.Verb == scenario.Disrupt && !slices.Contains(scenario.Disruptions, step.Disruption) ||
			step.Fault != nil && !slices.Contains(scenario.FaultTypes, step.Fault.Type) ||
			step.UptimeSeconds > scenario.LongestUptime
	})
}
