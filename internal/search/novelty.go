package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
)

// A sign is something that the operator was seen to do: a block of its code that ran, or else a sort of request or a line of its log.
type sign string

func signsIn(step trace.Step) sets.Set[sign] {
	signs := sets.New[sign]()
	for _, block := range step.Reached {
		signs.Insert(sign(fmt.Sprint(block)))
	}
	if len(signs) > 0 {
		return signs
	}
	for _, r := range step.Requests {
		if r.Error == "" && !r.IsChatter() {
			signs.Insert(sign(r.Verb + " " + r.Permission()))
		}
	}
	for _, line := range step.Log {
		if !logs.IsConflict(line) {
			signs.Insert(sign(logs.Gist(line)))
		}
	}
	return signs
}

// novelty finds the fields that make the operator do what few others do.
type novelty struct {
	usual sets.Set[sign]
	// of has the signs of each field that the sample has not got, and fields how many have each.
	of     map[string]sets.Set[sign]
	fields map[sign]int
}

func newNovelty(baseline *trace.Trace) *novelty {
	return &novelty{signsIn(baseline.Steps[0]), map[string]sets.Set[sign]{}, map[sign]int{}}
}

func (n *novelty) add(s seed, t *trace.Trace) {
	value, _ := field.Get(s.Resource, s.Path)
	signs := signsIn(t.Steps[0]).Difference(n.usual)
	for one := range signs {
		if text, isText := value.(string); isText && strings.Contains(string(one), logs.Gist(text)) { // it only logs its input
			signs.Delete(one)
		}
		n.fields[one]++
	}
	if s.Sort == plan.Value || s.Sort == plan.Section {
		n.of[s.Field] = signs
	}
}

// rare leaves out what many fields have, which comes of a race or a retry.
func (n *novelty) rare(name string) sets.Set[sign] {
	const mostFields = 3
	rare := sets.New[sign]()
	for one := range n.of[name] {
		if n.fields[one] <= mostFields {
			rare.Insert(one)
		}
	}
	return rare
}

// worthCombining keeps each choice and twin, since what they turn on may show only after an edit. Of the
// other fields it keeps those with the most signs of their own, as far as a second create repeats them.
func (n *novelty) worthCombining(run check.Tracer, seeds []seed) []seed {
	// Any field has the one block that copies it.
	const fewestSigns, mostCandidates, mostKept = 2, 24, 12
	counts := map[string]int{}
	for name := range n.of {
		counts[name] = n.rare(name).Len()
	}
	best := func(seeds []seed, most int) []seed {
		seeds = slices.DeleteFunc(slices.Clone(seeds), func(s seed) bool { return counts[s.Field] < fewestSigns })
		slices.SortStableFunc(seeds, func(a, b seed) int { return cmp.Compare(counts[b.Field], counts[a.Field]) })
		return seeds[:min(most, len(seeds))]
	}
	candidates := best(seeds, mostCandidates)
	var again []scenario.Scenario
	for _, s := range candidates {
		again = append(again, scenario.CreateAgain(s.Resource))
	}
	for i, t := range run(again...) {
		name := candidates[i].Field
		if counts[name] = 0; check.IsUsable(t) {
			counts[name] = n.rare(name).Intersection(signsIn(t.Steps[0])).Len()
		}
	}
	kept := best(candidates, mostKept)
	return slices.DeleteFunc(slices.Clone(seeds), func(s seed) bool {
		return s.TurnsOff || s.Sort != plan.Choice && s.Sort != plan.Twin && !slices.ContainsFunc(kept, func(other seed) bool { return other.Field == s.Field })
	})
}
