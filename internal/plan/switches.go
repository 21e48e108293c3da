package plan

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/field"
)

// A Switch is the sample with one thing turned on, from which a search may go on.
type Switch struct {
	Field    string
	Sort     Sort
	Path     field.Path
	Resource field.Object
	// TurnsOff is set for a boolean that seems to. It would keep the others from code that they could reach.
	TurnsOff bool `json:",omitempty"`
}

// Sort says how a [Switch] differs from the sample.
type Sort string

// The sorts of switch.
const (
	// Choice is a boolean or an enum.
	Choice Sort = "choice"
	// Section is an optional object, or the first item of a list of objects.
	Section Sort = "section"
	// Twin is a second entry like one that the sample has, such as another pool of nodes.
	Twin Sort = "twin"
	// Value is any other field. Only a trace can show that it turns something on.
	Value Sort = "value"
)

const (
	// maxSwitches bounds the creates that each shard repeats.
	maxSwitches = 150
	// perSection gives an object a second chance, since a made-up value may be refused.
	perSection, perChoice = 2, 3
)

var saysNo = regexp.MustCompile(`\b(disabled?|ignored?|skip|paused?|suspend(ed)?|no)\b`)

// switches returns those likeliest to turn something on first.
func (g *generator) switches(top *schemaNode, fieldPlans []fieldPlan, examples []field.Object, in focus) []Switch {
	all, sections := g.fromExamples(top, examples, in), map[*schemaNode]int{}
	for _, t := range fieldPlans {
		s := t.setup.node
		if s.inEmbeddedType() || s.path[0].Key == "metadata" || len(t.values) == 0 {
			continue
		}
		sort, values, section := Value, t.values[:1], g.absentSection(s)
		switch {
		case s.isChoice():
			sort, values = Choice, t.values[:min(perChoice, len(t.values))]
		case s.schema.Type == "boolean":
			sort = Choice
		case section != nil && sections[section] < perSection:
			sort, sections[section] = Section, sections[section]+1
		case section != nil:
			continue
		case s.holdsAuthorsObjects():
			sort, values = Twin, []any{g.withTwin(s, t.values[0])}
		}
		for _, value := range values {
			if resource := t.setup.with(value); g.valid(resource) && !reflect.DeepEqual(g.validator.stored(resource), g.validator.stored(g.sample)) {
				all = append(all, Switch{s.name, sort, s.path, resource, value == saysNo.MatchString(words(s.key))})
			}
		}
	}
	const valueCost = 2
	cost := func(s Switch) int {
		if s.Sort == Value {
			return len(s.Path) + valueCost
		}
		return len(s.Path)
	}
	slices.SortStableFunc(all, func(a, b Switch) int { return cmp.Compare(cost(a), cost(b)) })
	return all[:min(maxSwitches, len(all))]
}

// absentSection is the outermost object or list of objects that arrives with s, or nil.
func (g *generator) absentSection(s *schemaNode) *schemaNode {
	for _, at := range s.ancestry() {
		if at.in(g.sample) == nil && (at != s || s.holdsAuthorsObjects()) {
			return at
		}
	}
	return nil
}

func (s *schemaNode) holdsAuthorsObjects() bool {
	return s.entry != nil && len(s.entry.members) > 0 && s.entry.root == nil
}

// withTwin gives a map a copy of its fullest entry, under a key that sorts first, so that
// the edits of its entries are made there. A list that has grown has a copy of its first item.
func (g *generator) withTwin(s *schemaNode, grown any) any {
	entries, isMap := s.in(g.sample).(field.Object)
	if !isMap || len(entries) == 0 {
		return grown
	}
	leaves := func(key string) int { return len(field.Changes(nil, field.Object{key: entries[key]})) }
	fullest := slices.MaxFunc(slices.Sorted(maps.Keys(entries)), func(a, b string) int { return leaves(a) - leaves(b) })
	return s.extended(entries, entry{"a-" + g.marker(s, 0), entries[fullest]})
}

// fromExamples takes each part of the spec that an example has and the sample lacks. Its values are ones that the operator accepts.
func (g *generator) fromExamples(top *schemaNode, examples []field.Object, in focus) (all []Switch) {
	for _, s := range top.descendants() {
		if s.inEmbeddedType() || s.isEntry() || s.path[0].Key == "metadata" || s.in(g.sample) != nil || s.parent.in(g.sample) == nil || !in.covers(s.name) {
			continue
		}
		var values []any
		for _, example := range examples {
			if value := s.in(example); value != nil && (len(s.members) > 0 || s.holdsAuthorsObjects()) {
				values = distinct(append(values, value))
			}
		}
		values = slices.DeleteFunc(values, func(value any) bool { return !g.valid(field.With(g.sample, s.path, value)) })
		for _, value := range values[:min(perSection, len(values))] {
			if s.root == nil {
				all = append(all, Switch{s.name, Section, s.path, field.With(g.sample, s.path, value), false})
			}
		}
	}
	return all
}
