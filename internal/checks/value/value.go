// Package value is the check that what the user wrote arrives as written.
package value

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// Check is the check value.
var Check = &check.Check{
	Name:    "value",
	Promise: `Values reach the children as written: an absent field stays absent, and 0, false and "" are kept.`,
	Doc: `A marker value shows where each field lands in the children. Where Kubernetes
tells absent from zero, both are tried. Large numbers and lists of two items
must arrive whole. With an optional part left out, the children must be valid.
A field that is plainly meant for pods, such as tolerations, must reach them.

The bug: an optional number is read into a plain integer. A toleration with no
tolerationSeconds means "for ever", and arrives as 0, "evict at once".

    TolerationSeconds int64 ` + "`json:\"tolerationSeconds,omitempty\"`" + `
    ...
    TolerationSeconds: &zone.TolerationSeconds

The fix: make the field a pointer, pass the pointer on, and give a default only
to nil. The kit's child.Syncer.Sync keeps nil absent and a zero explicit.`,
	Scope: check.SomeFields,
	Plan:  planCases,
	Judge: judge,
}

// The questions that it asks.
const (
	absent check.Aspect = "absent"
	zero   check.Aspect = "zero"
	large  check.Aspect = "large"
	items  check.Aspect = "items"
	madeUp check.Aspect = "made-up"
	lost   check.Aspect = "lost"
)

func planCases(env check.Env) (cases []check.Case, _ string) {
	add := func(name, root string, aspect check.Aspect, path field.Path, marked, resource field.Object) {
		if resource != nil {
			probe := &check.Probe{Path: path, Marked: field.Encode(marked)}
			cases = append(cases, check.Case{Field: name, Root: root, Aspect: aspect, Probe: probe, Steps: scenario.Create(resource)})
		}
	}
	// A number of the author's that is 0 goes wrong more often than anything else, and is the quickest to confirm.
	scalars := slices.SortedStableFunc(slices.Values(env.Plan.Scalars), func(a, b plan.Scalar) int { return cmp.Compare(len(a.Path), len(b.Path)) })
	isNumber := func(s plan.Scalar) bool {
		marker, _ := field.Get(s.Marked, s.Path)
		_, is := marker.(int64)
		return is
	}
	for _, s := range scalars {
		if isNumber(s) {
			add(s.Field, s.Root, zero, s.Path, s.Marked, s.Zero)
		}
	}
	for _, sparse := range env.Plan.Sparse {
		if sparse.OnlyLacks {
			cases = append(cases, check.Case{Field: sparse.Field, Root: sparse.Field, Aspect: madeUp, Steps: scenario.Create(sparse.Resource)})
		}
	}
	for _, s := range scalars {
		if !isNumber(s) {
			add(s.Field, s.Root, zero, s.Path, s.Marked, s.Zero)
		}
		add(s.Field, s.Root, absent, s.Path, s.Marked, s.Absent)
		add(s.Field, s.Root, large, s.Path, s.Marked, s.Large)
	}
	for _, s := range env.Plan.PodSettings {
		add(s.Field, s.Root, lost, s.Path, s.Resource, s.Resource)
	}
	tried := map[string]bool{}
	for _, edit := range env.Plan.Edits {
		for _, resource := range []field.Object{edit.Before, edit.After} {
			path, list := longList(resource, field.Changes(edit.Before, edit.After))
			if list != nil && !tried[path.String()] {
				tried[path.String()] = true
				add(edit.Field, edit.Root, items, path, field.With(resource, path, list[len(list)-1:]), resource)
				add(edit.Field, edit.Root, items, path, field.With(resource, path, list[:1]), resource)
			}
		}
	}
	return cases, ""
}

// longList returns the outermost list of several items that the changes lead through.
func longList(resource field.Object, changes []field.Path) (field.Path, []any) {
	for _, path := range changes {
		if i := slices.IndexFunc(path, func(s field.Segment) bool { return s.IsIndex }); i > 0 {
			content, _ := field.Get(resource, path[:i])
			if list, _ := content.([]any); len(list) > 1 {
				return path[:i], list
			}
		}
	}
	return nil, nil
}

func judge(env check.Env, c check.Case) check.Verdict {
	steps := c.Steps.Then(scenario.OneMoreChance())
	if c.Aspect == madeUp {
		return judgeMadeUp(env, steps)
	}
	if c.Probe == nil {
		return check.CannotTell("the case has no probe")
	}
	if c.Aspect == lost {
		return judgeLost(env, c, steps)
	}
	marked := field.Decode(c.Probe.Marked)
	marker, _ := field.Get(marked, c.Probe.Path)
	_, isBool := marker.(bool)
	if isBool && c.Aspect == absent { // false is as good a default as true
		return check.Verdict{}
	}
	marking := env.Explore(scenario.Create(marked))
	landings := landingsIn(env, c, marker, marking)
	if len(landings) == 0 { // the step may have ended too soon
		marking = env.Run(scenario.Create(marked))
		landings = landingsIn(env, c, marker, marking)
	}
	if !check.IsUsable(marking) || len(landings) == 0 && !isBool {
		return check.Verdict{}
	}

	t := env.Run(steps)
	if verdict, unusable := check.Unusable(t); unusable {
		return verdict
	}
	written, _ := field.Get(c.Steps.LastResource(), c.Probe.Path)
	stored, _ := field.Get(t.Stored(env.Ref), c.Probe.Path)
	wrong := misplaced(c.Aspect, landings, compare.StateOf(t), written, marker)
	if c.Aspect == absent && isDefaulted(t, env.Ref, c.Probe.Path) {
		wrong = nil
	}
	if written == false && stored == true {
		wrong = append([]check.Evidence{{Ref: env.Ref, Path: c.Probe.Path.String(), Want: false, Got: true}}, wrong...)
	}
	attempt := &check.Attempt{Steps: steps, Trace: t, Fresh: t, Control: marking, Shortfall: check.Mishandled}
	if len(wrong) == 0 {
		return check.Verdict{Outcome: check.Pass, Doubt: attempt}
	}
	v := violation(c, wrong, written)
	v.Attempt = attempt
	return check.Violates(v)
}

// judgeMadeUp blames an invalid child on the operator, since every value in the resource is one of the sample's.
func judgeMadeUp(env check.Env, steps scenario.Scenario) check.Verdict {
	t := env.Run(steps)
	if !check.IsUsable(t) { // the check panic has the same case
		return check.Verdict{}
	}
	rejections := env.NewRejections(t.Steps...)
	if len(rejections) == 0 {
		return check.Passed()
	}
	rejected := rejections[0]
	v := check.Violation{
		Symptom: fmt.Sprint(madeUp, " ", rejected.Resource, " ", rejected.InvalidField()), Severity: check.Error,
		Attempt: &check.Attempt{Steps: steps, Trace: t, Shortfall: check.Mishandled, Rejected: []trace.Request{rejected}},
		Message: "With an optional part left out, the operator makes a child that the API server rejects, and nothing tells the user: " + rejected.Error,
		Fix:     "Leave out of the child what the user left out, or give it a default. If the operator cannot do without it, make it required in the schema.",
	}
	if rejected.IsAbout(env.Ref) {
		v.Message = "With an optional part left out, the API server rejects the operator's own write to the resource, and nothing tells the user: " + rejected.Error
		v.Fix = "Patch only what changes, or give that part omitempty and a pointer, so that the write adds no empty object."
	}
	return check.Violates(v)
}

// isDefaulted reports whether the schema filled in what the user left out.
func isDefaulted(t *trace.Trace, resource scenario.Ref, path field.Path) bool {
	versions := t.Steps[0].Versions
	i := slices.IndexFunc(versions, func(v trace.Version) bool { return v.Ref.Is(resource) })
	if i < 0 {
		return false
	}
	_, found := field.Get(field.Decode(versions[i].Object), path)
	return found
}

func violation(c check.Case, wrong []check.Evidence, written any) check.Violation {
	v := check.Violation{Symptom: c.Field + " " + string(c.Aspect), Severity: check.Error, Objects: wrong}
	literal, _ := json.Marshal(written)
	switch c.Aspect {
	case absent:
		v.Message = "Left out, the field arrives as an explicit zero, which means something else to Kubernetes."
		v.Fix = "Make the field a pointer, and leave the child's field nil when it is nil. The kit's child.Syncer.Sync keeps it absent."
		v.Keys = check.KeysFilledIn(wrong)
	case zero:
		v.Message = fmt.Sprintf("An explicit %s is taken for absent.", literal)
		v.Fix = "Make the field a pointer, and give the default only to nil. If the value is not allowed, say so in the schema."
	case large:
		v.Message = "A large number that the schema allows arrives altered."
		v.Fix = "Keep it an int64 all the way, or give the field a maximum."
	case items:
		v.Message = "An item that arrives when it is alone is lost from a longer list."
		v.Fix = "Pass on every item, or give the list a maxItems."
	}
	return v
}
