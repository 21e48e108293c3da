package finding

import (
	"cmp"
	"slices"
)

// A Finding is one cause, with the symptoms that it has in this run.
type Finding struct {
	// Symptom is the lead, with the fields of all. If several share its Cause, the message and the fix are the cause's.
	Symptom
	// AlsoBreaks are the other checks that the same cause trips.
	AlsoBreaks []string `json:"alsoBreaks,omitempty"`
	// Symptoms begins with the lead, whose log and timeline are not repeated. Reports of earlier releases have none.
	Symptoms []Symptom `json:"symptoms,omitempty"`
}

// FindingsOf groups symptoms into findings, errors first.
func FindingsOf(symptoms []Symptom) []Finding {
	findings := each(Group(symptoms), findingOf)
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Check, b.Check), slices.Compare(a.Fields, b.Fields), cmp.Compare(a.ID, b.ID))
	})
	return findings
}

func findingOf(group []Symptom) Finding {
	lead := group[0]
	var fields, tested, newFields, tripped []string
	for _, s := range group {
		fields, tested, newFields = append(fields, s.Fields...), append(tested, s.testedFields()...), append(newFields, s.NewFields...)
		tripped = append(append(tripped, s.Check), s.unlistedChecks...)
	}
	f := Finding{Symptom: lead, AlsoBreaks: without(sorted(tripped), lead.Check), Symptoms: group}
	f.Fields, f.Setup, f.NewFields = append([]string{}, sorted(fields)...), without(sorted(fields), tested...), sorted(newFields)
	if f.HasSharedCause() {
		f.Message, f.Fix = lead.Cause.Message, lead.Cause.Fix
	}
	f.Symptoms[0].Log, f.Symptoms[0].Timeline = nil, nil
	return f
}

// HasSharedCause reports whether several of its symptoms have the lead's Cause.
func (f Finding) HasSharedCause() bool {
	return f.Cause.ID != "" && len(where(f.Symptoms, func(s Symptom) bool { return s.Cause.ID == f.Cause.ID })) > 1
}

// symptomsOf undoes [FindingsOf].
func symptomsOf(findings []Finding) (all []Symptom) {
	for _, f := range findings {
		symptoms := []Symptom{f.Symptom}
		if len(f.Symptoms) > 1 {
			symptoms = slices.Clone(f.Symptoms)
			symptoms[0].Log, symptoms[0].Timeline = f.Log, f.Timeline
		}
		symptoms[0].unlistedChecks = without(f.AlsoBreaks, each(symptoms, func(s Symptom) string { return s.Check })...)
		all = append(all, symptoms...)
	}
	return all
}
