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

// A source offers values for a scalar within some limits.
type source func(*schemaNode, constraint) []any

// scalarValues returns the values of the most specific source that the schema
// of s accepts. It turns to allOf, anyOf and CEL rules if the plain limits give too few.
func (g *generator) scalarValues(s *schemaNode) []any {
	switch {
	case len(s.enum()) > 0:
		return g.accepted(s, g.enumValues(s))
	case s.schema.Type == "boolean":
		return []any{true, false}
	}
	hinted := g.hinted(s)
	values := distinct(g.accepted(s, hinted))
	// If a hint offers just one value and it is valid, no other would make sense.
	if len(hinted) == 1 && len(values) == 1 {
		return values
	}
	for _, limits := range slices.Concat([]constraint{{ValueValidation: *s.limits()}}, s.constraints().branches, s.mentionedBranches()) {
		values = g.fillUp(s, values, limits)
	}
	return values
}

// mentionedValues returns values for the tests of a scalar in CEL rules, of which the rest of a resource may switch on any.
func (g *generator) mentionedValues(s *schemaNode) (values []any) {
	if !s.isScalar() {
		return nil
	}
	for _, limits := range s.mentionedBranches() {
		values = append(values, g.fillUp(s, nil, limits)...)
	}
	return distinct(values)
}

// fillUp adds the values of one source after another, until there are two.
func (g *generator) fillUp(s *schemaNode, values []any, limits constraint) []any {
	sources := []source{g.formatted, g.markers, g.patterned}
	switch {
	case len(limits.Enum) > 0:
		sources = []source{func(*schemaNode, constraint) []any { return enumOf(limits) }}
	case s.isQuantity():
		sources = []source{g.patterned, g.numbers}
	case s.schema.Type != "string":
		sources = []source{g.numbers, g.patterned}
	case limits.Pattern != s.limits().Pattern: // s may accept a marker only because the pattern is conditional
		sources = []source{g.patterned}
	}
	for _, offer := range sources {
		if len(values) < 2 {
			values = distinct(append(values, g.accepted(s, offer(s, limits))...))
		}
	}
	return values
}

func (g *generator) accepted(s *schemaNode, offered []any) []any {
	return slices.DeleteFunc(slices.Clone(offered), func(value any) bool { return !g.accepts(s, value) })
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

func (g *generator) formatted(s *schemaNode, limits constraint) []any {
	if limits.Format == "byte" {
		encode := func(n int) any { return base64.StdEncoding.EncodeToString([]byte(g.marker(s, n))) }
		return []any{encode(0), encode(1)}
	}
	return g.fitAll(s, formatExamples[limits.Format])
}

// markers returns free strings, cut or padded to a length within the limits.
func (g *generator) markers(s *schemaNode, limits constraint) []any {
	var values []any
	for n := range spareMarkers {
		marker := g.marker(s, n)
		if most := limits.MaxLength; most != nil && int64(len(marker)) > *most {
			marker = strings.TrimPrefix(marker[int64(len(marker))-*most:], "-")
		}
		if least := limits.MinLength; least != nil && int64(len(marker)) < *least {
			marker += strings.Repeat("x", int(*least)-len(marker))
		}
		values = append(values, g.reference(marker))
	}
	return values
}

func (g *generator) patterned(s *schemaNode, limits constraint) []any {
	var values []any
	for _, match := range matchesOf(limits.Pattern, rand.New(rand.NewPCG(g.seed, g.hash(s.name)))) {
		if len(values) < spareMarkers && match != "" && g.accepts(s, match) {
			values = distinct(append(values, g.reference(match)))
		}
	}
	return values
}

// numbers returns the distinctive numbers of s, folded into its bounds, and
// then plainer ones for the rules that refuse those.
func (g *generator) numbers(s *schemaNode, limits constraint) []any {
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
