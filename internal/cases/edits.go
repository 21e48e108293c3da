package cases

import (
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/field"
)

// A move takes a site from one value to another. Nil is absent.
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

// thereAndBack costs no extra create: each side is the other's reference.
func thereAndBack(from, to any) []move { return []move{change(from, to), change(to, from)} }

func growAndShrink(smaller, larger any) []move {
	return []move{{Set, smaller, larger}, {Remove, larger, smaller}}
}

// A trial is what is planned for one field.
type trial struct {
	stage stage
	// values are valid on the stage, and differ from what it holds.
	values []any
	// tiers hold the edits, the most telling first.
	tiers [][]Edit
	// dropped counts the tiers for which the plan has no room.
	dropped int
}

func (g *generator) try(s *site) trial {
	candidates := g.candidates(s)
	t := trial{stage: g.stageFor(s, candidates)}
	var refused []any
	for _, value := range except(candidates, t.stage.held()) {
		if g.valid(t.stage.with(value)) {
			t.values = append(t.values, value)
		} else {
			refused = append(refused, value)
		}
	}
	t.values = firstFew(t.values)

	var moves [][]move
	switch {
	case len(t.values) == 0:
		moves = [][]move{{change(t.stage.held(), nil)}}
	case s.entry != nil && !s.isInner():
		moves = g.collectionMoves(t)
	default:
		moves = wholeMoves(t)
	}
	for _, tier := range moves {
		t.add(g.edits(t.stage, tier))
	}
	// A choice may be valid only beside a sibling that the others do not need.
	if s.isChoice() {
		for _, value := range firstFew(refused) {
			t.add(g.reach(s, value))
		}
	}
	return t
}

func (t *trial) add(tier []Edit) {
	if len(tier) > 0 {
		t.tiers = append(t.tiers, tier)
	}
}

// candidates returns the values to try at s, given what the sample holds there.
func (g *generator) candidates(s *site) []any {
	values, held := g.values(s), s.in(g.sample)
	switch {
	case held != nil && s.hasExamples():
		values = nil
		for _, example := range examplesByType[s.typeName()].Examples {
			values = append(values, g.fit(s, overlay(s, held, g.personalise(s, example))))
		}
	case held != nil && s.entry != nil && !s.isInner():
		if entries := g.entries(s); entries != nil {
			values = append([]any{s.extended(held, entries[firstEntry]), s.extended(held, entries[changedEntry])}, values...)
		}
	}
	// Setting the default is no edit, so it is of use only after another value.
	if preferred := except(values, s.schema.Default.Object); len(preferred) < len(values) {
		values = append(preferred, s.schema.Default.Object)
	}
	return distinct(values)
}

// wholeMoves plans for a scalar, or anything else that is replaced as a whole.
func wholeMoves(t trial) [][]move {
	s, held := t.stage.site, t.stage.held()
	first, others := t.values[0], t.values[1:]
	tiers := [][]move{thereAndBack(held, first)}
	if held != nil {
		tiers = append(tiers, []move{change(held, nil)})
	}
	switch {
	case s.hasExamples() || s.schema.Type == "boolean":
		for i, other := range others {
			if i == 0 {
				tiers = append(tiers, thereAndBack(other, first))
			} else {
				tiers = append(tiers, []move{change(other, first)})
			}
		}
	case s.isChoice() && len(others) > 0:
		// In a ring, each value is both left and reached.
		for i, other := range others {
			tiers = append(tiers, []move{change(other, t.values[i])})
		}
		tiers = append(tiers, []move{change(first, others[len(others)-1])})
	case held == nil && len(others) > 0:
		tiers = append(tiers, []move{change(others[0], first)})
	}
	return tiers
}

func (g *generator) collectionMoves(t trial) [][]move {
	s, held := t.stage.site, t.stage.held()
	first := t.values[0]
	var tiers [][]move
	if held == nil {
		tiers = append(tiers, thereAndBack(nil, first))
		if entries := g.entries(s); entries != nil {
			tiers = append(tiers, growAndShrink(first, s.extended(first, entries[secondEntry])))
		}
	} else if size(first) > size(held) {
		tiers = append(tiers, growAndShrink(held, first), thereAndBack(held, nil))
	} else {
		tiers = append(tiers, thereAndBack(held, first), thereAndBack(held, nil))
	}
	// The author's objects are changed through their own fields.
	isWalked := len(s.entry.members) > 0 && s.root == nil && s.entry.root == nil
	if len(t.values) > 1 && !isWalked {
		tiers = append(tiers, []move{change(t.values[1], first)})
	}
	return tiers
}

func size(collection any) int { return reflect.ValueOf(collection).Len() }

// reach returns an edit to value on a stage that is repaired for it.
func (g *generator) reach(s *site, value any) []Edit {
	st := g.stageFor(s, []any{value})
	for _, from := range append([]any{st.held()}, firstFew(g.values(s))...) {
		if edits := g.edits(st, []move{change(from, value)}); edits != nil {
			return edits
		}
	}
	return nil
}

// edits returns the moves that the API server would accept and not ignore.
func (g *generator) edits(st stage, moves []move) []Edit {
	s := st.site
	_, isNeeded := s.parent.rules().Base[s.key]
	var edits []Edit
	for _, m := range moves {
		if isNeeded && (m.from == nil || m.to == nil) {
			continue
		}
		before, after := st.with(m.from), st.with(m.to)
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
