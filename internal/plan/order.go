package plan

import (
	"cmp"
	"slices"
)

// breadthFirst orders edits so that a run that is cut short has seen the most:
// tier by tier, shallow before deep, taking turns between top-level fields.
func (g *generator) breadthFirst(fieldPlans []fieldPlan) []Edit {
	fieldPlans = slices.Clone(fieldPlans)
	slices.SortStableFunc(fieldPlans, func(a, b fieldPlan) int {
		return cmp.Compare(g.hash(a.setup.node.name), g.hash(b.setup.node.name))
	})
	type turn struct {
		tier, depth, round int
		edits              []Edit
	}
	type queue struct {
		tier, depth int
		top         *schemaNode
	}
	var turns []turn
	rounds := map[queue]int{}
	for _, t := range fieldPlans {
		ancestry := t.setup.node.ancestry()
		for tier, edits := range t.tiers {
			q := queue{tier, len(ancestry), ancestry[min(1, len(ancestry)-1)]}
			if t.setup.node.inEmbeddedType() {
				q.depth += innerDepth
			}
			turns = append(turns, turn{tier, q.depth, rounds[q], edits})
			rounds[q]++
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.depth, b.depth), cmp.Compare(a.round, b.round))
	})
	var edits []Edit
	for _, t := range turns {
		edits = append(edits, t.edits...)
	}
	return edits
}

// innerDepth puts the leaves of embedded types after all the author's fields.
const innerDepth = 1000
