package plan

import (
	"math/rand/v2"
	"regexp/syntax"
	"strings"
)

// matchesOf returns strings built from a regular expression, of many lengths.
// Anchors and word boundaries are ignored, so some may not match.
func matchesOf(pattern string, random *rand.Rand) []string {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if pattern == "" || err != nil {
		return nil
	}
	var matches []string
	for _, repeats := range []int{2, 3, 1, 5, 8, 0, 16, 32, 64} {
		for range 6 {
			w := matchWriter{random: random}
			w.write(re, repeats)
			matches = append(matches, w.text.String())
		}
	}
	return matches
}

type matchWriter struct {
	text   strings.Builder
	random *rand.Rand
}

func (w *matchWriter) write(re *syntax.Regexp, repeats int) {
	switch re.Op {
	case syntax.OpLiteral:
		w.text.WriteString(string(re.Rune))
	case syntax.OpCharClass:
		w.writeOneOf(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		w.writeOneOf([]rune{'a', 'z'})
	case syntax.OpAlternate:
		w.write(re.Sub[w.random.IntN(len(re.Sub))], repeats)
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			w.write(sub, repeats)
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		count := w.count(re, repeats)
		// Nested repetition would otherwise grow exponentially.
		if count > 1 {
			repeats = min(repeats, 2)
		}
		for range count {
			w.write(re.Sub[0], repeats)
		}
	}
}

func (w *matchWriter) count(re *syntax.Regexp, repeats int) int {
	switch {
	case re.Op == syntax.OpQuest:
		return w.random.IntN(2)
	case re.Op == syntax.OpPlus:
		return max(repeats, 1)
	case re.Op == syntax.OpRepeat && re.Max >= 0:
		return min(max(repeats, re.Min), re.Max)
	default:
		return max(repeats, re.Min)
	}
}

// writeOneOf picks from pairs of bounds, preferring what suits a DNS label.
func (w *matchWriter) writeOneOf(ranges []rune) {
	for _, preferred := range [][2]rune{{'a', 'z'}, {'1', '9'}, {'A', 'Z'}, {'!', '~'}} {
		var allowed []rune
		for i := 0; i < len(ranges); i += 2 {
			for r := max(ranges[i], preferred[0]); r <= min(ranges[i+1], preferred[1]); r++ {
				allowed = append(allowed, r)
			}
		}
		if len(allowed) > 0 {
			w.text.WriteRune(allowed[w.random.IntN(len(allowed))])
			return
		}
	}
	if len(ranges) > 0 {
		w.text.WriteRune(ranges[0])
	}
}
