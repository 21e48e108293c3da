package plan

import (
	"encoding/base64"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxChoices caps the members of an enum that are tried.
	maxChoices = 8
	// spareMarkers is enough for each role in a list, and some to be refused.
	spareMarkers = 4
)

var formatExamples = map[string][]any{
	"date":      {"2031-04-17", "2031-05-19"},
	"date-time": {"2031-04-17T08:30:00Z", "2031-05-19T09:45:00Z"},
	"duration":  {"47s", "53s"},
	"email":     {"MARK@example.com", "old-MARK@example.com"},
	"hostname":  {"MARK.example.com", "old-MARK.example.com"},
	"uri":       {"https://MARK.example.com", "https://old-MARK.example.com"},
	"ipv4":      {"192.0.2.41", "192.0.2.42"},
	"ipv6":      {"2001:db8::41", "2001:db8::42"},
	"cidr":      {"192.0.2.0/24", "198.51.100.0/24"},
	"mac":       {"02:00:00:00:00:41", "02:00:00:00:00:42"},
	"uuid":      {"3f2b8c1e-5d4a-4b6f-9a70-1c2d3e4f5a61", "3f2b8c1e-5d4a-4b6f-9a70-1c2d3e4f5a62"},
}

// scalarValues returns the values of the most specific source that the schema
// of s accepts.
func (g *generator) scalarValues(s *schemaNode) []any {
	sources := []func(*schemaNode) []any{g.hinted, g.formatted, g.markers, g.patterned}
	switch {
	case len(s.enum()) > 0:
		sources = []func(*schemaNode) []any{g.enumValues}
	case s.schema.Type == "boolean":
		return []any{true, false}
	case s.isQuantity():
		sources = []func(*schemaNode) []any{g.hinted, g.patterned, g.numbers}
	case s.schema.Type != "string":
		sources = []func(*schemaNode) []any{g.hinted, g.numbers, g.patterned}
	}
	var values []any
	for _, source := range sources {
		offered := source(s)
		accepted := slices.DeleteFunc(slices.Clone(offered), func(value any) bool { return !g.accepts(s, value) })
		// If a source offers just one value and it is valid, no other would make sense.
		if values = distinct(append(values, accepted...)); len(values) >= 2 || len(offered) == 1 && len(accepted) == 1 {
			break
		}
	}
	return values
}

func (g *generator) enumValues(s *schemaNode) []any {
	// Such a Service needs a name to point to, which operators rarely offer.
	members := except(s.enum(), "ExternalName")
	if slices.Contains(members, "") {
		members = append(except(members, ""), "")
	}
	return members
}

// isChoice reports whether each value of s is likely to mean something else.
func (s *schemaNode) isChoice() bool {
	if s.schema.Type == "boolean" || s.inEmbeddedType() {
		return false
	}
	return len(s.choices()) > 0 || hintFor(s).closed
}

// choices returns the values that the enum or the description of s allows.
func (s *schemaNode) choices() []any {
	if members := s.enum(); len(members) > 0 || s.schema.Type != "string" {
		return members
	}
	return listedInDescription(s.description())
}

func (g *generator) formatted(s *schemaNode) []any {
	if s.limits().Format == "byte" {
		encode := func(n int) any { return base64.StdEncoding.EncodeToString([]byte(g.marker(s, n))) }
		return []any{encode(0), encode(1)}
	}
	return g.fitAll(s, formatExamples[s.limits().Format])
}

// markers returns free strings, cut or padded to a length that s allows.
func (g *generator) markers(s *schemaNode) []any {
	var values []any
	for n := range spareMarkers {
		marker := g.marker(s, n)
		if most := s.limits().MaxLength; most != nil && int64(len(marker)) > *most {
			marker = strings.TrimPrefix(marker[int64(len(marker))-*most:], "-")
		}
		if least := s.limits().MinLength; least != nil && int64(len(marker)) < *least {
			marker += strings.Repeat("x", int(*least)-len(marker))
		}
		values = append(values, g.reference(marker))
	}
	return values
}

func (g *generator) patterned(s *schemaNode) []any {
	var values []any
	for _, match := range matchesOf(s.limits().Pattern, rand.New(rand.NewPCG(g.seed, g.hash(s.name)))) {
		if len(values) < spareMarkers && match != "" && g.accepts(s, match) {
			values = distinct(append(values, g.reference(match)))
		}
	}
	return values
}

// numbers returns the distinctive numbers of s, folded into its bounds, and
// then plainer ones for the rules that refuse those.
func (g *generator) numbers(s *schemaNode) []any {
	limits := s.limits()
	step := 1.0
	if limits.MultipleOf != nil {
		step = *limits.MultipleOf
	} else if s.schema.Type == "number" {
		step = 0.125
	}
	// Counted in steps, every whole number between the bounds is valid.
	low, high := math.Inf(-1), math.Inf(1)
	if limits.Minimum != nil {
		if low = math.Ceil(*limits.Minimum / step); limits.ExclusiveMinimum && low*step == *limits.Minimum {
			low++
		}
	}
	if limits.Maximum != nil {
		if high = math.Floor(*limits.Maximum / step); limits.ExclusiveMaximum && high*step == *limits.Maximum {
			high--
		}
	}
	if low < 1 && high >= 2 {
		low = 1 // zero often means unset
	}
	number := float64(g.number(s))
	var values []any
	for _, steps := range []float64{number + 1, number, number + 2, 3, 2, 1, 10 * number} {
		switch {
		case low > high:
			return nil
		case steps >= low && steps <= high:
		case math.IsInf(low, -1):
			steps = high - steps
		default:
			steps = low + math.Mod(steps, high-low+1)
		}
		if value := steps * step; value == math.Trunc(value) {
			values = append(values, int64(value))
		} else {
			values = append(values, value)
		}
	}
	return values
}

// number returns the first of three small consecutive numbers that no other field gets.
func (g *generator) number(s *schemaNode) int64 {
	if s.inEmbeddedType() {
		return 601 + int64(g.hash(s.name)%390)
	}
	return 131 + int64(g.hash("")%40) + 3*s.ordinal
}

var notLetters = regexp.MustCompile(`[^a-z]+`)

const consonants = "bcdfghjkmnpqrstvwxz"

// marker returns the nth DNS label for s, which no other field gets.
func (g *generator) marker(s *schemaNode, n int) string {
	stem := "x"
	for _, word := range notLetters.Split(words(s.key), -1) {
		if len(word) > len(stem) {
			stem = word
		}
	}
	marker := []byte(stem[:min(len(stem), 13)] + "-")
	hash := g.hash(s.name + "#" + strconv.Itoa(n))
	for range 5 {
		marker = append(marker, consonants[hash%uint64(len(consonants))])
		hash /= uint64(len(consonants))
	}
	return string(marker)
}

func (g *generator) hash(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return rand.NewPCG(g.seed, h.Sum64()).Uint64()
}

// reference records that an operator may read name as that of an object, which does not exist.
func (g *generator) reference(name string) string {
	g.references[name] = true
	return name
}
