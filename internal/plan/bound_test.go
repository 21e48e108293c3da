package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestADefaultPlanIsBounded(t *testing.T) {
	const members = 60
	group := func(prefix string) props {
		object := props{Type: "object", Properties: properties{}}
		for i := range members {
			object.Properties[fmt.Sprint(prefix, i)] = props{Type: "string"}
		}
		return object
	}
	spec := properties{"title": {Type: "string"}, "unique": {Type: "object", Properties: properties{"deep": group("u")}}}
	for i := range 8 {
		spec[fmt.Sprint("copy", i)] = group("c")
	}
	schema, sample := resourceSchema(props{Type: "object", Properties: spec}), resource(t, "{}")

	plan := mustGenerate(t, schema, sample, Options{})
	if n := len(plan.Edits); n > maxEdits || n < maxEdits-1 {
		t.Errorf("%d edits", n)
	}
	if n := len(editsOf(plan, "spec.title")); n != 3 {
		t.Errorf("a field at the top has %d edits, want all 3", n)
	}
	left := slices.DeleteFunc(slices.Clone(plan.Fields), func(f Field) bool { return f.Untried == "" })
	if len(left) == 0 {
		t.Fatal("no field is listed as untried")
	}
	for _, f := range left {
		hasScalar := slices.ContainsFunc(plan.Scalars, func(s Scalar) bool { return s.Field == f.Name })
		if f.Untried != overLimit || hasScalar || !strings.HasPrefix(f.Name, "spec.copy") || strings.HasPrefix(f.Name, "spec.copy0") {
			t.Errorf("%s is left out before a repeated field: %s", f.Name, f.Untried)
		}
	}
	for _, options := range []Options{{Deep: true}, {Focus: []string{"spec"}}} {
		if n := len(editsOf(mustGenerate(t, schema, sample, options), left[0].Name)); n != 3 {
			t.Errorf("with %+v, %s has %d edits", options, left[0].Name, n)
		}
	}
}
