package finding

import (
	"slices"
	"strings"
)

// Reach is how far the cases of a field got.
type Reach string

// From the least telling to the most.
const (
	Untried      Reach = "untried"
	NoEffect     Reach = "none"
	Refused      Reach = "refused"
	Inconclusive Reach = "inconclusive"
	Effect       Reach = "effect"
)

// Coverage is what became of one field.
type Coverage struct {
	Kind    string `json:"kind"`
	Field   string `json:"field"`
	Outcome Reach  `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
	// BlockedOn is the address for want of which it is inconclusive.
	BlockedOn string `json:"blockedOn,omitempty"`
}

// IsMetadata reports whether a field is the resource's own labels or annotations. Any operator passes an edit of those.
func IsMetadata(field string) bool {
	return field == "metadata" || strings.HasPrefix(field, "metadata.")
}

// A Tally is how much one check tested.
type Tally struct {
	// Cases, of which some are Refused or Inconclusive, are those that count under this check.
	// One that several checks share counts under the first whose verdict decides its outcome.
	Cases, Refused, Inconclusive int
	// Judged also has the shared ones. OfMetadata are those of them that edit the resource's own labels or annotations.
	Judged, OfMetadata int
	// Reason says why it judged no other.
	Reason string
}

// Reasons why a check judged nothing, or a field was not tried.
const (
	NothingToTry = "the fields under test give it nothing to try"
	AllVacuous   = "none of its cases had anything to look at"
	OtherShard   = "it falls to another shard"
)

// Commonest returns the text that stands most often, or "" if there is none.
func Commonest(texts []string) (commonest string) {
	times := map[string]int{}
	for _, text := range slices.Sorted(slices.Values(texts)) {
		if times[text]++; times[text] > times[commonest] {
			commonest = text
		}
	}
	return commonest
}
