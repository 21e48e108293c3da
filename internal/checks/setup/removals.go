package setup

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// Removals are edits for which the operator deletes or replaces a child: one for each set of kinds.
func Removals(env check.Env) (found []plan.Edit) {
	const mostTries, most = 48, 4
	tries := slices.DeleteFunc(slices.Clone(env.Plan.Edits), func(edit plan.Edit) bool { return strings.HasPrefix(edit.Field, "metadata") })
	slices.SortStableFunc(tries, func(a, b plan.Edit) int {
		return cmp.Or(mayRemove(b)-mayRemove(a), strings.Count(a.Field, ".")-strings.Count(b.Field, "."))
	})
	seen := sets.New("")
	for edit, t := range env.TryEdits(tries[:min(mostTries, len(tries))]) {
		if !env.CarriedOut(t) {
			continue
		}
		if len(compare.StateOf(t)) > len(compare.StateOf(t.Until(1))) { // the plan need not have the way back
			edit.Before, edit.After = edit.After, edit.Before
			t = env.Survey(scenario.Edit(edit.Before, edit.After))[0]
		}
		if sort := removedIn(env, t); env.CarriedOut(t) && !seen.Has(sort) {
			if seen.Insert(sort); len(found) < most {
				found = append(found, edit)
			}
		}
	}
	return found
}

var namesStorage = regexp.MustCompile(`(?i)storage|capacity|volumesize`)

// mayRemove only says which edits to try first.
func mayRemove(edit plan.Edit) (likelihood int) {
	_, content := editedScalar(edit)
	_, isSwitch := content.(bool)
	switch {
	case MayCountReplicas(edit.Field) || isSwitch && strings.Contains(strings.ToLower(edit.Field), "enable"):
		return 3
	case namesStorage.MatchString(edit.Field):
		return 2
	case isSwitch || len(field.Changes(edit.Before, edit.After)) > 1:
		return 1
	}
	return 0
}

// removedIn names the kinds of which an edit has the operator delete a child, and says whether it is made again.
func removedIn(env check.Env, t *trace.Trace) string {
	sorts, after := sets.New[string](), env.Noise.Rekey(compare.StateOf(t))
	for key, child := range env.AllOwnChildren(t.Until(1)) {
		if trace.AnyRequest(t.From(1), func(r trace.Request) bool { return r.Verb == "delete" && r.Changed && r.IsAbout(child.Ref) }) {
			sorts.Insert(fmt.Sprint(key.Kind, after[key] != nil))
		}
	}
	return strings.Join(sets.List(sorts), " ")
}

// A RoundTrip is two changes, after which the resource is there and has all its children.
type RoundTrip struct {
	// Name is one of a few, and fit for a message.
	Name string
	// Edit is the one that it is made of. It is zero if the resource is only deleted and created.
	Edit  plan.Edit
	Steps scenario.Scenario
}

// Recreated is the name of the round trip that deletes the resource.
const Recreated = "delete and create again"

// RoundTrips switch off and on again, scale down and up again, and delete the resource and create it under the same name.
func RoundTrips(env check.Env) (trips []RoundTrip) {
	scalings := Scalings(env)
	for _, edit := range Removals(env) {
		if !slices.ContainsFunc(scalings, func(s Scaling) bool { return s.Field == edit.Field }) {
			trips = append(trips, RoundTrip{"off and on again", edit, ThereAndBack(edit)})
		}
	}
	if env.Origin != nil { // a shape adds children, and no new way to be scaled or deleted
		return trips
	}
	for _, s := range scalings {
		s.Before, s.After = s.After, s.Before
		trips = append(trips, RoundTrip{"down and up again", s.Edit, ThereAndBack(s.Edit)})
	}
	return append(trips, RoundTrip{Name: Recreated, Steps: env.CreateAndDelete(env.Sample).Then(scenario.Applying(env.Sample))})
}
