package cases

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// mostEdits keeps a plain run to minutes. It is a count and not a time, so that every machine tries the same.
const mostEdits = 700

const noRoom = "a plain run has no room for it; try --focus or --deep"

// bounded leaves out the least telling edits, until no more than most are left: later
// tiers, deep fields, and those of a type that the schema also has nearer the top.
func (g *generator) bounded(trials []trial, sites []*site, most int) []trial {
	// A repeated field's first edits are worth as much as another's second.
	const repeatCost = 1
	type claim struct {
		trial, rank, depth int
		repeated           int
		edits              []Edit
	}
	repeats := repeatedTypes(sites)
	var claims []claim
	for i, t := range trials {
		lineage, repeated := t.stage.site.lineage(), 0
		if slices.ContainsFunc(lineage[:len(lineage)-1], func(s *site) bool { return repeats[s] }) {
			repeated = repeatCost
		}
		for tier, edits := range t.tiers {
			claims = append(claims, claim{i, tier + repeated, len(lineage), repeated, edits})
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.depth, b.depth), cmp.Compare(a.repeated, b.repeated),
			cmp.Compare(g.hash(trials[a.trial].stage.site.name), g.hash(trials[b.trial].stage.site.name)))
	})
	kept := slices.Clone(trials)
	for i := range kept {
		kept[i].crowdedOut, kept[i].tiers = len(kept[i].tiers) > 0, nil
	}
	for _, c := range claims {
		if most -= len(c.edits); most < 0 {
			break
		}
		kept[c.trial].crowdedOut = false
		kept[c.trial].add(c.edits)
	}
	return kept
}

// repeatedTypes are the objects whose members have the names of a shallower or earlier one's.
func repeatedTypes(sites []*site) map[*site]bool {
	const distinctive = 3
	sites = slices.Clone(sites)
	slices.SortStableFunc(sites, func(a, b *site) int { return cmp.Compare(len(a.path), len(b.path)) })
	seen, repeats := map[string]bool{}, map[*site]bool{}
	for _, s := range sites {
		if len(s.members) >= distinctive {
			shape := strings.Join(slices.Sorted(maps.Keys(s.schema.Properties)), " ")
			repeats[s], seen[shape] = seen[shape], true
		}
	}
	return repeats
}
