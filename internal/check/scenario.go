package check

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/rule"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// A Scenario is one of the user's files: steps with expectations, or a finding that must stay fixed.
type Scenario struct {
	Case Case `json:"case"`
	// Faults names the checks that run their faults through it.
	Faults []string `json:"faults,omitempty"`
}

// ThroughScenarios plans the cases of one check for each step of the scenarios that ask for its faults.
func (s Subject) ThroughScenarios(check string, inLastStep func(scenario.Scenario) []Case) (cases []Case) {
	for _, own := range s.Scenarios {
		if s.Origin != nil || !slices.Contains(own.Faults, check) {
			continue
		}
		steps := own.Case.Steps.WithoutExpectations()
		for i := range steps {
			for _, c := range inLastStep(steps[: i+1 : i+1]) {
				c.Scenario = own.Case.Scenario
				cases = append(cases, c)
			}
		}
	}
	return cases
}

// RuleInput is what a rule of the user's sees at the end of a trace.
func (s Subject) RuleInput(t *trace.Trace) rule.Input {
	in := rule.Input{Self: t.Stored(s.Ref), Observed: field.Object{}}
	for name, output := range t.Last().Observed {
		var value any
		_ = utiljson.Unmarshal(output, &value) // the observer's output has been checked
		in.Observed[name] = value
	}
	self, _ := t.Latest(s.Ref)
	family := map[types.UID]bool{self.UID: true}
	for _, child := range s.AllOwnChildren(t) {
		family[child.UID] = true
	}
	all := objects.AtEnd(t)
	var descends func(o *objects.Object, depth int) bool
	descends = func(o *objects.Object, depth int) bool {
		return o != nil && depth < len(all) && (family[o.UID] || slices.ContainsFunc(o.Meta.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return descends(all.WithUID(owner.UID), depth+1)
		}))
	}
	for _, o := range all {
		if o.UID != self.UID && o.Meta.DeletionTimestamp == nil && descends(o, 0) {
			in.Children = append(in.Children, field.Decode(o.Object))
		}
	}
	return in
}

// RuleEvidence shows the values that decided a violation.
func (s Subject) RuleEvidence(o rule.Outcome) (evidence []Evidence) {
	ref := s.Ref
	if child := o.Child; child != nil {
		metadata := objects.Metadata(field.Encode(child))
		ref = scenario.Ref{Namespace: metadata.Namespace, Name: metadata.Name}
		ref.APIVersion, _ = child["apiVersion"].(string)
		ref.Kind, _ = child["kind"].(string)
	}
	for _, value := range o.Values {
		evidence = append(evidence, Evidence{Ref: ref, Path: value.Expression, Want: "(what the rule says)", Got: value.Is})
	}
	return evidence
}
