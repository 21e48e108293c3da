package cases

import (
	"fmt"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/field"
)

// Generate plans the cases for a sample, which is a whole resource. The schema
// is the version's whole openAPIV3Schema. It fails if the sample is invalid, or
// if a focus names no field.
func Generate(schema *apiextensionsv1.JSONSchemaProps, sample field.Object, opts Options) (*Plan, error) {
	v, err := newValidator(schema)
	if err != nil {
		return nil, err
	}
	if err := v.validate(sample); err != nil {
		return nil, fmt.Errorf("the sample is invalid: %w", err)
	}
	top := newTree(v.schema, sample)
	sites := top.descendants()
	in, err := newFocus(opts.Focus, sites)
	if err != nil {
		return nil, err
	}
	g := &generator{
		validator: v, sample: sample, seed: opts.Seed,
		references: map[string]bool{}, knownValues: map[*site][]any{},
		validity: map[string]bool{}, siteValidators: map[*site]func(any) bool{},
	}

	plan := &Plan{Sparse: g.sparse(top, in)}
	var trials []trial
	var places []int // of each trial's field
	for _, s := range sites {
		if !s.isField() || s.isInner() && !opts.Deep && !in.reaches(s) {
			continue
		}
		untried := whyNotTry(s, in)
		if plan.Fields = append(plan.Fields, Field{Name: s.name, Untried: untried, Fixed: s.isDescribedAsFixed()}); untried == "" {
			trials, places = append(trials, g.try(s)), append(places, len(plan.Fields)-1)
		}
	}
	if !opts.Deep && len(opts.Focus) == 0 {
		trials = g.bounded(trials, sites, mostEdits)
	}
	for i, t := range trials {
		f := &plan.Fields[places[i]]
		if f.Untried = whyNoEdits(t); f.Untried == noRoom {
			continue
		}
		if plan.addScalars(g.scalars(t)); t.dropped > 0 {
			f.Partly = noRoomForAll
		}
	}
	plan.Edits = g.broadFirst(trials)
	return plan, nil
}

type generator struct {
	validator *validator
	sample    field.Object
	seed      uint64
	// references are the strings made up so far that may be taken for names.
	references map[string]bool

	knownValues    map[*site][]any
	validity       map[string]bool
	siteValidators map[*site]func(any) bool
}

func (p *Plan) addScalars(scalars []Scalar) {
	for _, scalar := range scalars {
		if !slices.ContainsFunc(p.Scalars, func(other Scalar) bool { return other.Field == scalar.Field }) {
			p.Scalars = append(p.Scalars, scalar)
		}
	}
}

func whyNotTry(s *site, in focus) string {
	content := s
	for content.entry != nil {
		content = content.entry
	}
	switch {
	case !in.covers(s.name):
		return OutsideFocus
	case content.isOpaque() && !content.hasExamples():
		return "the schema does not say what it holds"
	case s.isUnusable():
		return "no value of it would work in a test cluster"
	default:
		return ""
	}
}

func whyNoEdits(t trial) string {
	switch {
	case len(t.tiers) > 0:
		return ""
	case t.dropped > 0:
		return noRoom
	case len(t.values) > 0:
		return "the schema allows no change to it alone"
	case t.stage.held() != nil:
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
