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
	// AlsoBreaks is the finding's own list, to which [Folded] adds.
	AlsoBreaks *[]string
}

// Fold maps the id of each finding that another explains to that other's id. A
// finding explains a milder one, or one of a check that comes later in
// [check.All], if that has no sign that it lacks. So an id does not depend on
// whether the later check was run.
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

// Folded returns the findings that no other explains.
func Folded[F any](findings []F, symptomOf func(*F) Symptom) []F {
	var symptoms []Symptom
	byID := map[string]Symptom{}
	for i := range findings {
		s := symptomOf(&findings[i])
		symptoms, byID[s.ID] = append(symptoms, s), s
	}
	into := Fold(symptoms)
	for id, leadID := range into {
		also := byID[leadID].AlsoBreaks
		*also = slices.Compact(slices.Sorted(slices.Values(append(*also, byID[id].Check))))
	}
	return slices.DeleteFunc(findings, func(f F) bool { return into[symptomOf(&f).ID] != "" })
}
