package secret

import (
	"slices"
	"strings"
)

// An index finds any of its values in one pass over a text. An operator makes new passwords and keys
// in every case, so it grows all through a run, which rules out an automaton. The zero index is empty.
type index struct {
	byStart map[[shortest]byte][]string
	all     map[string]bool
}

// A match is where a value, or an encoding of it, stands in a text.
type match struct {
	start, end int
	value      string
}

func startOf(text string) (start [shortest]byte) {
	copy(start[:], text)
	return start
}

// add reports whether the value is new, and long enough to look for.
func (x *index) add(value string) bool {
	if x.all[value] {
		return false
	}
	if x.all == nil {
		x.byStart, x.all = map[[shortest]byte][]string{}, map[string]bool{}
	}
	if x.all[value] = true; len(value) < shortest {
		return false
	}
	x.byStart[startOf(value)] = append(x.byStart[startOf(value)], value)
	return true
}

func (x *index) has(value string) bool { return x.all[value] }

// shortestCut is how much of a long value counts as it, where a message has cut off the rest.
const shortestCut = 32

func (x *index) find(text string) (found []match) {
	for at := 0; at+shortest <= len(text) && len(x.byStart) > 0; at++ {
		for _, value := range x.byStart[startOf(text[at:])] {
			n := shortest
			for n < len(value) && at+n < len(text) && value[n] == text[at+n] {
				n++
			}
			if n == len(value) || n >= shortestCut && endsACut(text[at+n:]) {
				found = append(found, match{at, at + n, value})
			}
		}
	}
	return found
}

func endsACut(rest string) bool {
	return rest == "" || slices.ContainsFunc([]string{`"`, "\n", "...", "…"}, func(end string) bool { return strings.HasPrefix(rest, end) })
}
