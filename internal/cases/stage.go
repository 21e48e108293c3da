package cases

import (
	"iter"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
)

// A stage is the sample made ready for edits of one site: its parents are
// there, and what it depends on is switched on.
type stage struct {
	site     *site
	resource field.Object
	// arrival is the outermost parent that comes and goes with the site, or nil.
	// Without it a resource is often the sample, whose recording is free.
	arrival field.Path
}

// with returns the resource in which the site has value, or, for nil, none.
func (st stage) with(value any) field.Object {
	switch {
	case value != nil:
		return field.With(st.resource, st.site.path, value)
	case st.arrival != nil:
		return field.Without(st.resource, st.arrival)
	default:
		return field.Without(st.resource, st.site.path)
	}
}

// held returns the value that the site has before any edit, or nil.
func (st stage) held() any {
	if st.arrival != nil {
		return nil
	}
	return st.site.in(st.resource)
}

// stageFor returns a stage on which one of values is valid and new. Failing
// that, it returns the first on which the site may be at all.
func (g *generator) stageFor(s *site, values []any) stage {
	for _, switchOn := range []bool{true, false} {
		st := g.prepare(s, switchOn)
		fresh := except(values, st.held())
		suits := func(st stage) bool {
			return slices.ContainsFunc(fresh, func(value any) bool { return g.valid(st.with(value)) })
		}
		if suits(st) {
			return st
		}
		fresh = firstFew(fresh)
		for repaired := range g.repairs(st) {
			if suits(repaired) {
				return repaired
			}
		}
	}
	return g.prepare(s, true)
}

func (g *generator) prepare(s *site, switchOn bool) stage {
	st := stage{site: s, resource: g.sample}
	for _, at := range s.lineage() {
		if needy := g.withNeeds(st.resource, at); !reflect.DeepEqual(needy, st.resource) {
			st.resource, st.arrival = needy, nil
		}
		if switchOn {
			for _, sibling := range at.siblings() {
				if value := enablingValue(sibling, at); value != nil && g.differs(st.resource, sibling, value) {
					st.resource, st.arrival = field.With(st.resource, sibling.path, value), nil
				}
			}
		}
		if at == s {
			break
		}
		if at.in(st.resource) == nil {
			st.resource = field.With(st.resource, at.path, g.blank(at))
			if st.arrival == nil {
				st.arrival = at.path
			}
		}
		// Adding an entry, or an embedded type, is an edit of another field.
		if at.isEntry() || at.root != nil {
			st.arrival = nil
		}
	}
	return st
}

// differs reports whether s has another value than the given one, or is only
// there as a required member of a parent that we made.
func (g *generator) differs(resource field.Object, s *site, value any) bool {
	held := s.in(resource)
	if held == nil {
		return s.schema.Default.Object != value
	}
	return held != value || s.in(g.sample) == nil
}

// blank returns the least that a parent can be while its child is added.
func (g *generator) blank(s *site) any {
	switch values := g.values(s); {
	case s.entry == nil:
		return g.withNameAndKey(s, g.minimal(s))
	case len(values) > 0 && s.limits().MinItems != nil && *s.limits().MinItems > 1:
		return values[0]
	case s.isList():
		return []any{}
	default:
		return field.Object{}
	}
}

// withNameAndKey completes a reference: its key or its namespace is useless without its name, and its name without its key.
func (g *generator) withNameAndKey(s *site, least field.Object) field.Object {
	name, key := s.member("name"), s.member("key")
	if name == nil || key == nil && s.member("namespace") == nil || len(s.members) > 3 || s.kubeType != nil {
		return least
	}
	whole := least
	for _, half := range slices.DeleteFunc([]*site{name, key}, func(half *site) bool { return half == nil }) {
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

// enablingValue returns the value by which sibling puts s to use, or nil.
func enablingValue(sibling, s *site) any {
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
func (s *site) isSwitchFor(key string) bool {
	if s.kubeType != nil || s.schema.Type != "boolean" {
		return false
	}
	name := strings.ToLower(s.key)
	stem := strings.TrimPrefix(strings.TrimSuffix(name, "enabled"), "enable")
	// Probes are plural where a probe's port is not, but TLS is no plural.
	if len(stem) > len("tls") {
		stem = strings.TrimSuffix(stem, "s")
	}
	return name == "create" || stem != name && strings.HasPrefix(key, stem)
}

// withNeeds gives s the surroundings that Kubernetes demands of it.
func (g *generator) withNeeds(resource field.Object, s *site) field.Object {
	parent := s.parent
	for _, rival := range parent.rivals(s.key) {
		resource = field.Without(resource, parent.path.Key(rival))
	}
	needs := parent.rules().Needs[s.key]
	for _, key := range slices.Sorted(maps.Keys(needs)) {
		if sibling := parent.member(key); sibling != nil {
			resource = stage{site: sibling, resource: resource}.with(g.fit(sibling, g.personalise(sibling, needs[key])))
		}
	}
	if s.entry != nil && s.entry.typeName() == "VolumeMount" {
		return withMountedVolumes(resource, s)
	}
	return resource
}

// withMountedVolumes adds the volumes that the examples of mounts name to the
// nearest list of volumes.
func withMountedVolumes(resource field.Object, mounts *site) field.Object {
	for _, at := range slices.Backward(mounts.lineage()) {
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

// repairs yields st with one sibling of the site, or of a parent, dropped, added
// or changed; the nearest first.
func (g *generator) repairs(st stage) iter.Seq[stage] {
	return func(yield func(stage) bool) {
		for _, at := range slices.Backward(st.site.lineage()) {
			if !slices.ContainsFunc(at.lineage(), func(s *site) bool { return s.parent.tiesMembers() }) {
				return
			}
			for _, sibling := range at.siblings() {
				// The resource's own metadata is no part of any schema's rules.
				if sibling.name == "metadata" {
					continue
				}
				for _, value := range append([]any{nil}, firstFew(g.values(sibling))...) {
					repaired := st
					repaired.resource = stage{site: sibling, resource: st.resource}.with(value)
					if !yield(repaired) {
						return
					}
				}
			}
		}
	}
}
