package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/finding"
)

// timerWaiver excuses work that was only late. That is worth a note, since users do wait for it.
const timerWaiver = "timer"

func (r view) byWaiver() [][]finding.Waived {
	return groupBy(r.Waived, func(w finding.Waived) string { return w.Waiver })
}

// notes are the report's own, and one on what the operator does late.
func (r view) notes() []string {
	for _, group := range r.byWaiver() {
		if group[0].Waiver == timerWaiver {
			return append(slices.Clone(r.Notes), "Some work waits for the operator's own timer, which is no finding. "+waivedInWords(group))
		}
	}
	return r.Notes
}

// waivedBriefly has the groups that [view.notes] leaves out.
func (r view) waivedBriefly() [][]finding.Waived {
	return slices.DeleteFunc(r.byWaiver(), func(group []finding.Waived) bool { return group[0].Waiver == timerWaiver })
}

// waivedInWords sums up what one waiver excused, with the first evidence as an example.
func waivedInWords(group []finding.Waived) string {
	const mostPlaces, longestEvidence = 5, 200
	var places []string
	for _, w := range group {
		if place := cmp.Or(w.Field, "the check "+w.Check); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	evidence := shorten(group[0].Evidence, longestEvidence)
	if len(places) == 1 {
		return fmt.Sprintf("For %s: %s", places[0], evidence)
	}
	return fmt.Sprintf("For %s. The first: %s", firstFew(places, mostPlaces), evidence)
}
