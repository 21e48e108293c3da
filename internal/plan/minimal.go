package plan

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/field"
)

// Minimal adds to head, which has apiVersion, kind and metadata, a spec and
// whatever else the schema requires. It fails if the result is not valid.
func Minimal(schema *apiextensionsv1.JSONSchemaProps, head field.Object) (field.Object, error) {
	v, err := newValidator(schema)
	if err != nil {
		return nil, err
	}
	g := &generator{
		validator: v, sample: head,
		references: map[string]bool{}, knownValues: map[*schemaNode][]any{},
		validity: map[string]bool{}, nodeValidators: map[*schemaNode]func(any) bool{},
	}
	top := newTree(v.schema, head)
	resource := g.minimal(top)
	for _, member := range top.members {
		if member.key == "spec" {
			resource = field.With(resource, member.path, g.minimal(member))
		}
	}
	for key, value := range head {
		resource = field.With(resource, field.Keys(key), value)
	}
	return resource, v.validate(resource)
}
