package campaign

import (
	"cmp"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
)

// A Symptom is what it takes to tell whether two findings have one cause.
type Symptom struct {
	ID, Check string
	Severity  check.Severity
	Signs     []string
}

// Fold maps the id of each finding that another explains to that other's id. A
// finding explains one that is no worse, and has no sign that it lacks. Where
// they explain each other, the check that comes first in [check.All] stands.
func Fold(symptoms []Symptom) map[string]string {
	rank := func(s Symptom) int {
		return slices.IndexFunc(check.All(), func(c *check.Check) bool { return c.Name == s.Check })
	}
	symptoms = slices.SortedFunc(slices.Values(symptoms), func(a, b Symptom) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(rank(a), rank(b)), cmp.Compare(a.ID, b.ID))
	})
	into := map[string]string{}
	for i, s := range symptoms {
		explains := func(other Symptom) bool {
			return into[other.ID] == "" && other.Check != s.Check && !slices.ContainsFunc(s.Signs, func(sign string) bool { return !slices.Contains(other.Signs, sign) })
		}
		if j := slices.IndexFunc(symptoms[:i], explains); j >= 0 && len(s.Signs) > 0 {
			into[s.ID] = symptoms[j].ID
		}
	}
	return into
}

// folded returns the findings that no other explains.
func folded(findings []*Finding) []*Finding {
	var symptoms []Symptom
	byID := map[string]*Finding{}
	for _, f := range findings {
		symptoms, byID[f.ID] = append(symptoms, Symptom{f.ID, f.Check, f.Severity, f.Signs}), f
	}
	into := Fold(symptoms)
	for id, leadID := range into {
		if lead, name := byID[leadID], byID[id].Check; !slices.Contains(lead.AlsoBreaks, name) {
			lead.AlsoBreaks = append(lead.AlsoBreaks, name)
			slices.Sort(lead.AlsoBreaks)
		}
	}
	return slices.DeleteFunc(findings, func(f *Finding) bool { return into[f.ID] != "" })
}
