package plan

import (
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
)

// A Variant is the sample with several switches on, from which cases go on as they do from the sample.
type Variant struct {
	Resource field.Object
	// IsShape is set if each of its switches brings children that the sample has not got.
	// Any other variant is there to have fields meet, and its children are not looked at again.
	IsShape bool
	// Plan has only what the sample's plan has not.
	Plan *Plan
}

// PlanBeyond gives the variant its plan, of no more than most edits. The sample's own plan is known.
func (v *Variant) PlanBeyond(schema *apiextensionsv1.JSONSchemaProps, sample field.Object, known *Plan, opts Options, most int) error {
	opts.Deep = false
	g, top, in, err := newGenerator(schema, v.Resource, opts)
	if err != nil {
		return err
	}
	turnedOn, tried := field.Changes(sample, v.Resource), map[string]bool{}
	for _, edit := range known.Edits {
		tried[fingerprint(edit.Before)+fingerprint(edit.After)] = true
	}
	// A field is near if the variant has turned on something beside it.
	isNear := func(s *schemaNode) bool {
		return len(s.parent.path) > 1 && s.parent.in(v.Resource) != nil && slices.ContainsFunc(turnedOn, s.parent.path.Holds)
	}
	// The user's own values, which a twin copies, are the ones that the operator does most with.
	sampled := sets.New[any]()
	for _, leaf := range field.Leaves(sample) {
		sampled.Insert(leaf)
	}
	isUsers := func(s *schemaNode) bool {
		for _, leaf := range field.Leaves(s.in(v.Resource)) {
			return sampled.Has(leaf) && !s.holdsAuthorsObjects() && !s.isChoice() && s.schema.Type != "boolean"
		}
		return false
	}

	var set, near, far []fieldPlan
	var unschedulable []Edit
	for _, s := range top.descendants() {
		if !s.isField() || s.inEmbeddedType() || whyNotTry(s, in) != "" || g.absentSection(s) != nil && !isNear(s) {
			continue
		}
		t := g.planField(s)
		if s.key == "nodeSelector" {
			unschedulable = append(unschedulable, g.unschedulable(s)...)
		}
		switch {
		case len(t.tiers) == 0:
		case isUsers(s) && (isNear(s) || !v.IsShape):
			t.tiers = append([][]Edit{g.withinValue(t)}, t.tiers...)
			set = append(set, t)
		case isNear(s):
			near = append(near, t)
		case !slices.ContainsFunc(turnedOn, s.path.Holds):
			t.tiers = [][]Edit{t.tiers[0][:1]}
			far = append(far, t)
		}
	}
	untried := func(fieldPlans []fieldPlan, most int) []Edit {
		edits := slices.DeleteFunc(g.breadthFirst(fieldPlans), func(edit Edit) bool {
			key := fingerprint(edit.Before) + fingerprint(edit.After)
			isKnown := tried[key]
			tried[key] = true
			return isKnown
		})
		return edits[:min(most, len(edits))]
	}
	edits := untried(set, most/2)
	edits = append(edits, untried(near, most*5/6-len(edits))...)
	room := most - len(edits)
	if v.IsShape { // few of the other fields reach its new children
		room = min(room, most/3)
	}
	v.Plan = &Plan{Fields: known.Fields, Edits: append(edits, untried(far, room)...), Unschedulable: unschedulable}
	return nil
}

// unschedulable spoils a node selector in each entry that has its place, one by one. An operator
// that goes through its pools of nodes in turn may never get past the first that is stuck.
func (g *generator) unschedulable(s *schemaNode) (edits []Edit) {
	for _, path := range s.places(g.sample) {
		if stuck := field.With(g.sample, path, field.Object{"example.com/pool": scenario.Unobtainable}); g.valid(stuck) {
			edits = append(edits, Edit{Field: s.name, Root: s.rootName(), Before: g.sample, After: stuck})
		}
	}
	return edits
}

// withinValue changes the first item of an embedded type, and takes out one by one what the resource sets in it.
func (g *generator) withinValue(t fieldPlan) []Edit {
	s := t.setup.node
	if s.root != s && (s.entry == nil || s.entry.root == nil) {
		return nil
	}
	var moves []move
	if changed := g.withFirstItemChanged(s, t.setup.current()); changed != nil {
		moves = append(moves, change(t.setup.current(), changed))
	}
	for path := range field.Leaves(t.setup.current()) {
		if len(path) > 0 && !path[len(path)-1].IsIndex && path.LastKey() != "name" {
			moves = append(moves, move{Remove, t.setup.current(), s.in(field.Without(t.setup.resource, slices.Concat(s.path, path)))})
		}
	}
	return g.edits(t.setup, moves[:min(maxChoices, len(moves))])
}

// Rebased returns the edits of a sample as they are made on another resource, but for those that change nothing there.
func Rebased(edits []Edit, sample, onto field.Object) (rebased []Edit) {
	for _, edit := range edits {
		before := field.Carry(sample, edit.Before, onto)
		if edit.Before, edit.After = before, field.Carry(edit.Before, edit.After, before); !reflect.DeepEqual(edit.Before, edit.After) {
			rebased = append(rebased, edit)
		}
	}
	return rebased
}
