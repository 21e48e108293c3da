package churn

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// A history is the operator's changes to one object, status aside.
type history struct {
	versions []trace.Version
	steps    []int
	// before is the version that came before the last.
	before trace.Version
}

// histories are those from a step on, of objects that came before the rest or have an owner.
func histories(t *trace.Trace, from, rest int) (all []history) {
	places, latest, ofCase := map[scenario.Ref]int{}, map[scenario.Ref]trace.Version{}, map[scenario.Ref]bool{}
	for i, step := range t.Steps {
		for _, v := range step.Versions {
			before := latest[v.Ref]
			// What did not come with the resource is the operator's own, such as a certificate that it issues at each start.
			latest[v.Ref], ofCase[v.Ref] = v, ofCase[v.Ref] || v.Created && (i < rest || len(objects.Metadata(v.Object).OwnerReferences) > 0)
			if !ofCase[v.Ref] || i < from || v.Writer != trace.Operator || v.Status || trace.IsChatter(v.Ref.Kind) {
				continue
			}
			meta, series := objects.Metadata(v.Object), v.Ref
			if prefix := scenario.NamePrefix(meta.GenerateName); prefix != "" {
				series.Name = prefix
			}
			if trace.IsLeaderLock(v) || !v.Created && !v.Deleted && len(field.Changes(contentOf(before), contentOf(v))) == 0 {
				continue
			}
			if _, known := places[series]; !known {
				places[series], all = len(all), append(all, history{})
			}
			h := &all[places[series]]
			h.versions, h.steps, h.before = append(h.versions, v), append(h.steps, i), before
		}
	}
	return all
}

// contentOf keeps the order of lists, which is what often flips.
func contentOf(v trace.Version) field.Object {
	content := field.Decode(v.Object)
	delete(content, "status")
	metadata, _ := content["metadata"].(field.Object)
	delete(metadata, "resourceVersion")
	delete(metadata, "generation")
	return content
}

// isLoop reports whether one object was changed more often than any create needs. A series of generated names is no loop.
func (h history) isLoop() bool {
	const many = 30
	return len(h.versions) >= many && h.versions[0].UID == h.versions[many-1].UID
}

// flips reports whether the object returns to what it was, and then goes on changing.
func (h history) flips() bool {
	const mostCompared = 12
	var earlier []field.Object
	for i, v := range h.versions[:min(mostCompared, len(h.versions))] {
		content := contentOf(v)
		if i < len(h.versions)-1 && slices.ContainsFunc(earlier, func(other field.Object) bool { return reflect.DeepEqual(other, content) }) {
			return true
		}
		earlier = append(earlier, content)
	}
	return false
}

// severity is a warning if the last write only took off what another controller keeps putting in the metadata.
func (h history) severity() check.Severity {
	last := h.versions[len(h.versions)-1]
	after := contentOf(last)
	if h.before.Writer == trace.Operator || last.Created || last.Deleted || slices.ContainsFunc(field.Changes(contentOf(h.before), after), func(path field.Path) bool {
		_, stays := field.Get(after, path)
		return stays || path[0].Key != "metadata"
	}) {
		return check.Error
	}
	return check.Warning
}

// endless finds an object that the operator does not leave alone in a trace of these steps.
// A trigger may itself be a change of input, so apart from a flip only restarts are proof.
func endless(run func(scenario.Scenario) *trace.Trace, steps scenario.Scenario, t *trace.Trace) (history, bool) {
	last := len(steps) - 1
	isEndless := func(h history) bool {
		const unsettledWrites = 10
		return slices.Contains(h.steps, last) && slices.Contains(h.steps, last-1) || h.flips() || t.Last().End == trace.Unsettled && len(h.versions) >= unsettledWrites
	}
	all := historiesAtRest(steps, t)
	// Two restarts can fall within one second, which a timestamp does not tell apart.
	if !slices.ContainsFunc(all, isEndless) && slices.ContainsFunc(all, func(h history) bool { return slices.Max(h.steps) >= last-1 }) {
		slower := slices.Clone(steps)
		slower[last-1].UptimeSeconds, slower[last].UptimeSeconds = 1, 1
		t = run(slower)
		all = historiesAtRest(steps, t)
	}
	if i := slices.IndexFunc(all, isEndless); i >= 0 {
		return all[i], true
	}
	return history{}, false
}

// historiesAtRest returns the worst first.
func historiesAtRest(steps scenario.Scenario, t *trace.Trace) []history {
	rest := max(1, len(steps)-restarts-reconciles)
	from := rest
	if t.Last().End == trace.Unsettled {
		from = len(t.Steps) - 1
	}
	all := histories(t, from, rest)
	slices.SortStableFunc(all, func(a, b history) int {
		return cmp.Or(cmp.Compare(a.severity(), b.severity()), strings.Compare(a.versions[0].Ref.String(), b.versions[0].Ref.String()))
	})
	return all
}

func (h history) violation() check.Violation {
	last := h.versions[len(h.versions)-1]
	v := check.Violation{
		Symptom: "endless " + last.Ref.Kind, Severity: check.Error,
		Message: fmt.Sprintf("With nothing to do, the operator keeps changing the %s.", last.Ref.Kind),
		Fix:     "Build the child from the spec alone: sorted, with no clock and no chance, and with nothing that was read from the child itself.",
	}
	if last.Created || last.Deleted {
		v.Message = fmt.Sprintf("With nothing to do, the operator keeps making or deleting a %s.", last.Ref.Kind)
		v.Objects = []check.Evidence{{Ref: last.Ref, Want: "(left alone)", Got: "(made or deleted again)"}}
		return v
	}
	const most = 3
	before, after := contentOf(h.before), contentOf(last)
	changes := field.Changes(before, after)
	for _, path := range changes[:min(most, len(changes))] {
		want, _ := field.Get(before, path)
		got, _ := field.Get(after, path)
		v.Objects = append(v.Objects, check.Evidence{Ref: last.Ref, Path: path.String(), Want: scalar(want), Got: scalar(got)})
	}
	if v.Severity = h.severity(); v.Severity == check.Warning {
		v.Message = fmt.Sprintf("Each reconcile takes off the %s what another controller then puts back.", last.Ref.Kind)
		v.Fix, v.Keys = "Write only what is yours, and only if it differs. The kit's child.Syncer.Sync does.", []string{check.KeyWiped(last.Ref.Kind)}
	}
	if objects.IsWorkload(last.Ref.Kind) && slices.ContainsFunc(changes, func(p field.Path) bool { return strings.HasPrefix(p.String(), compare.PodTemplate) }) {
		v.Message += " Each change replaces its pods."
		v.Keys = []string{check.KeyRolls(last.Ref)}
	}
	return v
}

// scalar stands in for an empty list or map.
func scalar(content any) any {
	switch content.(type) {
	case []any, field.Object:
		return compare.Exists
	}
	return content
}
