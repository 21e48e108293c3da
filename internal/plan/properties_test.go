package plan

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/field"
)

// TestPlansKeepTheirPromises plans for a few fields at a time, from samples that
// are themselves the outcome of an edit.
func TestPlansKeepTheirPromises(t *testing.T) {
	whole, plain := store(t)
	known := mustGenerate(t, whole, plain, Options{})
	v, err := newValidator(whole)
	if err != nil {
		t.Fatal(err)
	}
	keys := slices.Sorted(maps.Keys(whole.Properties["spec"].Properties))
	rapid.Check(t, func(t *rapid.T) {
		start := known.Edits[rapid.IntRange(0, len(known.Edits)-1).Draw(t, "sample")]
		sample := start.After
		opts := Options{
			Seed:  rapid.Uint64().Draw(t, "seed"),
			Deep:  rapid.Bool().Draw(t, "deep"),
			Focus: []string{start.Field, "spec." + rapid.SampledFrom(keys).Draw(t, "focus")},
		}
		generate := func(opts Options) *Plan {
			plan, err := Generate(whole, sample, opts)
			if err != nil {
				t.Fatal(err)
			}
			return plan
		}
		plan := generate(opts)
		if !reflect.DeepEqual(plan, generate(opts)) {
			t.Fatal("the same seed gave another plan")
		}
		if opts.Seed++; !slices.Equal(plan.Fields, generate(opts).Fields) {
			t.Fatal("the next seed tries other fields")
		}
		for _, resource := range resourcesOf(plan) {
			if err := v.validate(resource); err != nil || resource["status"] != nil {
				t.Fatalf("%v: %v", resource, err)
			}
		}
		for _, e := range plan.Edits {
			checkDiffersOnlyAtField(t, e)
		}
		seen := []any{sample}
		for _, s := range plan.Sparse {
			seen = append(seen, s.Resource)
		}
		if len(distinct(seen)) != len(seen) {
			t.Fatal("a sparse resource repeats another, or the sample")
		}
		for _, s := range plan.Scalars {
			if got, _ := field.Get(s.Marked, s.Path); got != s.Marker {
				t.Fatalf("%s is %v, want the marker %v", s.Path, got, s.Marker)
			}
		}
	})
}

func resourcesOf(plan *Plan) []field.Object {
	var all []field.Object
	for _, e := range plan.Edits {
		all = append(all, e.Before, e.After)
	}
	for _, s := range plan.Sparse {
		all = append(all, s.Resource)
	}
	for _, s := range plan.Scalars {
		all = append(all, s.Marked, s.Absent, s.Zero, s.Large)
	}
	return slices.DeleteFunc(all, func(resource field.Object) bool { return resource == nil })
}

// checkDiffersOnlyAtField allows for a parent that comes or goes with the field.
func checkDiffersOnlyAtField(t *rapid.T, e Edit) {
	changes := field.Changes(e.Before, e.After)
	if len(changes) == 0 {
		t.Fatalf("an edit of %s changes nothing", e.Field)
	}
	name, _, _ := strings.Cut(bare(e.Field), ".*")
	for _, path := range changes {
		if strings.HasPrefix(bare(path.String()), name) {
			continue
		}
		_, before := field.Get(e.Before, path[:len(path)-1])
		_, after := field.Get(e.After, path[:len(path)-1])
		if before && after {
			t.Fatalf("an edit of %s also changes %s", e.Field, path)
		}
	}
}
