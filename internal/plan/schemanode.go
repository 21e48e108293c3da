package plan

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/jsontag"
)

// A schemaNode is a part of the schema, with the path of its value in a resource.
// For the entries of a list or map, that is the path of the first one.
type schemaNode struct {
	name   string
	key    string // for an entry, that of its list or map
	path   field.Path
	schema *structural.Structural

	parent  *schemaNode
	members []*schemaNode // of an object, by key
	entry   *schemaNode   // of a list or map
	keys    *schemaNode   // of a map; it is no descendant, and only holds their constraints

	sampled  []any // what the samples have here, the one under test first
	inferred bool  // its type is that of the samples, since the schema has none

	// These are filled when they are first needed.
	parsedRules []ast.Expr
	known       *constraints

	kubeType reflect.Type // the embedded Kubernetes type, or nil for a field that the CRD's author wrote
	root     *schemaNode  // the author's field that embeds kubeType
	ordinal  int64        // numbers the author's integer fields, so that each gets other values
}

// newTree returns the node of the whole resource. The other samples add to the fields that the schema does not list.
func newTree(schema *structural.Structural, sample field.Object, others ...field.Object) *schemaNode {
	editable := *schema
	editable.Properties = map[string]structural.Structural{}
	for key, member := range schema.Properties {
		if key != "apiVersion" && key != "kind" && key != "status" {
			editable.Properties[key] = member
		}
	}
	editable.Properties["metadata"] = structural.Structural{
		Generic:    structural.Generic{Type: "object"},
		Properties: map[string]structural.Structural{"labels": stringMap(), "annotations": stringMap()},
	}
	top := &schemaNode{schema: &editable, sampled: []any{sample}}
	for _, other := range others {
		top.sampled = append(top.sampled, other)
	}
	top.addChildren(sample)

	var integers int64
	nodes := top.descendants()
	for _, inferred := range []bool{false, true} { // a new key in a sample leaves the values of the schema's fields alone
		for _, s := range nodes {
			if s.root == nil && s.inferred == inferred && (s.schema.Type == "integer" || s.schema.XIntOrString) {
				s.ordinal = integers
				integers++
			}
		}
	}
	return top
}

func stringMap() structural.Structural {
	return structural.Structural{
		Generic:              structural.Generic{Type: "object"},
		AdditionalProperties: &structural.StructuralOrBool{Structural: &structural.Structural{Generic: structural.Generic{Type: "string"}}},
	}
}

func (s *schemaNode) addChildren(sample field.Object) {
	s.inferType()
	if s.isOpaque() && s.schema.XPreserveUnknownFields && stringMapName.MatchString(s.key) && s.samplesFit(reflect.TypeFor[map[string]string]()) {
		schema := stringMap()
		s.schema = &schema
	}
	if s.kubeType == nil && len(s.path) > 0 && s.name != "spec" && s.name != "metadata" {
		name := s.key
		if name == "spec" {
			name = s.parent.key + "Spec"
		}
		if t := recognise(name, s.schema); t != nil && (listsProperties(s.schema) || s.samplesFit(t)) {
			s.embed(t)
		}
	}
	s.inferMembers()
	for _, key := range slices.Sorted(maps.Keys(s.schema.Properties)) {
		schema := s.schema.Properties[key]
		member := &schemaNode{name: strings.TrimPrefix(s.name+"."+key, "."), key: key, path: s.path.Key(key), schema: &schema, parent: s, sampled: s.sampledMembers(key)}
		if t := jsontag.FieldType(s.kubeType, key); t != nil && hasShapeOf(&schema, t) {
			member.kubeType, member.root = t, s.root
		} else if !s.hasExamples() {
			// Authors add fields only at the top of a type, so this one is from another version of Kubernetes.
			member.root = s.root
		}
		s.members = append(s.members, member)
		member.addChildren(sample)
	}
	if s.entry = s.newEntry(sample); s.entry != nil {
		s.entry.addChildren(sample)
	}
}

// listsProperties reports whether a schema, or that of its items, names any member.
func listsProperties(schema *structural.Structural) bool {
	return len(schema.Properties) > 0 || schema.Items != nil && listsProperties(schema.Items)
}

func (s *schemaNode) embed(t reflect.Type) {
	if s.kubeType = t; s.root == nil {
		s.root = s
	}
}

func (s *schemaNode) newEntry(sample field.Object) *schemaNode {
	entry := &schemaNode{key: s.key, parent: s, root: s.root}
	if s.kubeType != nil && (s.kubeType.Kind() == reflect.Slice || s.kubeType.Kind() == reflect.Map) {
		entry.kubeType = s.kubeType.Elem()
	}
	switch {
	case s.schema.Items != nil:
		entry.name, entry.path, entry.schema = s.name+"[]", s.path.Index(0), s.schema.Items
	case valueSchema(s.schema) != nil:
		s.keys = &schemaNode{name: s.name + ".key", key: "key", parent: s, schema: &structural.Structural{Generic: structural.Generic{Type: "string"}}}
		key := "example"
		current, _ := field.Get(sample, s.path)
		if obj, _ := current.(field.Object); len(obj) > 0 {
			key = slices.Min(slices.Collect(maps.Keys(obj)))
		} else if listed := s.keys.enum(); len(listed) > 0 {
			key = fmt.Sprint(listed[0])
		}
		entry.name, entry.path, entry.schema = s.name+".*", s.path.Key(key), valueSchema(s.schema)
	default:
		return nil
	}
	entry.sampled = s.sampledEntries()
	return entry
}

// valueSchema returns the schema of a map's values, or nil for anything else.
func valueSchema(schema *structural.Structural) *structural.Structural {
	if schema.AdditionalProperties == nil {
		return nil
	}
	return schema.AdditionalProperties.Structural
}

// descendants returns all nodes under s, parents first.
func (s *schemaNode) descendants() []*schemaNode {
	var all []*schemaNode
	for _, member := range s.members {
		all = append(append(all, member), member.descendants()...)
	}
	if s.entry != nil {
		all = append(append(all, s.entry), s.entry.descendants()...)
	}
	return all
}

// ancestry returns the nodes from a top-level field down to s.
func (s *schemaNode) ancestry() []*schemaNode {
	if s.parent == nil {
		return nil
	}
	return append(s.parent.ancestry(), s)
}

func (s *schemaNode) member(key string) *schemaNode {
	for _, member := range s.members {
		if member.key == key {
			return member
		}
	}
	return nil
}

func (s *schemaNode) siblings() []*schemaNode {
	return slices.DeleteFunc(slices.Clone(s.parent.members), func(other *schemaNode) bool { return other == s })
}

func (s *schemaNode) isScalar() bool {
	return s.schema.XIntOrString || slices.Contains([]string{"string", "integer", "number", "boolean"}, s.schema.Type)
}

func (s *schemaNode) isList() bool { return s.schema.Items != nil }

func (s *schemaNode) isEntry() bool { return s.parent.entry == s }

// isOpaque reports whether the schema does not say what s holds.
func (s *schemaNode) isOpaque() bool {
	return !s.isScalar() && !s.isList() && valueSchema(s.schema) == nil && len(s.schema.Properties) == 0
}

// inEmbeddedType reports whether s lies inside an embedded type.
func (s *schemaNode) inEmbeddedType() bool { return s.root != nil && s.root != s }

// isField reports whether s is edited as a whole, not only through its parts.
func (s *schemaNode) isField() bool {
	switch {
	case s.isEntry():
		return false
	case s.inEmbeddedType():
		return len(s.members) == 0 && (s.entry == nil || len(s.entry.members) == 0)
	default:
		return s.root == s || len(s.members) == 0
	}
}

func (s *schemaNode) isRequired() bool {
	return slices.Contains(s.parent.limits().Required, s.key) && s.schema.Default.Object == nil
}

func (s *schemaNode) rootName() string {
	if s.root == nil {
		return s.name
	}
	// The values of the author's map may be embedded; the map is the field.
	root := s.root
	for root.isEntry() {
		root = root.parent
	}
	return root.name
}

// description returns the description of s, or else of the list or map it is in.
func (s *schemaNode) description() string {
	if s.schema.Description == "" && s.isEntry() {
		return s.parent.description()
	}
	return s.schema.Description
}

func (s *schemaNode) limits() *structural.ValueValidation {
	if s.schema.ValueValidation == nil {
		return &structural.ValueValidation{}
	}
	return s.schema.ValueValidation
}

// in returns the value of s in resource, or nil.
func (s *schemaNode) in(resource field.Object) any {
	value, _ := field.Get(resource, s.path)
	return value
}

// places returns the path of s in each entry of the lists and maps around it, where the resource has its parent.
func (s *schemaNode) places(resource field.Object) (paths []field.Path) {
	if s.parent == nil {
		return []field.Path{nil}
	}
	for _, path := range s.parent.places(resource) {
		switch parent, _ := field.Get(resource, path); parent := parent.(type) {
		case []any:
			for i := range parent {
				paths = append(paths, path.Index(i))
			}
		case field.Object:
			keys := []string{s.key}
			if s.isEntry() {
				keys = slices.Sorted(maps.Keys(parent))
			}
			for _, key := range keys {
				paths = append(paths, path.Key(key))
			}
		}
	}
	return paths
}
