package check

import (
	"regexp"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

var (
	readyWord  = regexp.MustCompile(`(?i)^\w*(ready|available|healthy|running)$`)
	notYetWord = regexp.MustCompile(`(?i)pending|creating|initiali[sz]|progress|provisioning|starting|waiting|not ?ready|warming`)
)

// Unfinished reports whether the sample's own status says that more is to come.
func (s *Subject) Unfinished(recording *trial.Recording) bool {
	resource := s.stored(recording)
	for _, c := range conditionsOf(resource) {
		if readyWord.MatchString(c.Type) && !notYetWord.MatchString(c.Type) && c.Status != "True" {
			return true
		}
	}
	for _, name := range []string{"phase", "state"} {
		if phase, _ := field.Get(resource, field.Keys("status", name)); phase != nil {
			text, _ := phase.(string)
			return notYetWord.MatchString(text)
		}
	}
	return false
}
