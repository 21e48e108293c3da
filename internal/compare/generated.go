package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario"
)

// IsGenerated reports whether the child has another name in each run.
func (k Key) IsGenerated() bool { return strings.Contains(k.Name, "*") }

// InAnyRun is how a step names the child, and its siblings if its name is generated.
func (k Key) InAnyRun(ref scenario.Ref) scenario.Ref {
	if prefix, _, isGenerated := strings.Cut(k.Name, "*"); isGenerated {
		ref.Name = prefix + scenario.AnyEnding
	}
	return ref
}

// pattern is the key without the number that tells siblings apart.
func (k Key) pattern() Key {
	k.Name, _, _ = strings.Cut(k.Name, "#")
	return k
}

// siblings has the children with generated names, by their pattern.
func (s State) siblings() map[Key][]Key {
	siblings := map[Key][]Key{}
	for key := range s {
		if key.IsGenerated() {
			siblings[key.pattern()] = append(siblings[key.pattern()], key)
		}
	}
	for _, keys := range siblings {
		slices.SortFunc(keys, compareKeys)
	}
	return siblings
}

// matchedTo gives each of a set of siblings the key of the one in another state that is most like it, by owner
// and content. The order in which they were made says nothing. Those that have no match keep the keys that are left.
func (s State) matchedTo(other State) State {
	const mostSiblings = 32 // more are a pool of equals
	matched, theirs := s, other.siblings()
	for pattern, own := range s.siblings() {
		wanted := theirs[pattern]
		if most := max(len(own), len(wanted)); most == 1 || most > mostSiblings || len(wanted) == 0 {
			continue
		}
		matched = maps.Clone(matched)
		maps.DeleteFunc(matched, func(key Key, _ *Child) bool { return key.pattern() == pattern })
		isPlaced := map[Key]bool{}
		for _, p := range closestFirst(s, own, other, wanted) {
			if !isPlaced[p.own] && matched[p.wanted] == nil {
				matched[p.wanted], isPlaced[p.own] = s[p.own], true
			}
		}
		spare := slices.DeleteFunc(slices.Clone(own), func(key Key) bool { return matched[key] != nil })
		for i, key := range slices.DeleteFunc(own, func(key Key) bool { return isPlaced[key] }) {
			matched[spare[i]] = s[key]
		}
	}
	return matched
}

type pair struct {
	own, wanted Key
	distance    int
}

func closestFirst(s State, own []Key, other State, wanted []Key) (pairs []pair) {
	for _, b := range wanted {
		for _, a := range own {
			pairs = append(pairs, pair{a, b, unshared(s[a].Leaves(), other[b].Leaves()) + unshared(other[b].Leaves(), s[a].Leaves())})
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.distance, b.distance) })
	return pairs
}

func unshared(a, b Leaves) (n int) {
	for path, leaf := range a {
		if b[path].Value != leaf.Value {
			n++
		}
	}
	return n
}
