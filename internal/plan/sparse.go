package plan

import (
	"slices"

	"github.com/seatrial/seatrial/internal/field"
)

// sparse returns the resources that leave out, or leave empty, each object in focus.
func (g *generator) sparse(top *schemaNode, in focus) []Sparse {
	var all []Sparse
	seen := map[string]bool{fingerprint(g.sample): true}
	add := func(s *schemaNode, empty bool, resource field.Object) {
		if key := fingerprint(resource); !seen[key] && g.valid(resource) {
			seen[key] = true
			all = append(all, Sparse{Field: s.name, Empty: empty, OnlyLacks: (!empty || s.root == nil) && isPartOf(resource, g.sample), Resource: resource})
		}
	}
	for _, s := range top.descendants() {
		if !s.isSparse() || !in.covers(s.name) {
			continue
		}
		least := g.least(s)
		plain := g.prepare(s, false)
		add(s, true, g.emptyOn(plain, least))
		add(s, false, field.Without(g.sample, s.path))
		if len(s.path) > 2 {
			alone := field.With(g.leastObject(s.parent), field.Keys(s.key), least)
			add(s, true, field.With(plain.resource, s.parent.path, alone))
		}
		// A missing value can only cause a panic if its feature is enabled.
		switchedOn := g.prepare(s, true).with(least)
		for _, member := range s.members {
			if member.isSwitchFor("") {
				switchedOn = field.With(switchedOn, member.path, true)
			}
		}
		add(s, true, switchedOn)
	}
	return all
}

func isPartOf(resource, whole field.Object) bool {
	return !slices.ContainsFunc(field.Changes(whole, resource), func(path field.Path) bool {
		_, found := field.Get(resource, path)
		return found
	})
}

// isSparse reports whether s is an object of the author's, a collection of
// objects, or an embedded type.
func (s *schemaNode) isSparse() bool {
	if s.inEmbeddedType() || s.isEntry() || s.name == "metadata" {
		return false
	}
	return s.root == s || len(s.members) > 0 || s.entry != nil && len(s.entry.members) > 0
}

// least returns the smallest value that the schema allows at s. A list or map gets one entry.
func (g *generator) least(s *schemaNode) any {
	switch {
	case s.entry != nil:
		return s.extended(nil, entry{s.entry.path[len(s.path)].Key, g.leastObject(s.entry)})
	case s.root == s:
		return g.fitObject(s, nil)
	default:
		return g.leastObject(s)
	}
}

// leastObject keeps the sample's values for required members: a made-up name
// would stop the operator before it reached what is missing.
func (g *generator) leastObject(s *schemaNode) field.Object {
	obj := g.minimal(s)
	for _, member := range s.members {
		switch current := member.in(g.sample); {
		case obj[member.key] == nil || current == nil:
		case member.root == nil && len(member.members) > 0:
			obj[member.key] = g.leastObject(member)
		default:
			obj[member.key] = current
		}
	}
	return obj
}

// emptyOn returns the resource with least in it, repaired if need be.
func (g *generator) emptyOn(base setup, least any) field.Object {
	if resource := base.with(least); g.valid(resource) {
		return resource
	}
	return g.setupFor(base.node, []any{least}).with(least)
}
