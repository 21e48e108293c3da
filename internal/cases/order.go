package cases

import (
	"cmp"
	"slices"
)

// broadFirst orders edits so that a run that is cut short has seen the most:
// tier by tier, shallow before deep, taking turns between top-level fields.
func (g *generator) broadFirst(trials []trial) []Edit {
	trials = slices.Clone(trials)
	slices.SortStableFunc(trials, func(a, b trial) int {
		return cmp.Compare(g.hash(a.stage.site.name), g.hash(b.stage.site.name))
	})
	type turn struct {
		tier, depth, round int
		edits              []Edit
	}
	type queue struct {
		tier, depth int
		top         *site
	}
	var turns []turn
	rounds := map[queue]int{}
	for _, t := range trials {
		lineage := t.stage.site.lineage()
		for tier, edits := range t.tiers {
			q := queue{tier, len(lineage), lineage[min(1, len(lineage)-1)]}
			if t.stage.site.isInner() {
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
