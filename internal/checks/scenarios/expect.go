package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/rule"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// unmetIn ends a sentence that says how an expectation fails, or returns "". Unlike an invariant, a rule with no value fails.
func unmetIn(env check.Env, t *trace.Trace, e scenario.Expectation) (unmet string, _ []check.Evidence, _ error) {
	if e.Rule != "" {
		switch o := rule.Evaluate(e.Rule, env.RuleInput(t)); {
		case errors.Is(o.Err, rule.ErrTooCostly):
			return "", nil, o.Err
		case o.Err != nil:
			return fmt.Sprintf("this has no value (%v): %s", o.Err, e.Rule), nil, nil
		case o.Violated:
			return "this does not hold: " + e.Rule, env.RuleEvidence(o), nil
		}
		return "", nil, nil
	}
	want, name := field.Decode(e.Object), objects.Metadata(e.Object).Name
	kind, _ := want["kind"].(string)
	var closest []check.Evidence
	for _, o := range existing(t) {
		if o.Ref.Kind != kind || name != "" && o.Ref.Name != name {
			continue
		}
		wrong := mismatches(o.Ref, nil, want, field.Decode(o.Object))
		if len(wrong) == 0 {
			return "", nil, nil
		}
		if closest == nil || len(wrong) < len(closest) {
			closest = wrong
		}
	}
	if closest == nil {
		return fmt.Sprintf("the %s is missing.", kind), []check.Evidence{{Ref: scenario.Ref{Kind: kind, Name: name}, Want: compare.Exists}}, nil
	}
	return fmt.Sprintf("the %s is not as expected.", kind), closest, nil
}

// existing has all that the trace has seen and that is still there: Events too, and what the manifests made.
func existing(t *trace.Trace) (all []trace.Version) {
	latest := map[scenario.Ref]trace.Version{}
	for _, step := range t.Steps {
		for _, v := range step.Versions {
			latest[v.Ref] = v
		}
	}
	maps.DeleteFunc(latest, func(_ scenario.Ref, v trace.Version) bool { return v.Deleted })
	return slices.SortedFunc(maps.Values(latest), func(a, b trace.Version) int { return cmp.Compare(a.Ref.String(), b.Ref.String()) })
}

// mismatches allows more keys than are wanted, and in a list more items, in any order. A null wants the key absent, and an empty list no item.
func mismatches(ref scenario.Ref, at field.Path, want, got any) (wrong []check.Evidence) {
	switch want := want.(type) {
	case field.Object:
		members, isObject := got.(field.Object)
		if len(want) == 0 && !isObject {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(want)) {
			wrong = append(wrong, mismatches(ref, at.Key(key), want[key], members[key])...)
		}
		return wrong
	case []any:
		items, _ := got.([]any)
		isLacking := func(wanted any) bool {
			return !slices.ContainsFunc(items, func(item any) bool { return len(mismatches(ref, nil, wanted, item)) == 0 })
		}
		if !slices.ContainsFunc(want, isLacking) && (len(want) > 0 || len(items) == 0) {
			return nil
		}
	default:
		if want == got {
			return nil
		}
	}
	return []check.Evidence{{Ref: ref, Path: at.String(), Want: want, Got: got}}
}
