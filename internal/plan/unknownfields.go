package plan

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	sigsjson "sigs.k8s.io/json"

	"github.com/seatrial/seatrial/internal/field"
)

// keepsUnknownFields reports whether the API server stores keys at s that the schema does not list.
func (s *schemaNode) keepsUnknownFields() bool {
	if more := s.schema.AdditionalProperties; more != nil {
		return more.Bool && more.Structural == nil
	}
	return s.schema.XPreserveUnknownFields || s.parent != nil && s.parent.isList() && s.parent.keepsUnknownFields()
}

// inferType gives s the type of its value in the samples, if its schema has none.
func (s *schemaNode) inferType() {
	if s.schema.Type != "" || !s.isOpaque() || !s.keepsUnknownFields() || len(s.sampled) == 0 {
		return
	}
	schema := *s.schema
	if schema.Type = jsonType(s.sampled[0]); schema.Type == "array" {
		schema.Items = new(anything())
		// Objects may be of a Kubernetes type, which the name of the list tells even if it is empty.
		if all(s.sampledEntries(), func(item any) bool { return jsonType(item) == "object" }) {
			schema.Items.Type = "object"
		}
	}
	if schema.Type == "string" && schema.ValueValidation == nil {
		schema.ValueValidation = formOf(s.sampled)
	}
	s.schema, s.inferred = &schema, true
}

// inferMembers adds the keys that the samples have at s, and that its schema keeps without listing them.
func (s *schemaNode) inferMembers() {
	if s.schema.Type != "object" || s.root != nil || !s.keepsUnknownFields() {
		return
	}
	schema := *s.schema
	schema.Properties = maps.Collect(maps.All(schema.Properties))
	for _, value := range s.sampled {
		object, _ := value.(field.Object)
		for key, member := range object {
			isTypeMeta := isResource(object) && (key == "apiVersion" || key == "kind" || key == "status")
			if _, listed := schema.Properties[key]; !listed && member != nil && !isTypeMeta {
				schema.Properties[key] = anything()
			}
		}
	}
	s.schema = &schema
}

func anything() structural.Structural {
	return structural.Structural{Extensions: structural.Extensions{XPreserveUnknownFields: true}}
}

func jsonType(value any) string {
	switch value.(type) {
	case field.Object:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	default:
		return "number"
	}
}

// stringForms are strings that an operator parses: a number, an amount of bytes and a duration.
var stringForms = []*regexp.Regexp{
	regexp.MustCompile(`^[1-9][0-9]*$`), regexp.MustCompile(`^[1-9][0-9]*[MG]i$`), regexp.MustCompile(`^[1-9][0-9]*[smh]$`),
}

// formOf returns the limits that keep a new string in the form of those in the samples, or nil.
func formOf(sampled []any) *structural.ValueValidation {
	if all(sampled, func(value any) bool { return value == "true" || value == "false" }) {
		return &structural.ValueValidation{Enum: []structural.JSON{{Object: "true"}, {Object: "false"}}}
	}
	for _, form := range stringForms {
		if all(sampled, func(value any) bool { text, _ := value.(string); return form.MatchString(text) }) {
			return &structural.ValueValidation{Pattern: form.String()}
		}
	}
	return nil
}

func all[T any](values []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return !holds(value) })
}

// samplesFit reports whether the samples allow that s, of which only the name is known, is a t.
// An env may be a list of EnvVar, or a map of the author's.
func (s *schemaNode) samplesFit(t reflect.Type) bool {
	item, isList := t, t.Kind() == reflect.Slice || s.isEntry() && s.parent.isList()
	if t.Kind() == reflect.Slice {
		item = t.Elem()
	}
	if len(s.sampled) > 0 && isList != examplesByType[item.Name()].InList {
		return false
	}
	return all(s.sampled, func(value any) bool {
		encoded, _ := json.Marshal(value) // it was decoded from JSON
		unknown, err := sigsjson.UnmarshalStrict(encoded, reflect.New(t).Interface())
		return err == nil && len(unknown) == 0
	})
}

// sampledMembers returns the values that the samples have under a key of s.
func (s *schemaNode) sampledMembers(key string) (values []any) {
	for _, value := range s.sampled {
		if object, _ := value.(field.Object); object[key] != nil {
			values = append(values, object[key])
		}
	}
	return values
}

// sampledEntries returns the items, or the values of the map, that the samples have at s.
func (s *schemaNode) sampledEntries() (values []any) {
	for _, value := range s.sampled {
		items, _ := value.([]any)
		values = append(values, items...)
		object, _ := value.(field.Object)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			values = append(values, object[key])
		}
	}
	return except(values, nil)
}
