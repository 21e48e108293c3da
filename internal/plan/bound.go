package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// maxEdits keeps a default run to minutes. It is a count and not a time, so that every machine tries the same.
const maxEdits = 800

const (
	overLimit       = "left out by the limit on edits; try --focus or --deep"
	partlyOverLimit = "some values were left out by the limit on edits; try --focus or --deep"
)

// bounded leaves out edits until no more than most are left. The first to go are later
// tiers, deep fields, and those of a type that the schema also has nearer the top.
func (g *generator) bounded(fieldPlans []fieldPlan, nodes []*schemaNode, most int) []fieldPlan {
	// A tier counts as much as two levels of depth, and a repeated type as much as two tiers.
	const tierCost, repeatCost = 2, 4
	type candidate struct {
		index, cost int
		edits       []Edit
	}
	repeats := repeatedTypes(nodes)
	var candidates []candidate
	for i, t := range fieldPlans {
		ancestry := t.setup.node.ancestry()
		cost := len(ancestry)
		if slices.ContainsFunc(ancestry[:len(ancestry)-1], func(s *schemaNode) bool { return repeats[s] }) {
			cost += repeatCost
		}
		for tier, edits := range t.tiers {
			candidates = append(candidates, candidate{i, cost + tier*tierCost, edits})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(g.hash(fieldPlans[a.index].setup.node.name), g.hash(fieldPlans[b.index].setup.node.name)))
	})
	kept := slices.Clone(fieldPlans)
	for i := range kept {
		kept[i].dropped, kept[i].tiers = len(kept[i].tiers), nil
	}
	for _, c := range candidates {
		if most -= len(c.edits); most < 0 {
			break
		}
		kept[c.index].dropped--
		kept[c.index].add(c.edits)
	}
	return kept
}

// repeatedTypes are the objects that have the same member names as a shallower or earlier object.
func repeatedTypes(nodes []*schemaNode) map[*schemaNode]bool {
	const distinctive = 3
	nodes = slices.Clone(nodes)
	slices.SortStableFunc(nodes, func(a, b *schemaNode) int { return cmp.Compare(len(a.path), len(b.path)) })
	seen, repeats := map[string]bool{}, map[*schemaNode]bool{}
	for _, s := range nodes {
		if len(s.members) >= distinctive {
			shape := strings.Join(slices.Sorted(maps.Keys(s.schema.Properties)), " ")
			repeats[s], seen[shape] = seen[shape], true
		}
	}
	return repeats
}
