// Package rbac is the check that the operator's role allows every request that it makes.
package rbac

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
)

// Check is the check rbac.
var Check = &check.Check{
	Name:    "rbac",
	Promise: "The operator's own role allows every request that it makes.",
	Doc: `The operator runs under the ServiceAccount of its manifests, and every request
that its role forbids is reported with the rule to add, whichever check caused it.
One that the operator can do without, and a denied access review, are warnings. The
other checks go on with the missing permission granted, so it hides nothing.

The bug: new code reads a new kind, and the role was not generated again. Run from
a laptop as cluster-admin it works. In a cluster the client's cache waits for ever
for a list that is forbidden, and so does the reconcile.

    r.Get(ctx, key, &policyv1.PodDisruptionBudget{}) // needs list and watch too

The fix: add the rule, or its +kubebuilder:rbac marker, in the Helm chart too.`,
	Scope:   check.EachField,
	Plan:    planCases,
	Review:  review,
	Judge:   judge,
	Grants:  needed,
	Passive: true,
}

// forbidden is the question about one permission. The planned cases only look for such.
const forbidden check.Aspect = "forbidden"

func planCases(env check.Env) ([]check.Case, string) {
	if env.Unrestricted {
		return nil, "the manifests have no Deployment, so the operator runs under no role of its own"
	}
	// A cache lists a kind once in a process's life, so only a new process shows it.
	life := slices.Insert(env.CreateAndDelete(env.Sample), 1, scenario.Reconciling(scenario.Restart))
	return append([]check.Case{{Steps: life}}, check.EditCases(env.Plan.Edits)...), ""
}

type denial struct {
	trace.Denial
	step  trace.Step
	index int
}

// denialsIn leaves out those of a previous release.
func denialsIn(steps scenario.Scenario, t *trace.Trace) (denials []denial) {
	upgrade := slices.IndexFunc(steps, func(step scenario.Step) bool { return step.Verb == scenario.Upgrade })
	for i := max(0, upgrade); i < len(t.Steps); i++ {
		for _, d := range t.Steps[i].Denials {
			denials = append(denials, denial{d, t.Steps[i], i})
		}
	}
	return denials
}

func denialsOf(permission string, steps scenario.Scenario, t *trace.Trace) []denial {
	return slices.DeleteFunc(denialsIn(steps, t), func(d denial) bool { return d.Permission() != permission })
}

// harms tells what the operator needs from what it only tries. It needs a permission if it reports the API server's refusal as an error.
func (d denial) harms() bool {
	quotes := func(text string) bool {
		return strings.Contains(strings.ToLower(text), "forbidden") && strings.Contains(text, d.Resource)
	}
	complains := slices.ContainsFunc(logs.ErrorLines(d.step), quotes) ||
		slices.ContainsFunc(d.step.Versions, func(v trace.Version) bool { return v.Writer == trace.Operator && v.Status && quotes(string(v.Object)) })
	return !d.Asked && (d.Granted || d.Verb == "watch" || complains)
}

// needed returns the permissions without which the operator could not do its work.
func needed(steps scenario.Scenario, t *trace.Trace) (permissions []string) {
	for _, d := range denialsIn(steps, t) {
		if !slices.Contains(permissions, d.Permission()) && d.harms() {
			permissions = append(permissions, d.Permission())
		}
	}
	return permissions
}

// review has a case for each permission that was denied, with the plainest steps that need it.
func review(env check.Env, h check.History) (cases []check.Case, _ []string) {
	isPlain := func(steps scenario.Scenario) bool {
		return !slices.ContainsFunc(steps, func(step scenario.Step) bool {
			return step.Fault != nil || step.Verb == scenario.Apply && !reflect.DeepEqual(step, scenario.Applying(env.Sample))
		})
	}
	byPermission, allSteps := map[string]*check.Case{}, map[string]scenario.Scenario{}
	for steps, t := range h.Runs {
		for _, d := range denialsIn(steps, t) {
			permission, upToIt := d.Permission(), steps[:d.index+1]
			c := byPermission[permission]
			if c == nil {
				seen := violation([]denial{d}, nil)
				c = &check.Case{Aspect: forbidden, About: permission, Seen: &seen}
				byPermission[permission] = c
			}
			if c.Steps == nil || !isPlain(c.Steps) && isPlain(upToIt) {
				c.Steps, allSteps[permission] = upToIt, steps
			}
			c.Verbs = withVerb(c.Verbs, d.Verb)
		}
	}
	for _, permission := range slices.Sorted(maps.Keys(byPermission)) {
		c := *byPermission[permission]
		// A cache lists once in a process, and another case that begins alike may have had a warm one.
		if len(denialsOf(permission, c.Steps, env.Explore(c.Steps))) == 0 {
			c.Steps = allSteps[permission]
		}
		cases = append(cases, c)
	}
	return cases, nil
}

func withVerb(verbs []string, verb string) []string {
	all := sets.New(verbs...).Insert(verb)
	if all.HasAny("list", "watch") { // a cache needs both
		all.Insert("list", "watch")
	}
	return sets.List(all)
}

func judge(env check.Env, c check.Case) check.Verdict {
	steps := slices.Clone(c.Steps)
	steps[0].OwnRole = c.Aspect == forbidden
	t := env.Run(steps)
	if c.Aspect != forbidden && len(denialsIn(steps, t)) > 0 { // the review follows it up
		return check.Verdict{}
	}
	denials := denialsOf(c.About, steps, t)
	if len(denials) == 0 && len(needed(steps, t)) > 0 { // another missing rule stops it sooner
		t = env.Run(c.Steps)
		denials = denialsOf(c.About, steps, t)
	}
	if len(denials) > 0 {
		v := violation(denials, c.Verbs)
		v.Scene = steps
		return check.Violates(v)
	}
	if verdict, unusable := check.Unusable(t); unusable {
		return verdict
	}
	return check.Verdict{Outcome: check.Pass, Effect: env.HadEffect(c, t)}
}

// violation is for denials of one permission. Its fix also has the verbs that other cases need.
func violation(denials []denial, verbs []string) check.Violation {
	harmful := slices.IndexFunc(denials, denial.harms)
	lead := denials[max(0, harmful)]
	permission := lead.Permission()
	for _, d := range denials {
		verbs = withVerb(verbs, d.Verb)
	}
	v := check.Violation{
		Symptom: permission, Severity: check.Error, AnyField: true, Witnessed: true,
		Objects: []check.Evidence{{Ref: scenario.Ref{Kind: permission, Namespace: lead.Namespace, Name: lead.Name}, Path: lead.Verb, Want: "(allowed)", Got: "(forbidden)"}},
		Message: fmt.Sprintf("The operator's role does not let it %s %s.", lead.Verb, permission),
		Fix:     "Add this to its role:\n" + rulesFor(lead.Denial, verbs),
		Log:     []string{lead.Error},
	}
	switch {
	case lead.Asked:
		v.Severity, v.Message = check.Warning, fmt.Sprintf("The operator asks whether it may %s %s, and its role says no.", lead.Verb, permission)
	case harmful < 0:
		v.Severity, v.Message = check.Warning, v.Message+" It goes on without."
	case ungranted.MatchString(lead.Error):
		v.Message = fmt.Sprintf("The operator may not %s %s, since that would grant more than its own role has.", lead.Verb, permission)
	}
	return v
}
