package report

import (
	"fmt"
	"maps"
	"slices"
)

// An Accepted finding is one that seatrial.yaml has decided to live with.
type Accepted struct {
	Finding
	Reason string `json:"reason"`
}

// accept moves findings out of those that count, and points out the ids that no longer match one.
func (r *Report) accept(reasons map[string]string) {
	r.Accepted = []Accepted{}
	for _, id := range slices.Sorted(maps.Keys(reasons)) {
		i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Is(id) })
		if i < 0 && (r.Shard != nil || r.has(id)) { // only the merge can tell, or it is accepted under another of its ids
			continue
		}
		if i < 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("The accepted finding %s did not turn up in this run. If it is fixed, take it out of seatrial.yaml.", id))
			continue
		}
		r.Accepted = append(r.Accepted, Accepted{r.Findings[i], reasons[id]})
		r.Findings = slices.Delete(r.Findings, i, i+1)
	}
}
