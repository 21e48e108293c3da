package compare

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Noise is what differs between creates of the same resource: passwords,
// allocated ports, random names. It masks values, never whole objects.
// The zero value masks nothing.
type Noise struct {
	values map[childPath]bool
	// unstable are the lists and maps whose keys differ between creates.
	unstable map[childPath]bool
	// prefixes are the fixed prefixes of random names.
	prefixes []Key
	// fixed are the names that creates agree on, even if they share a prefix with a random one.
	fixed map[Key]bool
	// written are the times, UIDs and addresses that are the user's own values.
	written []string
}

type childPath struct {
	key  Key
	path string
}

// With returns the noise with everything added in which the states differ.
func (n Noise) With(states ...State) Noise {
	learned := Noise{values: map[childPath]bool{}, unstable: map[childPath]bool{}, prefixes: slices.Clone(n.prefixes), fixed: map[Key]bool{}, written: n.written}
	maps.Copy(learned.fixed, n.fixed)
	maps.Copy(learned.values, n.values)
	maps.Copy(learned.unstable, n.unstable)
	for i := 1; i < len(states); i++ {
		for key := range states[0] {
			if states[i][key] != nil {
				learned.fixed[key] = true
			}
		}
		learned.learnPrefixes(learned.Rekey(states[0]), learned.Rekey(states[i]))
	}
	for i := 1; i < len(states); i++ {
		first := learned.Rekey(states[0])
		other := learned.Rekey(states[i]).matchedTo(first)
		for key, child := range first {
			if counterpart := other[key]; counterpart != nil {
				learned.learnLeaves(key, child.Leaves(), counterpart.Leaves())
				learned.learnLeaves(key, counterpart.Leaves(), child.Leaves())
			}
		}
	}
	return learned
}

// And returns the noise with all that another has learned.
func (n Noise) And(other Noise) Noise {
	both := n.With()
	maps.Copy(both.fixed, other.fixed)
	maps.Copy(both.values, other.values)
	maps.Copy(both.unstable, other.unstable)
	both.prefixes = append(both.prefixes, other.prefixes...)
	return both
}

func (n *Noise) learnLeaves(key Key, a, b Leaves) {
	for path, leaf := range a {
		if counterpart, found := b[path]; !found {
			n.unstable[childPath{key, leaf.collection}] = true
		} else if counterpart.Value != leaf.Value {
			n.values[childPath{key, path}] = true
		}
	}
}

func (n *Noise) learnPrefixes(a, b State) {
	for _, key := range a.Keys() {
		prefix := prefixOf(key)
		if b[key] != nil || slices.Contains(n.prefixes, prefix) {
			continue
		}
		if slices.ContainsFunc(b.Keys(), func(other Key) bool { return a[other] == nil && prefixOf(other) == prefix }) {
			n.prefixes = append(n.prefixes, prefix)
		}
	}
}

func prefixOf(key Key) Key {
	key.Name = key.Name[:strings.LastIndexAny(key.Name, "-._/")+1] + "*"
	return key
}

// NamedAtRandom reports whether the operator gives this child another name each time.
func (n Noise) NamedAtRandom(key Key) bool {
	return slices.Contains(n.prefixes, prefixOf(key)) && !n.fixed[key] && randomEnd.MatchString(key.Name)
}

// Rekey puts children with random names under their prefix.
func (n Noise) Rekey(state State) State {
	if len(n.prefixes) == 0 {
		return state
	}
	rekeyed, seen := State{}, map[string]int{}
	for _, key := range state.Keys() {
		child := state[key]
		if n.NamedAtRandom(key) {
			key.Name = distinct(prefixOf(key).Name, seen)
		}
		rekeyed[key] = child
	}
	return rekeyed
}

var (
	randomEnd = regexp.MustCompile(`[A-Za-z0-9]{4,}$`)
	// A copy or a digest of the object, by which an operator tells whether to update it.
	copyKey = regexp.MustCompile(`(?i)last-?applied|hash|checksum|digest|revision|generation|resource-?version`)
)

// Masks reports whether a leaf is noise, or bookkeeping in the object's own metadata.
func (n Noise) Masks(key Key, path string, leaf Leaf) bool {
	name, inMetadata := strings.CutPrefix(path, "metadata.")
	return n.values[childPath{key, path}] || inMetadata && copyKey.MatchString(name) && leaf.Area != "metadata.ownerReferences"
}

// Differ reports whether two states differ in more than noise.
func (n Noise) Differ(a, b State) bool {
	return n.differIn(a, b, func(Key, *Child, *Child) bool { return true })
}

// differIn reports whether only one state has a child, or a child differs by more than noise in a way that counts.
func (n Noise) differIn(a, b State, counts func(key Key, child, twin *Child) bool) bool {
	a = n.Rekey(a)
	b = n.Rekey(b).matchedTo(a)
	if len(a) != len(b) {
		return true
	}
	for key, child := range a {
		twin := b[key]
		if twin == nil {
			return true
		}
		if bytes.Equal(child.Object(), twin.Object()) {
			continue
		}
		if (n.lacks(key, child.Leaves(), twin.Leaves()) || n.lacks(key, twin.Leaves(), child.Leaves())) && counts(key, child, twin) {
			return true
		}
	}
	return false
}

func (n Noise) lacks(key Key, a, b Leaves) bool {
	for path, leaf := range a {
		if n.valueOf(b[path]) != n.valueOf(leaf) && !n.Masks(key, path, leaf) && !n.unstable[childPath{key, leaf.collection}] {
			return true
		}
	}
	return false
}
