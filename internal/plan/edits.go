package plan

import (
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/field"
)

// A move takes a field from one value to another. Nil is absent.
type move struct {
	action   Action
	from, to any
}

func change(from, to any) move {
	switch {
	case from == nil:
		return move{Set, from, to}
	case to == nil:
		return move{Remove, from, to}
	default:
		return move{Change, from, to}
	}
}

// bothWays needs no extra create: each edit starts from the fresh resource that the other is compared with.
func bothWays(from, to any) []move { return []move{change(from, to), change(to, from)} }

func growAndShrink(smaller, larger any) []move {
	return []move{{Set, smaller, larger}, {Remove, larger, smaller}}
}

// A fieldPlan has the edits of one field.
type fieldPlan struct {
	setup setup
	// values are valid in the setup, and differ from what it holds.
	values []any
	// tiers are groups of edits, those likeliest to find a bug first.
	tiers [][]Edit
	// dropped counts the tiers that the limit on edits left out.
	dropped int
}

func (g *generator) planField(s *schemaNode) fieldPlan {
	t := g.planValues(s, g.candidates(s))
	if len(t.values) == 0 && len(g.mentionedValues(s)) > 0 {
		return g.planValues(s, distinct(append(g.mentionedValues(s), g.candidates(s)...)))
	}
	return t
}

func (g *generator) planValues(s *schemaNode, candidates []any) fieldPlan {
	t := fieldPlan{setup: g.setupFor(s, candidates)}
	var refused []any
	for _, value := range except(candidates, t.setup.current()) {
		if g.valid(t.setup.with(value)) {
			t.values = append(t.values, value)
		} else {
			refused = append(refused, value)
		}
	}
	t.values = firstFew(t.values)

	var moves [][]move
	switch {
	case len(t.values) == 0:
		moves = [][]move{{change(t.setup.current(), nil)}}
	case s.entry != nil && !s.inEmbeddedType():
		moves = g.collectionMoves(t)
	default:
		moves = wholeMoves(t)
	}
	for _, tier := range append(g.documentMoves(t), moves...) {
		t.add(g.edits(t.setup, tier))
	}
	// An operator that made its child with no such map may write into a nil one.
	if besideParent := t.setup; s.keys != nil && besideParent.addedParent != nil && len(t.values) > 0 {
		besideParent.addedParent = nil
		t.add(g.edits(besideParent, []move{change(nil, t.values[0])}))
	}
	// A choice may be valid only beside a sibling that the others do not need.
	if s.isChoice() {
		for _, value := range firstFew(refused) {
			t.add(g.editTo(s, value))
		}
	}
	return t
}

func (t *fieldPlan) add(tier []Edit) {
	if len(tier) > 0 {
		t.tiers = append(t.tiers, tier)
	}
}

// candidates returns the values to try at s, given what the sample holds there.
func (g *generator) candidates(s *schemaNode) []any {
	values, current := g.values(s), s.in(g.sample)
	switch {
	case current != nil && s.hasExamples():
		values = nil
		for _, example := range examplesByType[s.typeName()].Examples {
			values = append(values, g.fit(s, overlay(s, current, g.fillPlaceholders(s, example))))
		}
	case current != nil && s.entry != nil && !s.inEmbeddedType():
		if entries := g.entries(s); entries != nil {
			values = append([]any{s.extended(current, entries[firstEntry]), s.extended(current, entries[changedEntry])}, values...)
		}
	}
	// Setting the default is no edit, so it is of use only after another value.
	if preferred := except(values, s.schema.Default.Object); len(preferred) < len(values) {
		values = append(preferred, s.schema.Default.Object)
	}
	return distinct(values)
}

// wholeMoves plans for a scalar, or anything else that is replaced as a whole.
func wholeMoves(t fieldPlan) [][]move {
	s, current := t.setup.node, t.setup.current()
	first, others := t.values[0], t.values[1:]
	tiers := [][]move{bothWays(current, first)}
	if current != nil {
		tiers = append(tiers, []move{change(current, nil)})
	}
	switch {
	case s.hasExamples() || s.schema.Type == "boolean":
		for i, other := range others {
			if i == 0 {
				tiers = append(tiers, bothWays(other, first))
			} else {
				tiers = append(tiers, []move{change(other, first)})
			}
		}
	case s.isChoice() && len(others) > 0:
		// Edit in a cycle, so that each value is both an old and a new one.
		for i, other := range others {
			tiers = append(tiers, []move{change(other, t.values[i])})
		}
		tiers = append(tiers, []move{change(first, others[len(others)-1])})
	case current == nil && len(others) > 0:
		tiers = append(tiers, []move{change(others[0], first)})
	}
	return tiers
}

func (g *generator) collectionMoves(t fieldPlan) [][]move {
	s, current := t.setup.node, t.setup.current()
	first := t.values[0]
	var tiers [][]move
	if current == nil {
		tiers = append(tiers, bothWays(nil, first))
		if entries := g.entries(s); entries != nil {
			tiers = append(tiers, growAndShrink(first, s.extended(first, entries[secondEntry])))
		}
	} else if size(first) > size(current) {
		tiers = append(tiers, growAndShrink(current, first), bothWays(current, nil))
	} else {
		tiers = append(tiers, bothWays(current, first), bothWays(current, nil))
	}
	if changed := g.withFirstItemChanged(s, current); changed != nil {
		tiers = append(tiers, []move{change(current, changed)})
	}
	// The author's objects are changed through their own fields.
	isWalked := len(s.entry.members) > 0 && s.root == nil && s.entry.root == nil
	if len(t.values) > 1 && !isWalked {
		tiers = append(tiers, []move{change(t.values[1], first)})
	}
	// A loop that deletes from the list that it walks goes wrong only with two to delete.
	if entries := g.entries(s); isWalked && s.isList() && current != nil && entries != nil {
		tiers = append(tiers, []move{{Remove, s.extended(s.extended(current, entries[firstEntry]), entries[secondEntry]), current}})
	}
	return tiers
}

// withFirstItemChanged edits an item of a Kubernetes type that the sample has, as a user would: it keeps its
// name, and takes an example's values for the fields that it sets. It returns nil if there is no such item.
func (g *generator) withFirstItemChanged(s *schemaNode, current any) any {
	items, _ := current.([]any)
	if len(items) == 0 || !s.entry.hasExamples() || g.entries(s) == nil {
		return nil
	}
	item, _ := items[0].(field.Object)
	for path, value := range field.Leaves(g.entries(s)[firstEntry].value) {
		if _, isSet := field.Get(item, path); isSet && path.LastKey() != "name" {
			item = field.With(item, path, value)
		}
	}
	return slices.Concat([]any{item}, items[1:])
}

func size(collection any) int { return reflect.ValueOf(collection).Len() }

// editTo returns an edit to value in a setup that is adjusted to make it valid.
func (g *generator) editTo(s *schemaNode, value any) []Edit {
	base := g.setupFor(s, []any{value})
	for _, from := range append([]any{base.current()}, firstFew(g.values(s))...) {
		if edits := g.edits(base, []move{change(from, value)}); edits != nil {
			return edits
		}
	}
	return nil
}

// edits returns the moves that the API server would accept and not ignore.
func (g *generator) edits(base setup, moves []move) []Edit {
	s := base.node
	_, isNeeded := s.parent.rules().Base[s.key]
	var edits []Edit
	for _, m := range moves {
		if isNeeded && (m.from == nil || m.to == nil) {
			continue
		}
		before, after := base.with(m.from), base.with(m.to)
		if !g.valid(before) || !g.valid(after) || !g.validator.allowsUpdate(before, after) ||
			reflect.DeepEqual(g.validator.stored(before), g.validator.stored(after)) {
			continue
		}
		edits = append(edits, Edit{
			Field: s.name, Root: s.rootName(), Action: m.action,
			Before: before, After: after, Reference: g.hasReference(after), HasDefault: describedDefault(s.description()) != "",
		})
	}
	return edits
}

// hasReference reports whether resource holds a name that we made up.
func (g *generator) hasReference(resource field.Object) bool {
	return slices.ContainsFunc(field.Changes(g.sample, resource), func(path field.Path) bool {
		value, _ := field.Get(resource, path)
		name, _ := value.(string)
		return g.references[name]
	})
}
