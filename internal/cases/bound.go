package cases

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// mostEdits keeps a plain run to minutes. It is a count and not a time, so that every machine tries the same.
const mostEdits = 800

const (
	noRoom       = "a plain run has no room for it; try --focus or --deep"
	noRoomForAll = "a plain run has room for only some of its values; try --focus or --deep"
)

// bounded leaves out the least telling edits, until no more than most are left: later
// tiers, deep fields, and those of a type that the schema also has nearer the top.
func (g *generator) bounded(trials []trial, sites []*site, most int) []trial {
	// A tier counts as much as two levels of depth, and a repeated type as much as two tiers.
	const tierCost, repeatCost = 2, 4
	type claim struct {
		trial, cost int
		edits       []Edit
	}
	repeats := repeatedTypes(sites)
	var claims []claim
	for i, t := range trials {
		lineage := t.stage.site.lineage()
		cost := len(lineage)
		if slices.ContainsFunc(lineage[:len(lineage)-1], func(s *site) bool { return repeats[s] }) {
			cost += repeatCost
		}
		for tier, edits := range t.tiers {
			claims = append(claims, claim{i, cost + tier*tierCost, edits})
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(g.hash(trials[a.trial].stage.site.name), g.hash(trials[b.trial].stage.site.name)))
	})
	kept := slices.Clone(trials)
	for i := range kept {
		kept[i].dropped, kept[i].tiers = len(kept[i].tiers), nil
	}
	for _, c := range claims {
		if most -= len(c.edits); most < 0 {
			break
		}
		kept[c.trial].dropped--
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
