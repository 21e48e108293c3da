package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
)

// values returns whole values for s, the best first. Whether one is valid in a
// resource depends on the rest of it.
func (g *generator) values(s *schemaNode) []any {
	if known, ok := g.knownValues[s]; ok {
		return known
	}
	var values []any
	switch listed := s.parent.rules().Values[s.key]; {
	case listed != nil && s.kubeType != nil:
		values = g.fitAll(s, listed)
	case s.isScalar():
		values = g.scalarValues(s)
	case s.entry != nil:
		values = g.collectionValues(s)
	case s.hasExamples():
		values = g.fitAll(s, examplesByType[s.typeName()].Examples)
	case !s.isOpaque():
		values = []any{g.minimal(s)}
	case s.schema.XEmbeddedResource:
		values = g.fitAll(s, resourceExamples)
	}
	g.knownValues[s] = values
	return values
}

// hasExamples reports whether s is an embedded object that is tried as a whole.
func (s *schemaNode) hasExamples() bool {
	return s.typeName() != "" && (s.root == s || s.isEntry() && s.root == s.parent)
}

// minimal returns the smallest valid object at s.
func (g *generator) minimal(s *schemaNode) field.Object {
	obj := g.fitObject(s, s.rules().Base)
	if !s.hasCrossFieldRules() && len(s.constraints().implied) == 0 || g.accepts(s, obj) {
		return obj
	}
	for _, member := range s.members {
		for _, value := range firstFew(g.values(member)) {
			if completed := field.With(obj, field.Keys(member.key), value); g.accepts(s, completed) {
				return completed
			}
		}
	}
	for _, branch := range s.constraints().branches {
		if completed := g.inBranch(s, obj, branch); g.accepts(s, completed) {
			return completed
		}
	}
	return obj
}

// inBranch returns obj with the members that one branch of s requires, and without those that only others do.
func (g *generator) inBranch(s *schemaNode, obj field.Object, branch constraint) field.Object {
	obj = maps.Collect(maps.All(obj))
	for _, other := range s.constraints().branches {
		maps.DeleteFunc(obj, func(key string, _ any) bool {
			return slices.Contains(other.Required, key) && !slices.Contains(branch.Required, key)
		})
	}
	for _, member := range s.members {
		values, current := enumOf(branch.Properties[member.key]), obj[member.key]
		switch {
		case current == nil && !slices.Contains(branch.Required, member.key):
		case len(values) > 0 && len(except(values, current)) == len(values):
			obj[member.key] = values[0]
		case current == nil && len(g.values(member)) > 0:
			obj[member.key] = g.values(member)[0]
		}
	}
	return obj
}

// hasCrossFieldRules reports whether s has rules, such as CEL or oneOf, that may need more than its required members.
func (s *schemaNode) hasCrossFieldRules() bool {
	limits := s.limits()
	return len(s.schema.XValidations)+len(limits.OneOf)+len(limits.AnyOf)+len(limits.AllOf) > 0 || limits.MinProperties != nil
}

func firstFew(values []any) []any { return values[:min(len(values), maxChoices)] }

func (g *generator) fitAll(s *schemaNode, examples []any) []any {
	var fitted []any
	for _, example := range examples {
		if value := g.fit(s, g.fillPlaceholders(s, example)); value != nil {
			fitted = append(fitted, value)
		}
	}
	return distinct(fitted)
}

// fit drops from value what the schema lacks or refuses, and adds what it
// requires. It returns nil if nothing of the kind is valid at s.
func (g *generator) fit(s *schemaNode, value any) any {
	if s.isOpaque() && s.schema.XPreserveUnknownFields {
		if resource, isObject := value.(field.Object); isObject && s.schema.XEmbeddedResource {
			g.addTypeMeta(s, resource)
		}
		return value
	}
	switch value := value.(type) {
	case field.Object:
		if s.schema.Type != "object" {
			return nil
		}
		return g.fitMembers(s, value)
	case []any:
		if !s.isList() {
			return nil
		}
		items := []any{}
		for _, item := range value {
			if fitted := g.fit(s.entry, item); fitted != nil {
				items = append(items, fitted)
			}
		}
		return items
	default:
		if value == nil || !s.isScalar() || !g.accepts(s, value) {
			return nil
		}
		return value
	}
}

func (g *generator) fitObject(s *schemaNode, example field.Object) field.Object {
	obj, _ := g.fillPlaceholders(s, example).(field.Object)
	return g.fitMembers(s, obj)
}

func (g *generator) fitMembers(s *schemaNode, from field.Object) field.Object {
	obj := field.Object{}
	for key, value := range from {
		member := s.member(key)
		if member == nil {
			member = s.entry
		}
		if member == nil {
			continue
		}
		if fitted := g.fit(member, value); fitted != nil {
			obj[key] = fitted
		}
	}
	if s.schema.XEmbeddedResource {
		g.addTypeMeta(s, obj)
	}
	for _, member := range s.members {
		if obj[member.key] != nil || !member.isRequired() {
			continue
		}
		obj[member.key] = field.Object{}
		if values := g.values(member); len(values) > 0 {
			obj[member.key] = values[0]
		}
	}
	return obj
}

// fillPlaceholders replaces the placeholders in an example.
func (g *generator) fillPlaceholders(s *schemaNode, example any) any {
	switch example := example.(type) {
	case field.Object:
		obj := field.Object{}
		for key, value := range example {
			obj[strings.ReplaceAll(key, "MARK", g.marker(s, 0))] = g.fillPlaceholders(s, value)
		}
		return obj
	case []any:
		items := make([]any, len(example))
		for i, item := range example {
			items[i] = g.fillPlaceholders(s, item)
		}
		return items
	case string:
		if strings.Contains(example, "REF") {
			return g.reference(strings.ReplaceAll(example, "REF", g.marker(s, 0)+"-ref"))
		}
		return strings.ReplaceAll(example, "MARK", g.marker(s, 0))
	default:
		return example
	}
}

// overlay lays an example over what the sample holds, which the operator may
// depend on. A null in the example removes.
func overlay(s *schemaNode, current, example any) any {
	if items, ok := example.([]any); ok && s.isList() && !s.entry.isScalar() {
		currentItems, _ := current.([]any)
		return slices.Concat(currentItems, items)
	}
	from, isObject := example.(field.Object)
	onto, hasCurrent := current.(field.Object)
	if !isObject || !hasCurrent {
		return example
	}
	obj := maps.Clone(onto)
	for key, value := range from {
		for _, excluded := range s.exclusiveWith(key) {
			delete(obj, excluded)
		}
		if member := s.member(key); member != nil {
			value = overlay(member, onto[key], value)
		}
		// A PVC template's name is how the operator's own mounts refer to it.
		if key != "name" || onto[key] == nil || s.typeName() != "ObjectMeta" {
			obj[key] = value
		}
	}
	return obj
}

// exclusiveWith returns the members of s that cannot be set along with key.
func (s *schemaNode) exclusiveWith(key string) []string {
	union := s.rules().Union
	if !slices.Contains(union, key) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(union), func(other string) bool { return other == key })
}
