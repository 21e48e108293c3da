package plan

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/seatrial/seatrial/internal/field"
)

// valid reports whether the API server would create resource.
func (g *generator) valid(resource field.Object) bool {
	key := fingerprint(resource)
	valid, known := g.validity[key]
	if !known {
		valid = g.validator.validate(resource) == nil
		g.validity[key] = valid
	}
	return valid
}

// fingerprint is equal for equal resources, since fmt sorts the keys of maps.
func fingerprint(resource field.Object) string { return fmt.Sprintf("%#v", resource) }

// accepts reports whether the schema allows value at s, whatever else the resource holds.
func (g *generator) accepts(s *schemaNode, value any) bool {
	if g.nodeValidators[s] == nil {
		g.nodeValidators[s] = newNodeValidator(s)
	}
	return g.nodeValidators[s](value)
}

func newNodeValidator(s *schemaNode) func(any) bool {
	schema, limits := *s.schema, *s.limits()
	limits.AllOf = slices.Concat(limits.AllOf, s.constraints().implied)
	schema.ValueValidation = &limits
	openAPI := validation.NewSchemaValidatorFromOpenAPI(schema.ToKubeOpenAPI())
	rules := cel.NewValidator(s.schema, false, celconfig.PerCallLimit)
	return func(value any) bool {
		value = runtime.DeepCopyJSONValue(value)
		defaulting.Default(value, s.schema)
		if !openAPI.Validate(value).IsValid() {
			return false
		}
		errs, _ := rules.Validate(context.Background(), nil, s.schema, value, nil, celconfig.RuntimeCELCostBudget)
		return len(errs) == 0
	}
}
