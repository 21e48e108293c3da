package plan

import (
	"maps"
	"reflect"
	"slices"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// A constraint limits a value, as a branch of allOf or anyOf does. Those that are derived here only guide the choice of
// values. They may allow too much, since the API server's validation has the last word, but never too little.
type constraint = structural.NestedValueValidation

// maxBranches bounds the product of nested alternatives.
const maxBranches = 24

// constraints are what the schema says of one node, wherever it says it.
type constraints struct {
	// implied must all hold, besides the node's own limits. They come from CEL rules, and from the allOf, anyOf and oneOf around it.
	implied []constraint
	// branches are the ways to satisfy both. There is at least one, and none has an allOf, anyOf or oneOf.
	branches []constraint
	// mentioned are the tests of the node in CEL rules, including those that apply only under some condition.
	mentioned []constraint
}

func (s *schemaNode) constraints() *constraints {
	if s.known != nil {
		return s.known
	}
	c := &constraints{}
	for at := s; at != nil; at = at.parent {
		if narrowed := narrow(constraint{ValueValidation: *at.limits()}, at, s); at != s && !isEmpty(narrowed) {
			c.implied = append(c.implied, narrowed)
		}
		for _, rule := range at.celRules() {
			reader := ruleReader{target: s, variables: map[string]*schemaNode{"self": at}, mentioned: &c.mentioned}
			if read := reader.read(rule); !isEmpty(read) {
				c.implied = append(c.implied, read)
			}
		}
	}
	c.branches = branchesOf(allOf(append([]constraint{{ValueValidation: *s.limits()}}, c.implied...)...))
	s.known = c
	return c
}

// mentionedBranches combines each test of s in a CEL rule with its own limits.
func (s *schemaNode) mentionedBranches() (branches []constraint) {
	for _, test := range s.constraints().mentioned {
		branches = append(branches, branchesOf(allOf(constraint{ValueValidation: *s.limits()}, test))...)
	}
	return branches
}

func isEmpty(c constraint) bool { return reflect.ValueOf(c).IsZero() }

func allOf(parts ...constraint) (c constraint) {
	if parts = slices.DeleteFunc(parts, isEmpty); len(parts) > 0 {
		c.AllOf = parts
	}
	return c
}

func anyOf(parts ...constraint) (c constraint) {
	if len(parts) > 0 && !slices.ContainsFunc(parts, isEmpty) {
		c.AnyOf = parts
	}
	return c
}

// narrow returns what a constraint on the node from says of its descendant to.
func narrow(c constraint, from, to *schemaNode) constraint {
	if from == to {
		return c
	}
	each := func(parts []constraint) (narrowed []constraint) {
		for _, part := range parts {
			narrowed = append(narrowed, narrow(part, from, to))
		}
		return narrowed
	}
	next := to
	for next.parent != from {
		next = next.parent
	}
	var inner constraint
	switch {
	case next == from.keys:
	case !next.isEntry():
		inner = c.Properties[next.key]
	case c.Items != nil:
		inner = *c.Items
	case c.AdditionalProperties != nil:
		inner = *c.AdditionalProperties
	}
	if !isEmpty(inner) {
		inner = narrow(inner, next, to)
	}
	return allOf(append(each(c.AllOf), inner, anyOf(each(c.AnyOf)...), anyOf(each(c.OneOf)...))...)
}

func branchesOf(c constraint) []constraint {
	choices := [][]constraint{c.AnyOf, c.OneOf}
	for _, part := range c.AllOf {
		choices = append(choices, []constraint{part})
	}
	c.AllOf, c.AnyOf, c.OneOf = nil, nil, nil
	branches := []constraint{c}
	for _, choice := range choices {
		var product []constraint
		for _, alternative := range choice {
			for _, b := range branchesOf(alternative) {
				for _, a := range branches {
					product = append(product, merged(a, b)...)
				}
			}
		}
		if len(product) > 0 {
			branches = product[:min(len(product), maxBranches)]
		}
	}
	return branches
}

// merged returns one branch with the limits of both. Of two patterns it tries each, and one after the other.
func merged(a, b constraint) []constraint {
	if b.Minimum != nil && (a.Minimum == nil || *b.Minimum >= *a.Minimum) {
		a.Minimum, a.ExclusiveMinimum = b.Minimum, b.ExclusiveMinimum
	}
	if b.Maximum != nil && (a.Maximum == nil || *b.Maximum <= *a.Maximum) {
		a.Maximum, a.ExclusiveMaximum = b.Maximum, b.ExclusiveMaximum
	}
	if a.MultipleOf == nil {
		a.MultipleOf = b.MultipleOf
	} else if b.MultipleOf != nil && *a.MultipleOf != *b.MultipleOf {
		a.MultipleOf = new(*a.MultipleOf * *b.MultipleOf)
	}
	if b.MaxLength != nil && (a.MaxLength == nil || *b.MaxLength < *a.MaxLength) {
		a.MaxLength = b.MaxLength
	}
	a.MinLength, a.MinItems, a.MinProperties = larger(a.MinLength, b.MinLength), larger(a.MinItems, b.MinItems), larger(a.MinProperties, b.MinProperties)
	if b.Format != "" {
		a.Format = b.Format
	}
	if len(a.Enum) == 0 {
		a.Enum = b.Enum
	}
	a.Required = slices.Concat(a.Required, b.Required)
	a.Properties = maps.Collect(maps.All(a.Properties))
	maps.Copy(a.Properties, b.Properties)

	patterns := []string{a.Pattern + b.Pattern}
	if a.Pattern != "" && b.Pattern != "" {
		patterns = []string{a.Pattern, b.Pattern, "(?:" + a.Pattern + ")(?:" + b.Pattern + ")", "(?:" + b.Pattern + ")(?:" + a.Pattern + ")"}
	}
	var branches []constraint
	for _, a.Pattern = range patterns {
		branches = append(branches, a)
	}
	return branches
}

func larger(a, b *int64) *int64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}

// enum returns all values that s may have, or nil if they are not listed.
func (s *schemaNode) enum() []any {
	var members []any
	for _, branch := range s.constraints().branches {
		if len(branch.Enum) == 0 {
			return nil
		}
		members = append(members, enumOf(branch)...)
	}
	return distinct(members)
}

func enumOf(c constraint) []any {
	var members []any
	for _, member := range c.Enum {
		if member.Object != nil {
			members = append(members, member.Object)
		}
	}
	return members
}
