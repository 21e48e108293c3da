package secret

import (
	"slices"
	"sort"
	"strings"
)

// An index finds any of its values in one pass over a text. Values are added all through a run, as the operator
// generates passwords and keys, so it cannot be an Aho-Corasick automaton, which is built once. The zero index is empty.
type index struct {
	// byStart has the values, sorted, under their first bytes.
	byStart map[[shortest]byte][]string
	all     map[string]bool
}

// A match is where a value, or an encoding of it, occurs in a text.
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
	alike := x.byStart[startOf(value)]
	at, _ := slices.BinarySearch(alike, value)
	x.byStart[startOf(value)] = slices.Insert(alike, at, value)
	return true
}

func (x *index) has(value string) bool { return x.all[value] }

// shortestTruncated is how many bytes of a long value must be left for it to be found in a message that truncates it.
const shortestTruncated = 32

func (x *index) find(text string) (found []match) {
	for at := 0; at+shortest <= len(text) && len(x.byStart) > 0; at++ {
		// The candidates agree with the text in n bytes. Thousands of values may begin alike, as PEM blocks do.
		candidates := x.byStart[startOf(text[at:])]
		for n := shortest; len(candidates) > 0; n++ {
			if len(candidates[0]) == n {
				found, candidates = append(found, match{at, at + n, candidates[0]}), candidates[1:]
			}
			from, to := continuing(candidates, n, text[at+n:])
			if to-from < len(candidates) && n >= shortestTruncated && followsTruncation(text[at+n:]) {
				for _, value := range slices.Concat(candidates[:from], candidates[to:]) {
					found = append(found, match{at, at + n, value})
				}
			}
			candidates = candidates[from:to]
		}
	}
	return found
}

// continuing returns the range of the sorted values whose byte n is the first of rest.
func continuing(values []string, n int, rest string) (from, to int) {
	if rest == "" {
		return 0, 0
	}
	from = sort.Search(len(values), func(i int) bool { return values[i][n] >= rest[0] })
	return from, sort.Search(len(values), func(i int) bool { return values[i][n] > rest[0] })
}

func followsTruncation(rest string) bool {
	return rest == "" || slices.ContainsFunc([]string{`"`, "\n", "...", "…"}, func(end string) bool { return strings.HasPrefix(rest, end) })
}
