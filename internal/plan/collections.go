package plan

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
)

// An entry is an item of a list, or a key of a map with its value.
type entry struct {
	key   string
	value any
}

// The roles of a collection's entries, which are also their order.
const (
	firstEntry = iota
	secondEntry
	changedEntry // takes the place of the first
)

var (
	stringMapName    = regexp.MustCompile(`(?i)(labels|annotations|nodeSelector)$`)
	labelMapName     = regexp.MustCompile(`(?i)labels|annotations|selector`)
	nodeSelectorName = regexp.MustCompile(`(?i)nodeSelectors?$`)
	resourceListName = regexp.MustCompile(`(?i)(requests|limits|resources)$`)
	envMapName       = regexp.MustCompile(`^env|Env`)
)

// entries returns one entry for each role, or none.
func (g *generator) entries(s *schemaNode) []entry {
	entries := g.usualEntries(s)
	if s.keys == nil || len(s.keys.constraints().implied) == 0 || all(entries, func(e entry) bool { return g.accepts(s.keys, e.key) }) {
		return entries
	}
	if keys := g.values(s.keys); len(keys) > 0 {
		first, second := fmt.Sprint(keys[0]), fmt.Sprint(keys[min(1, len(keys)-1)])
		entries[firstEntry].key, entries[secondEntry].key, entries[changedEntry].key = first, second, first
	}
	return entries
}

// usualEntries heeds no rule about the keys of a map.
func (g *generator) usualEntries(s *schemaNode) []entry {
	if !s.isList() && s.entry.isScalar() {
		switch {
		case nodeSelectorName.MatchString(s.key):
			return []entry{{"example.com/pool", "general"}, {"example.com/disk", "ssd"}, {"kubernetes.io/os", "linux"}}
		case resourceListName.MatchString(s.key) && g.accepts(s.entry, "640Mi"):
			return []entry{{"memory", "640Mi"}, {"cpu", "430m"}, {"memory", "576Mi"}}
		case labelMapName.MatchString(s.key) && g.accepts(s.entry, g.marker(s, 0)):
			first, second := "example.com/"+g.marker(s, 0), "example.com/"+g.marker(s, 1)
			return []entry{{first, g.marker(s, 2)}, {second, g.marker(s, 3)}, {first, g.marker(s, 4)}}
		}
	}
	values := g.entryValues(s.entry)
	if len(values) == 0 {
		return nil
	}
	first, second := g.marker(s, 0), g.marker(s, 1)
	if envMapName.MatchString(s.key) {
		first, second = envName(first), envName(second)
	}
	last := len(values) - 1
	return []entry{{first, values[0]}, {second, values[min(1, last)]}, {first, values[min(2, last)]}}
}

func envName(marker string) string { return strings.ToUpper(strings.ReplaceAll(marker, "-", "_")) }

// entryValues returns values that can be in one collection together.
func (g *generator) entryValues(s *schemaNode) []any {
	if len(s.members) == 0 || s.hasExamples() {
		return g.values(s)
	}
	// An entry like the sample's is the likeliest to make sense to the operator.
	model, inSample := s.in(g.sample).(field.Object)
	if !inSample {
		model = g.minimal(s)
	}
	identity := s.identity()
	for _, member := range s.members { // such a name is often that of a child, which two entries cannot share
		if inSample && member.isRequired() && member.schema.Type == "string" && strings.HasSuffix(member.key, "Name") && !slices.Contains(identity, member) {
			identity = append(slices.Clip(identity), member)
		}
	}
	if inSample && !s.parent.isList() {
		return []any{model}
	}
	values := make([]any, changedEntry+1)
	for role := range values {
		obj := maps.Clone(model)
		for _, member := range identity {
			choices := g.values(member)
			if inSample {
				choices = except(choices, model[member.key])
			}
			if len(choices) > 0 {
				obj[member.key] = choices[role%len(choices)]
			}
		}
		if name := field.Keys("metadata", "name"); isResource(obj) && (s.schema.XEmbeddedResource || s.keepsUnknownFields()) {
			obj = field.With(obj, name, g.marker(s, role))
		}
		values[role] = obj
	}
	return values
}

// identity returns the members that tell one entry from another.
func (s *schemaNode) identity() []*schemaNode {
	if keys := s.parent.schema.XListMapKeys; len(keys) > 0 {
		return slices.DeleteFunc(slices.Clone(s.members), func(m *schemaNode) bool { return !slices.Contains(keys, m.key) })
	}
	for _, identifies := range []func(*schemaNode) bool{
		func(m *schemaNode) bool { return m.key == "name" && m.isScalar() },
		func(m *schemaNode) bool { return m.isRequired() && m.isScalar() && m.schema.Type != "boolean" },
		func(m *schemaNode) bool { return m.isScalar() && !s.hasCrossFieldRules() },
	} {
		if i := slices.IndexFunc(s.members, identifies); i >= 0 {
			return s.members[i : i+1]
		}
	}
	return nil
}

// collectionValues returns the smallest collections that s may hold, not empty.
func (g *generator) collectionValues(s *schemaNode) []any {
	entries := g.entries(s)
	if entries == nil {
		return nil
	}
	var padding any
	limits := s.constraints().branches[0]
	for _, needed := range limits.Required { // a key of a map, or an item that a CEL rule looks for in a list
		if s.isList() {
			padding = s.extended(padding, entry{value: needed})
		} else {
			padding = s.extended(padding, entry{needed, entries[secondEntry].value})
		}
	}
	if least := limits.MinItems; least != nil && *least > 1 {
		values := g.entryValues(s.entry)
		for i := range int(*least) - 1 {
			padding = s.extended(padding, entry{value: values[(secondEntry+2*i)%len(values)]})
		}
	} else if least := limits.MinProperties; least != nil && *least > 1 {
		for i := range int(*least) - 1 {
			padding = s.extended(padding, entry{g.marker(s, 5+i), entries[secondEntry].value})
		}
	}
	return distinct([]any{s.extended(padding, entries[firstEntry]), s.extended(padding, entries[changedEntry])})
}

// extended returns a copy of a collection, which may be nil, with e in it.
func (s *schemaNode) extended(collection any, e entry) any {
	if s.isList() {
		items, _ := collection.([]any)
		return append(slices.Clone(items), e.value)
	}
	obj, _ := collection.(field.Object)
	return field.With(obj, field.Keys(e.key), e.value)
}
