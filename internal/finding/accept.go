package finding

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An Accepted finding is one that seatrial.yaml has decided to live with.
type Accepted struct {
	Finding
	Reason string `json:"reason"`
}

// accept groups the symptoms into findings that count and accepted ones, and points out the ids that no longer match any.
func (r *Report) accept(symptoms []Symptom, reasons map[string]string) {
	own := map[string]string{}
	for _, s := range symptoms {
		if own[s.ID] = reasons[s.ID]; s.Cause.ID != "" {
			own[s.ID] = cmp.Or(own[s.ID], reasons[s.Cause.ID])
		}
	}
	explainers := Explainers(symptoms)
	reasonOf := func(s Symptom) string { return cmp.Or(own[s.ID], own[explainers[s.ID]]) }

	r.Findings = FindingsOf(where(symptoms, func(s Symptom) bool { return reasonOf(s) == "" }))
	r.Accepted = each(FindingsOf(where(symptoms, func(s Symptom) bool { return reasonOf(s) != "" })), func(f Finding) Accepted {
		return Accepted{f, strings.Join(union(nil, each(f.Symptoms, reasonOf)), "; ")}
	})
	for _, id := range slices.Sorted(maps.Keys(reasons)) {
		if r.Shard == nil && !r.has(id) { // for a shard, only the merge can tell
			r.Notes = append(r.Notes, fmt.Sprintf("The accepted finding %s did not turn up in this run. If it is fixed, take it out of seatrial.yaml.", id))
		}
	}
}
