package plan

import (
	"iter"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
)

// A setup is the sample prepared for edits of one field: the field's parents
// exist, and what it depends on is enabled.
type setup struct {
	node     *schemaNode
	resource field.Object
	// addedParent is the outermost parent that is added and removed with the field, or nil.
	// Removing it often gives back the sample, which has already been run.
	addedParent field.Path
}

// with returns the resource in which the field has value, or, for nil, none.
func (base setup) with(value any) field.Object {
	switch {
	case value != nil:
		return field.With(base.resource, base.node.path, value)
	case base.addedParent != nil:
		return field.Without(base.resource, base.addedParent)
	default:
		return field.Without(base.resource, base.node.path)
	}
}

// current returns the value that the field has before any edit, or nil.
func (base setup) current() any {
	if base.addedParent != nil {
		return nil
	}
	return base.node.in(base.resource)
}

// setupFor returns a setup in which one of values is valid and new. Failing
// that, it returns the first in which the field may be set at all.
func (g *generator) setupFor(s *schemaNode, values []any) setup {
	for _, switchOn := range []bool{true, false} {
		base := g.prepare(s, switchOn)
		fresh := except(values, base.current())
		suits := func(base setup) bool {
			return slices.ContainsFunc(fresh, func(value any) bool { return g.valid(base.with(value)) })
		}
		if suits(base) {
			return base
		}
		fresh = firstFew(fresh)
		for repaired := range g.repairs(base) {
			if suits(repaired) {
				return repaired
			}
		}
	}
	return g.prepare(s, true)
}

func (g *generator) prepare(s *schemaNode, switchOn bool) setup {
	base := setup{node: s, resource: g.sample}
	for _, at := range s.ancestry() {
		if completed := g.withNeeds(base.resource, at); !reflect.DeepEqual(completed, base.resource) {
			base.resource, base.addedParent = completed, nil
		}
		if switchOn {
			for _, sibling := range at.siblings() {
				if value := enablingValue(sibling, at); value != nil && g.differs(base.resource, sibling, value) {
					base.resource, base.addedParent = field.With(base.resource, sibling.path, value), nil
				}
			}
		}
		if at == s {
			break
		}
		if at.in(base.resource) == nil {
			base.resource = field.With(base.resource, at.path, g.blank(at))
			if base.addedParent == nil {
				base.addedParent = at.path
			}
		}
		// Adding an entry, or an embedded type, is an edit of another field.
		if at.isEntry() || at.root != nil {
			base.addedParent = nil
		}
	}
	return base
}

// differs reports whether s has another value than the given one, or is only
// there as a required member of a parent that we made.
func (g *generator) differs(resource field.Object, s *schemaNode, value any) bool {
	current := s.in(resource)
	if current == nil {
		return s.schema.Default.Object != value
	}
	return current != value || s.in(g.sample) == nil
}

// blank returns the smallest value of a parent to which a child is about to be added.
func (g *generator) blank(s *schemaNode) any {
	switch values := g.values(s); {
	case s.entry == nil:
		return g.withNameAndKey(s, g.minimal(s))
	case len(values) > 0 && s.isList() && size(values[0]) > 1:
		return values[0]
	case s.isList():
		return []any{}
	default:
		return field.Object{}
	}
}

// withNameAndKey completes a reference: its key or its namespace is useless without its name, and its name without its key.
func (g *generator) withNameAndKey(s *schemaNode, least field.Object) field.Object {
	name, key := s.member("name"), s.member("key")
	if name == nil || key == nil && s.member("namespace") == nil || len(s.members) > 3 || s.kubeType != nil {
		return least
	}
	whole := least
	for _, half := range slices.DeleteFunc([]*schemaNode{name, key}, func(half *schemaNode) bool { return half == nil }) {
		if values := g.values(half); whole[half.key] == nil && len(values) > 0 {
			whole = field.With(whole, field.Keys(half.key), values[0])
		}
	}
	if !g.accepts(s, whole) {
		return least
	}
	return whole
}

var (
	selectorName = regexp.MustCompile(`(?i)(type|kind|mode|provider|backend|strategy|method|engine|source)$`)
	nodePortName = regexp.MustCompile(`\bnode ports?$`)
	// nodePortType is the type of Service that may have a node port.
	nodePortType any = "NodePort"
)

// enablingValue returns the value that sibling needs for s to take effect, such as enabled: true, or nil.
func enablingValue(sibling, s *schemaNode) any {
	key := strings.ToLower(s.key)
	if sibling.isSwitchFor(key) {
		return true
	}
	if nodePortName.MatchString(words(s.key)) && sibling.kubeType == nil && sibling.schema.Type == "string" &&
		(slices.Contains(sibling.choices(), nodePortType) || slices.Contains(hintFor(sibling).values, nodePortType)) {
		return nodePortType
	}
	if sibling.kubeType != nil || s.isScalar() || !selectorName.MatchString(sibling.key) {
		return nil
	}
	for _, choice := range sibling.choices() {
		text, _ := choice.(string)
		text = strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(text))
		if text != "" && (key == text || strings.HasPrefix(words(s.key), text+" ")) {
			return choice
		}
	}
	return nil
}

// isSwitchFor reports whether s turns on its sibling with the given lower-case
// key, as enabled does for any, and tlsEnabled for tlsSecret.
func (s *schemaNode) isSwitchFor(key string) bool {
	if s.kubeType != nil || s.schema.Type != "boolean" {
		return false
	}
	name := strings.ToLower(s.key)
	stem := strings.TrimPrefix(strings.TrimSuffix(name, "enabled"), "enable")
	// probesEnabled also covers probePort. The s of tls is not a plural.
	if len(stem) > len("tls") {
		stem = strings.TrimSuffix(stem, "s")
	}
	return name == "create" || stem != name && strings.HasPrefix(key, stem)
}

// withNeeds adds the siblings that Kubernetes requires beside s, and removes those that it forbids.
func (g *generator) withNeeds(resource field.Object, s *schemaNode) field.Object {
	parent := s.parent
	for _, excluded := range parent.exclusiveWith(s.key) {
		resource = field.Without(resource, parent.path.Key(excluded))
	}
	needs := parent.rules().Needs[s.key]
	for _, key := range slices.Sorted(maps.Keys(needs)) {
		if sibling := parent.member(key); sibling != nil {
			resource = setup{node: sibling, resource: resource}.with(g.fit(sibling, g.fillPlaceholders(sibling, needs[key])))
		}
	}
	if s.entry != nil && s.entry.typeName() == "VolumeMount" {
		return withMountedVolumes(resource, s)
	}
	return resource
}

// withMountedVolumes adds the volumes that the examples of mounts name to the
// nearest list of volumes.
func withMountedVolumes(resource field.Object, mounts *schemaNode) field.Object {
	for _, at := range slices.Backward(mounts.ancestry()) {
		for _, volumes := range at.siblings() {
			if !volumes.isList() || volumes.entry.typeName() != "Volume" {
				continue
			}
			list := volumes.in(resource)
			for _, name := range []string{"example-data", "example-cache"} {
				list = volumes.extended(list, entry{value: field.Object{"name": name, "emptyDir": field.Object{}}})
			}
			return field.With(resource, volumes.path, list)
		}
	}
	return resource
}

// repairs yields base with one sibling of the field, or of a parent, dropped, added
// or changed; the nearest first. Then it moves each parent to another branch of its anyOf or oneOf.
func (g *generator) repairs(base setup) iter.Seq[setup] {
	return func(yield func(setup) bool) {
		for _, at := range slices.Backward(base.node.ancestry()) {
			if !slices.ContainsFunc(at.ancestry(), func(s *schemaNode) bool { return s.parent.hasCrossFieldRules() }) {
				break
			}
			for _, sibling := range at.siblings() {
				// The resource's own metadata is no part of any schema's rules.
				if sibling.name == "metadata" {
					continue
				}
				for _, value := range slices.Concat([]any{nil}, firstFew(g.values(sibling)), firstFew(g.mentionedValues(sibling))) {
					repaired := base
					repaired.resource = setup{node: sibling, resource: base.resource}.with(value)
					if !yield(repaired) {
						return
					}
				}
			}
		}
		for _, at := range slices.Backward(base.node.ancestry()) {
			parent := at.parent
			current, isObject := parent.in(base.resource).(field.Object)
			for _, branch := range parent.constraints().branches {
				if !isObject || len(parent.members) == 0 || len(branch.Required) == len(parent.limits().Required) {
					continue
				}
				moved := g.inBranch(parent, current, branch)
				if current[at.key] != nil { // it leads to the field
					moved[at.key] = current[at.key]
				}
				repaired := base
				repaired.resource = field.With(base.resource, parent.path, moved)
				if !yield(repaired) {
					return
				}
			}
		}
	}
}
