package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
)

// A Statement is one thing that the operator says about a resource. Its words are shown, and never interpreted.
type Statement struct {
	Form Form
	// Topic is the type of a condition, the name of a field, or the reason of an event.
	Topic string
	// Status is a condition's.
	Status string
	Text   string

	// gist tells two statements on one topic apart.
	gist string
}

// Form is how a statement is made.
type Form int

// The forms of a statement.
const (
	InCondition Form = iota
	// InField is a phase or a sentence in a field of the status.
	InField
	InWarningEvent
)

// IsAmong reports whether others say the same, apart from numbers and the resource's name.
func (s Statement) IsAmong(others []Statement) bool {
	return slices.ContainsFunc(others, func(o Statement) bool {
		return o.Form == s.Form && o.Topic == s.Topic && o.Status == s.Status && o.gist == s.gist
	})
}

// explanation is the name of a field that may hold a statement of one word. Any other such word is mostly a name or a hash.
var explanation = regexp.MustCompile(`(?i)(reason|message|error)$`)

// Standing are the statements in a resource's status at the end of a trace. A condition about an earlier generation is none.
func Standing(t *trace.Trace, ref scenario.Ref) (statements []Statement) {
	resource := t.Stored(ref)
	generation, _ := field.Get(resource, field.Keys("metadata", "generation"))
	for _, c := range Conditions(resource) {
		if c.Generation == 0 || c.Generation == generation {
			statements = append(statements, Statement{InCondition, c.Type, c.Status, c.String(), gistOf(cmp.Or(c.Reason, c.Message), ref)})
		}
	}
	top, _ := resource["status"].(field.Object)
	for _, name := range slices.Sorted(maps.Keys(top)) {
		if text, _ := top[name].(string); text != "" && (isPhase(name) || explanation.MatchString(name) || strings.Contains(text, " ")) {
			statements = append(statements, Statement{Form: InField, Topic: name, Text: fmt.Sprintf("status.%s: %s", name, text), gist: gistOf(text, ref)})
		}
	}
	return statements
}

// Warnings are the operator's Warning events about a resource, conflicts aside.
func Warnings(ref scenario.Ref, steps ...trace.Step) (statements []Statement) {
	for _, step := range steps {
		for _, version := range step.Versions {
			var event struct {
				corev1.Event
				// These are the names in events.k8s.io.
				Note      string                 `json:"note"`
				Regarding corev1.ObjectReference `json:"regarding"`
			}
			if version.Ref.Kind != "Event" || version.Writer != trace.Operator || json.Unmarshal(version.Object, &event) != nil {
				continue
			}
			about, message := cmp.Or(event.InvolvedObject, event.Regarding), event.Message+event.Note
			if event.Type != corev1.EventTypeWarning || about.Name != ref.Name || cmp.Or(about.Kind, ref.Kind) != ref.Kind || logs.IsConflict(message) {
				continue
			}
			s := Statement{Form: InWarningEvent, Topic: event.Reason, Text: fmt.Sprintf("event %s: %s", event.Reason, message), gist: gistOf(cmp.Or(event.Reason, message), ref)}
			if !s.IsAmong(statements) {
				statements = append(statements, s)
			}
		}
	}
	return statements
}

// Said returns what stands at the end of a trace, and the warnings of all its steps.
func Said(t *trace.Trace, ref scenario.Ref) []Statement {
	return slices.Concat(Standing(t, ref), Warnings(ref, t.Steps...))
}

// Except returns the statements that are not among the others.
func Except(statements, others []Statement) []Statement {
	return slices.DeleteFunc(slices.Clone(statements), func(s Statement) bool { return s.IsAmong(others) })
}

func gistOf(text string, ref scenario.Ref) string {
	return logs.Gist(strings.ReplaceAll(text, ref.Name, ""))
}
