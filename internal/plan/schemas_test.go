package plan

import (
	"os"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/jsontag"
)

type (
	props      = apiextensionsv1.JSONSchemaProps
	properties = map[string]props
)

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func resourceSchema(spec props) *props {
	return &props{Type: "object", Properties: properties{
		"apiVersion": {Type: "string"}, "kind": {Type: "string"}, "metadata": {Type: "object"}, "spec": spec,
		"status": {Type: "object", Properties: properties{"phase": {Type: "string"}}},
	}}
}

func resource(t *testing.T, spec string) field.Object {
	t.Helper()
	return decode[field.Object](t, `{apiVersion: example.com/v1, kind: Store, metadata: {name: shop}, spec: `+spec+`}`)
}

// store returns the schema of testdata/schema.yaml, and a sample of it.
func store(t *testing.T) (*props, field.Object) {
	t.Helper()
	text, err := os.ReadFile("testdata/schema.yaml")
	if err != nil {
		t.Fatal(err)
	}
	spec := decode[props](t, string(text))
	spec.Properties["tolerations"] = schemaOf(reflect.TypeFor[[]corev1.Toleration]())
	spec.Properties["claim"] = schemaOf(reflect.TypeFor[corev1.PersistentVolumeClaimSpec]())
	spec.Properties["mounts"] = schemaOf(reflect.TypeFor[[]corev1.VolumeMount]())
	spec.Properties["volumes"] = schemaOf(reflect.TypeFor[[]corev1.Volume]())
	return resourceSchema(spec), resource(t, `{replicas: 3, image: "store:2.1.0-slim", cluster: east, zones: [{name: a}]}`)
}

// schemaOf returns about what controller-gen makes of a Go type.
func schemaOf(t reflect.Type) props {
	switch t = jsontag.Indirect(t); {
	case t.Name() == "Quantity":
		return props{XIntOrString: true, Pattern: `^[0-9]+([KMGTPE]i|m)?$`}
	case t.Name() == "IntOrString":
		return props{XIntOrString: true}
	case t.Name() == "Time" || t.Kind() == reflect.String:
		return props{Type: "string"}
	case t.Kind() == reflect.Bool:
		return props{Type: "boolean"}
	case t.Kind() == reflect.Slice:
		return props{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(schemaOf(t.Elem()))}}
	case t.Kind() == reflect.Map:
		return props{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(schemaOf(t.Elem()))}}
	case t.Kind() != reflect.Struct:
		return props{Type: "integer", Format: t.Kind().String()}
	}
	object := props{Type: "object", Properties: properties{}}
	for name, member := range jsontag.Fields(t) {
		object.Properties[name] = schemaOf(member)
	}
	for f := range t.Fields() {
		if tag := f.Tag.Get("json"); tag != "" && tag != "-" && !strings.Contains(tag, ",") {
			object.Required = append(object.Required, tag)
		}
	}
	return object
}

func mustGenerate(t *testing.T, schema *props, sample field.Object, opts Options) *Plan {
	t.Helper()
	plan, err := Generate(schema, sample, opts)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func editsOf(plan *Plan, name string) []Edit {
	var edits []Edit
	for _, edit := range plan.Edits {
		if edit.Field == name {
			edits = append(edits, edit)
		}
	}
	return edits
}

// at returns the value that a name leads to through first items, or nil.
func at(obj field.Object, name string) any {
	var path field.Path
	for key := range strings.SplitSeq(name, ".") {
		key, isList := strings.CutSuffix(key, "[]")
		if path = path.Key(key); isList {
			path = path.Index(0)
		}
	}
	value, _ := field.Get(obj, path)
	return value
}
