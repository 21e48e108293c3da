package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/seatrial/seatrial/internal/field"
)

// Validate returns why the API server would refuse to create resource, and
// names any field that it would drop as unknown. The schema is the version's
// whole openAPIV3Schema. Status is ignored, as it is on create.
func Validate(schema *apiextensionsv1.JSONSchemaProps, resource field.Object) error {
	v, err := newValidator(schema)
	if err != nil {
		return err
	}
	return v.validate(resource)
}

// validator holds a schema compiled for many resources.
type validator struct {
	schema  *structural.Structural
	openAPI validation.SchemaValidator
	rules   *cel.Validator // nil if the schema has none
}

func newValidator(schema *apiextensionsv1.JSONSchemaProps) (*validator, error) {
	if schema == nil {
		return nil, errors.New("the CRD has no schema")
	}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(schema, &internal, nil); err != nil {
		return nil, fmt.Errorf("read the schema: %w", err)
	}
	s, err := structural.NewStructural(&internal)
	if err != nil {
		return nil, fmt.Errorf("the schema is not structural: %w", err)
	}
	openAPI, _, err := validation.NewSchemaValidator(&internal)
	if err != nil {
		return nil, fmt.Errorf("compile the schema: %w", err)
	}
	return &validator{schema: s, openAPI: openAPI, rules: cel.NewValidator(s, true, celconfig.PerCallLimit)}, nil
}

func (v *validator) validate(resource field.Object) error {
	obj := field.Without(resource, field.Keys("status"))
	var problems []string
	for _, path := range pruning.PruneWithOptions(obj, v.schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		problems = append(problems, path+": unknown field")
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(obj, v.schema)
	defaulting.Default(obj, v.schema)

	ctx := context.Background()
	errs := validation.ValidateCustomResource(nil, obj, v.openAPI)
	errs = append(errs, objectmeta.Validate(ctx, nil, obj, v.schema, false)...)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, v.schema, obj)...)
	// Rules assume that values have their declared types.
	if len(errs) == 0 {
		errs, _ = v.rules.Validate(ctx, nil, v.schema, obj, nil, celconfig.RuntimeCELCostBudget)
	}
	for _, err := range errs {
		problems = append(problems, err.Error())
	}
	if len(problems) == 0 {
		return nil
	}
	slices.Sort(problems)
	return errors.New(strings.Join(problems, "; "))
}

// stored returns resource with its defaults, as the API server would keep it.
func (v *validator) stored(resource field.Object) field.Object {
	obj := field.Without(resource, field.Keys("status"))
	defaulting.Default(obj, v.schema)
	return obj
}

// allowsUpdate reports whether rules such as self == oldSelf permit an edit.
func (v *validator) allowsUpdate(before, after field.Object) bool {
	if v.rules == nil {
		return true
	}
	errs, _ := v.rules.Validate(context.Background(), nil, v.schema, v.stored(after), v.stored(before), celconfig.RuntimeCELCostBudget)
	return len(errs) == 0
}
