package plan

import (
	"fmt"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/field"
)

// Generate plans the edits of a sample, which is a whole resource. The schema
// is the version's whole openAPIV3Schema. It fails if the sample is invalid, or
// if a focus names no field.
func Generate(schema *apiextensionsv1.JSONSchemaProps, sample field.Object, opts Options) (*Plan, error) {
	g, top, in, err := newGenerator(schema, sample, opts)
	if err != nil {
		return nil, err
	}
	nodes := top.descendants()
	plan := &Plan{Sparse: g.sparse(top, in)}
	var fieldPlans []fieldPlan
	var fieldIndexes []int // of each of those in plan.Fields
	for _, s := range nodes {
		if !s.isField() || s.inEmbeddedType() && !opts.Deep && !in.reaches(s) {
			continue
		}
		untried := whyNotTry(s, in)
		if plan.Fields = append(plan.Fields, Field{Name: s.name, Untried: untried, Fixed: s.isDescribedAsFixed()}); untried == "" {
			fieldPlans, fieldIndexes = append(fieldPlans, g.planField(s)), append(fieldIndexes, len(plan.Fields)-1)
		}
	}
	plan.Switches, plan.Mistakes, plan.PodSettings = g.switches(top, fieldPlans, opts.Examples, in), g.mistakes(fieldPlans), g.podSettings(fieldPlans)
	if !opts.Deep && len(opts.Focus) == 0 {
		fieldPlans = g.bounded(fieldPlans, nodes, maxEdits)
	}
	for i, t := range fieldPlans {
		f := &plan.Fields[fieldIndexes[i]]
		if f.Untried = whyNoEdits(t); f.Untried == overLimit {
			continue
		}
		if plan.addScalars(g.scalars(t)); t.dropped > 0 {
			f.Partly = partlyOverLimit
		}
	}
	plan.Edits = g.breadthFirst(fieldPlans)
	return plan, nil
}

// newGenerator also returns the node of the whole resource, and the focus.
func newGenerator(schema *apiextensionsv1.JSONSchemaProps, sample field.Object, opts Options) (*generator, *schemaNode, focus, error) {
	v, err := newValidator(schema)
	if err != nil {
		return nil, nil, nil, err
	}
	if err := v.validate(sample); err != nil {
		return nil, nil, nil, fmt.Errorf("the sample is invalid: %w", err)
	}
	top := newTree(v.schema, sample, opts.OtherSamples...)
	in, err := newFocus(opts.Focus, top.descendants())
	return &generator{
		validator: v, sample: sample, seed: opts.Seed,
		references: map[string]bool{}, knownValues: map[*schemaNode][]any{},
		validity: map[string]bool{}, nodeValidators: map[*schemaNode]func(any) bool{},
	}, top, in, err
}

type generator struct {
	validator *validator
	sample    field.Object
	seed      uint64
	// references are the strings made up so far that an operator may read as names of other objects.
	references map[string]bool

	knownValues    map[*schemaNode][]any
	validity       map[string]bool
	nodeValidators map[*schemaNode]func(any) bool
}

func (p *Plan) addScalars(scalars []Scalar) {
	for _, scalar := range scalars {
		if !slices.ContainsFunc(p.Scalars, func(other Scalar) bool { return other.Field == scalar.Field }) {
			p.Scalars = append(p.Scalars, scalar)
		}
	}
}

func whyNotTry(s *schemaNode, in focus) string {
	content := s
	for content.entry != nil {
		content = content.entry
	}
	switch {
	case !in.covers(s.name):
		return OutsideFocus
	case content.isOpaque() && !content.hasExamples() && !content.schema.XEmbeddedResource:
		return "neither the schema nor a sample says what it holds"
	case s.isUnusable():
		return "no value of it would work in a test cluster"
	default:
		return ""
	}
}

func whyNoEdits(t fieldPlan) string {
	switch {
	case len(t.tiers) > 0:
		return ""
	case t.dropped > 0:
		return overLimit
	case len(t.values) > 0:
		return "the schema allows no change to it alone"
	case t.setup.current() != nil:
		return "no other value satisfies the schema"
	default:
		return "no value satisfies the schema"
	}
}

// except returns a copy of values without unwanted.
func except(values []any, unwanted any) []any {
	return slices.DeleteFunc(slices.Clone(values), func(value any) bool { return reflect.DeepEqual(value, unwanted) })
}

// distinct keeps the first of equal values.
func distinct(values []any) []any {
	var kept []any
	for _, value := range values {
		if !slices.ContainsFunc(kept, func(other any) bool { return reflect.DeepEqual(value, other) }) {
			kept = append(kept, value)
		}
	}
	return kept
}
