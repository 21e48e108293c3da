package plan

import (
	"strings"

	"github.com/seatrial/seatrial/internal/field"
)

// resourceExamples are for an embedded resource that may be of any kind. They have the roles of examples.yaml.
var resourceExamples = []any{configMap("MARK", "MARK"), configMap("more-MARK", "MARK"), configMap("MARK", "old-MARK")}

func configMap(name, value string) field.Object {
	return field.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": field.Object{"name": name}, "data": field.Object{"example": value}}
}

func isResource(object field.Object) bool {
	return object["apiVersion"] != nil && object["kind"] != nil
}

// addTypeMeta gives an embedded resource the apiVersion and kind that the API server demands, whatever the schema lists.
func (g *generator) addTypeMeta(s *schemaNode, resource field.Object) {
	guess := field.Object{"apiVersion": "v1", "kind": "ConfigMap"}
	if spec := s.member("spec"); spec != nil && strings.HasSuffix(spec.typeName(), "Spec") {
		guess["kind"] = strings.TrimSuffix(spec.typeName(), "Spec")
	}
	for _, key := range []string{"apiVersion", "kind"} {
		values := append(s.sampledMembers(key), guess[key])
		if member := s.member(key); member != nil && !g.accepts(member, values[0]) {
			values = g.values(member)
		}
		if resource[key] == nil && len(values) > 0 {
			resource[key] = values[0]
		}
	}
}
