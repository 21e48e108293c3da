package checktest

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/field"
)

// schemaOf is the schema that a sample suggests, with the given properties of its spec.
func schemaOf(t *testing.T, sample field.Object, properties string) *apiextensionsv1.JSONSchemaProps {
	t.Helper()
	spec := infer(sample["spec"])
	if err := yaml.UnmarshalStrict([]byte("{"+properties+"}"), &spec.Properties); err != nil {
		t.Fatalf("the schema: %v", err)
	}
	return &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{"spec": spec}}
}

func infer(value any) apiextensionsv1.JSONSchemaProps {
	switch value := value.(type) {
	case field.Object:
		properties := map[string]apiextensionsv1.JSONSchemaProps{}
		for name, member := range value {
			properties[name] = infer(member)
		}
		return apiextensionsv1.JSONSchemaProps{Type: "object", Properties: properties}
	case []any:
		item := apiextensionsv1.JSONSchemaProps{Type: "string"}
		if len(value) > 0 {
			item = infer(value[0])
		}
		return apiextensionsv1.JSONSchemaProps{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}}
	case bool:
		return apiextensionsv1.JSONSchemaProps{Type: "boolean"}
	case int64:
		return apiextensionsv1.JSONSchemaProps{Type: "integer"}
	case float64:
		return apiextensionsv1.JSONSchemaProps{Type: "number"}
	}
	return apiextensionsv1.JSONSchemaProps{Type: "string"}
}
