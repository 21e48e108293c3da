package finding

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/checks"
)

// Group puts symptoms together that have one cause, with the lead first in each group.
// Those are the ones that a check gave the same [Cause], and those that another check's symptom explains.
func Group(symptoms []Symptom) (groups [][]Symptom) {
	explainers, places := Explainers(symptoms), map[string]int{}
	for _, s := range ranked(symptoms) {
		key := cmp.Or(explainers[s.ID], s.Cause.ID, s.ID)
		place, found := places[key]
		if !found {
			place, groups = len(groups), append(groups, nil)
		}
		places[key], places[s.ID], groups[place] = place, place, append(groups[place], s)
	}
	return groups
}

// Explainers maps the id of each symptom that another check's explains to that one's id. A symptom explains
// a milder one, or one of a check that comes later in [checks.All], if that has no key that it lacks.
func Explainers(symptoms []Symptom) map[string]string {
	symptoms = ranked(symptoms)
	explainers := map[string]string{}
	for i, s := range symptoms {
		explains := func(other Symptom) bool {
			return explainers[other.ID] == "" && other.Check != s.Check && sets.New(other.Keys...).HasAll(s.Keys...)
		}
		if j := slices.IndexFunc(symptoms[:i], explains); j >= 0 && len(s.Keys) > 0 {
			explainers[s.ID] = symptoms[j].ID
		}
	}
	return explainers
}

func ranked(symptoms []Symptom) []Symptom {
	names := checks.Names()
	return slices.SortedFunc(slices.Values(symptoms), func(a, b Symptom) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(slices.Index(names, a.Check), slices.Index(names, b.Check)), cmp.Compare(a.ID, b.ID))
	})
}
