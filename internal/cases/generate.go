package cases

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/field"
)

// Generate plans the cases for a sample, which is a whole resource.
func Generate(schema *apiextensionsv1.JSONSchemaProps, sample field.Object, opts Options) (*Plan, error) {
	return &Plan{}, Validate(schema, sample)
}
