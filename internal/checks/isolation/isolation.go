// Package isolation is the check that two resources leave each other alone, and that a long name works.
package isolation

import (
	"reflect"
	"slices"
	"sort"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// Check is the check isolation.
var Check = &check.Check{
	Name:    "isolation",
	Promise: "Two resources never touch each other's objects, and a long name works or is refused.",
	Doc: `The sample gets a neighbour: in its namespace, with a name that begins like its
own, and under its very name in another namespace. It is then edited and deleted,
which must leave the neighbour's objects alone. No selector may match the other's
pods. A child that both share is no bug, if it lasts as long as either does. The
longest name that the API server accepts must work, or be refused in a condition.

The bug: objects are found by a label that holds the name, in every namespace.

    r.List(ctx, &pods, client.MatchingLabels{"instance": cluster.Name})

The fix: put the resource's name in each child's name and each selector, list in
its namespace only, and delete only what it owns, as the kit's child.Syncer.Sync
does. Limit the name with a CEL rule: size(self.metadata.name) <= 50.`,
	OutsideFix: "Put the resource's namespace and name into the name of what you make outside the cluster.",
	Plan:       planCases,
	Judge: func(env check.Env, c check.Case) check.Verdict {
		judge := judgeNeighbour
		if c.Aspect == longName {
			judge = judgeLongName
		}
		verdict := judge(env, c)
		verdict.MayBeEarly = true // only one case meets each bug
		return verdict
	},
}

// The questions that it asks.
const (
	neighbour check.Aspect = "neighbour"
	longName  check.Aspect = "long-name"
)

func planCases(env check.Env) (cases []check.Case, _ string) {
	if len(env.Children) == 0 {
		return nil, "the operator makes no children"
	}
	create, then := scenario.Applying(env.Sample), scenario.Scenario{{Verb: scenario.Delete, Target: &env.Ref}}
	edits := setup.WorkingEdits(env)
	if i := slices.IndexFunc(edits, func(e setup.WorkingEdit) bool { return reflect.DeepEqual(e.Before, env.Sample) }); i >= 0 {
		then = slices.Insert(then, 0, scenario.Applying(edits[i].After))
	}
	// Either may come first, since that one tends to own what they share.
	pairs := []scenario.Scenario{createAs(env, setup.OtherName).Then(create), slices.Insert(createAs(env, env.Ref.Name+"-two"), 0, create)}
	if version, _ := env.Baseline.Latest(env.Ref); version.Ref.Namespace != "" {
		pairs = append(pairs, scenario.Scenario{{Verb: scenario.Apply, Objects: create.Objects, Namespace: "elsewhere"}, create})
	}
	for _, pair := range pairs {
		cases = append(cases, check.Case{Aspect: neighbour, Steps: pair.Then(then...)})
	}

	ofLength := func(length int) scenario.Scenario {
		return createAs(env, (env.Ref.Name + strings.Repeat("-long", length))[:length-1]+"x")
	}
	rejected := func(length int) bool { return env.Explore(ofLength(length)).Last().End == trace.Rejected }
	longest, shortest := validation.DNS1123SubdomainMaxLength, len(env.Ref.Name)
	if rejected(longest) {
		longest = shortest + sort.Search(longest-shortest, func(i int) bool { return rejected(shortest + 1 + i) })
	}
	if longest > shortest {
		cases = append(cases, check.Case{Aspect: longName, Steps: ofLength(longest)})
	}
	return cases, ""
}

func createAs(env check.Env, name string) scenario.Scenario {
	return scenario.Create(setup.Renamed(env.Sample, name))
}

func ownsAny(t *trace.Trace, resource scenario.Ref) bool {
	ownersOf := objects.Owners(t, resource)
	for _, child := range compare.StateOf(t) {
		if this, _ := ownersOf(child.Object()); this {
			return true
		}
	}
	return false
}
