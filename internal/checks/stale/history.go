package stale

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
	"github.com/seatrial/seatrial/internal/volatile"
)

// A harm is one thing that happens with the fault, and in no control.
type harm struct {
	symptom, sentence string
	// ofAnyFault is set if it is one symptom whichever fault brings it about.
	ofAnyFault bool
	severity   check.Severity
	evidence   []check.Evidence
	// differences are set if it is about the end.
	differences []compare.Difference
	shortfall   check.Shortfall
}

// A history counts what the operator did on the way.
type history struct {
	// kinds are those that it created, in that order.
	kinds []string
	// creates and peak are by kind. Peak is the most children at one time.
	creates, peak map[string]int
	// deletes has also the claims that Kubernetes deleted. A generated name stands as its pattern.
	deletes map[scenario.Ref]int
	// regenerated counts the changes of a Secret's generated data.
	regenerated map[scenario.Ref]int
	// atEnd are the objects that are left, named as in deletes.
	atEnd sets.Set[scenario.Ref]
}

func historyOf(env check.Env, t *trace.Trace) history {
	h := history{creates: map[string]int{}, peak: map[string]int{}, deletes: map[scenario.Ref]int{}, regenerated: map[scenario.Ref]int{}, atEnd: sets.New[scenario.Ref]()}
	living, count := map[types.UID]trace.Version{}, map[string]int{}
	for _, step := range t.Steps {
		for _, v := range step.Versions {
			kind, isOperator := v.Ref.Kind, v.Writer == trace.Operator
			last, isLiving := living[v.UID]
			switch {
			case trace.IsChatter(kind) || trace.IsLeaderLock(v):
			case v.Created && (isOperator || kind == "PersistentVolumeClaim"):
				if living[v.UID], count[kind] = v, count[kind]+1; isOperator {
					h.creates[kind], h.peak[kind] = h.creates[kind]+1, max(h.peak[kind], count[kind])
				}
				if isOperator && h.creates[kind] == 1 {
					h.kinds = append(h.kinds, kind)
				}
			case !isLiving:
			case v.Deleted || objects.Metadata(v.Object).DeletionTimestamp != nil:
				delete(living, v.UID)
				if count[kind]--; isOperator || kind == "PersistentVolumeClaim" {
					h.deletes[inAnyRun(v)]++
				}
			default:
				if living[v.UID] = v; isOperator && kind == "Secret" && changesGenerated(env, last, v) {
					h.regenerated[v.Ref]++
				}
			}
		}
	}
	for _, v := range living {
		h.atEnd.Insert(inAnyRun(v))
	}
	return h
}

func inAnyRun(v trace.Version) scenario.Ref {
	if prefix := scenario.NamePrefix(objects.Metadata(v.Object).GenerateName); prefix != "" {
		v.Ref.Name = prefix + scenario.AnyEnding
	}
	return v.Ref
}

func changesGenerated(env check.Env, before, after trace.Version) bool {
	now := compare.LeavesOf(after)
	for path, leaf := range compare.LeavesOf(before) {
		if strings.HasPrefix(path, "data") && now[path].Value != nil && now[path].Value != leaf.Value && env.Noise.Masks(compare.KeyOf(after.Ref), path, leaf) {
			return true
		}
	}
	return false
}

func inHistory(env check.Env, steps scenario.Scenario, t *trace.Trace, controls []*trace.Trace) (found []harm) {
	got, usual := historyOf(env, t), historyOf(env, controls[0])
	for _, control := range controls[1:] {
		other := historyOf(env, control)
		raise(usual.creates, other.creates)
		raise(usual.peak, other.peak)
		raise(usual.deletes, other.deletes)
		raise(usual.regenerated, other.regenerated)
	}
	// One revision of a configuration more does no harm, unless it stays.
	twice := slices.DeleteFunc(got.kinds, func(kind string) bool {
		return got.creates[kind] <= usual.creates[kind] || got.peak[kind] <= usual.peak[kind] || usual.peak[kind] == 0 || objects.IsConfig(kind) || kind == "ControllerRevision"
	})
	if len(twice) > 0 { // the later kinds may only follow from the first, as pods do
		kind := twice[0]
		found = append(found, harm{
			symptom: kind + " twice", ofAnyFault: true, severity: check.Error, sentence: fmt.Sprintf("So it makes one %s twice.", kind),
			evidence: []check.Evidence{{Ref: lastCreated(t, kind), Want: fmt.Sprint(usual.peak[kind], " of that kind at most"), Got: got.peak[kind]}},
		})
	}
	for _, ref := range sortedRefs(got.deletes) {
		isSurplus := strings.HasSuffix(ref.Name, scenario.AnyEnding) && got.peak[ref.Kind] > usual.peak[ref.Kind]
		if got.deletes[ref] > usual.deletes[ref] && usual.atEnd.Has(ref) && !isSurplus {
			found = append(found, deleted(ref))
		}
	}
	for _, ref := range sortedRefs(got.regenerated) {
		if usual.regenerated[ref] == 0 { // what a control changes too is only made from generated data
			found = append(found, harm{
				symptom: "generated twice", severity: check.Error, sentence: "So it generates a Secret's data again, which pods may have read by then.",
				evidence: []check.Evidence{{Ref: ref, Path: "data", Want: "(generated once)", Got: "(replaced)"}},
			})
		}
	}
	if evidence := backwards(env, steps, t, controls); len(evidence) > 0 {
		found = append(found, harm{symptom: "status backwards", severity: check.Warning, sentence: "So an older status overwrites a newer one.", evidence: evidence})
	}
	return found
}

// deleted is an error if data goes with the child. Any other is made again, after a short outage.
func deleted(ref scenario.Ref) harm {
	h := harm{
		symptom: "deleted", severity: check.Warning, sentence: fmt.Sprintf("So it deletes a %s that is in use.", ref.Kind),
		evidence: []check.Evidence{{Ref: ref, Want: "(left alone)", Got: "(deleted)"}},
	}
	if ref.Kind == "PersistentVolumeClaim" {
		h.sentence = "So a PersistentVolumeClaim that is in use is deleted, with its data."
	}
	if ref.Kind == "PersistentVolumeClaim" || ref.Kind == "StatefulSet" || ref.Kind == "Secret" {
		h.symptom, h.severity = ref.Kind+" deleted", check.Error
	}
	return h
}

func raise[K comparable](counts, to map[K]int) {
	for key, count := range to {
		counts[key] = max(counts[key], count)
	}
}

func sortedRefs(counts map[scenario.Ref]int) []scenario.Ref {
	return slices.SortedFunc(maps.Keys(counts), func(a, b scenario.Ref) int { return cmp.Compare(a.String(), b.String()) })
}

func lastCreated(t *trace.Trace, kind string) (ref scenario.Ref) {
	for _, step := range t.Steps {
		for _, v := range step.Versions {
			if v.Created && v.Writer == trace.Operator && v.Ref.Kind == kind {
				ref = inAnyRun(v)
			}
		}
	}
	return ref
}

// backwards finds what the operator, with an old version of the resource in its cache, sets back to a value that the status had left
// behind, or to not ready. A part of the status that goes to and fro in a control too, or that ends with that value there, does not count.
func backwards(env check.Env, steps scenario.Scenario, t *trace.Trace, controls []*trace.Trace) (evidence []check.Evidence) {
	isBehind := func(i int) bool {
		held := steps[min(i, len(steps)-1)]
		if held.Fault != nil {
			return held.Fault.Resource == resourceOf(env)
		}
		return held.Hold.What != "" && (held.Hold.Resource == "" || held.Hold.Resource == resourceOf(env))
	}
	end := statusOf(controls[0].Stored(env.Ref))
	usual := sets.New[string]()
	for _, control := range controls {
		for _, e := range reversals(control, env.Ref, func(int) bool { return true }) {
			usual.Insert(e.Path)
		}
	}
	return slices.DeleteFunc(reversals(t, env.Ref, isBehind), func(e check.Evidence) bool { return usual.Has(e.Path) || e.Got == end[e.Path] })
}

// reversals has the first for each path, in the steps that count.
func reversals(t *trace.Trace, resource scenario.Ref, counts func(step int) bool) (found []check.Evidence) {
	var earlier []map[string]any
	var ready []status.Readiness
	for i, step := range t.Steps {
		// One that reads the resource from the API server, and then reports a conflict as an error, knows what it overwrites.
		isBlind := !slices.ContainsFunc(step.Requests, func(r trace.Request) bool { return r.Verb == "get" && r.IsAbout(resource) })
		for _, v := range step.Versions {
			if !v.Ref.Is(resource) {
				continue
			}
			if v.Created {
				earlier = nil
			}
			object := field.Decode(v.Object)
			now := statusOf(object)
			if len(earlier) > 0 && v.Writer == trace.Operator && counts(i) {
				last := earlier[len(earlier)-1]
				for _, path := range slices.Sorted(maps.Keys(last)) {
					saidReady := slices.ContainsFunc(ready, func(r status.Readiness) bool { return r.Plain && (path == r.Path || path == r.Path+".status") })
					isBack := now[path] != last[path] &&
						(isBlind && saidReady || slices.ContainsFunc(earlier, func(old map[string]any) bool { return old[path] == now[path] }))
					if isBack && !slices.ContainsFunc(found, func(e check.Evidence) bool { return e.Path == path }) {
						found = append(found, check.Evidence{Ref: resource, Path: path, Want: last[path], Got: now[path]})
					}
				}
			}
			earlier = append(earlier, now)
			ready = slices.DeleteFunc(status.ReadinessOf(object), func(r status.Readiness) bool { return r.Count })
		}
	}
	return found
}

// statusOf leaves out times, and names a condition by its type.
func statusOf(resource field.Object) map[string]any {
	leaves := map[string]any{}
	for path, value := range field.Leaves(field.Object{"status": resource["status"]}) {
		if text, isText := value.(string); isText && volatile.Time.MatchString(text) {
			continue
		}
		name := path.String()
		if item := path[:len(path)-1]; len(item) > 0 && item[len(item)-1].IsIndex {
			if conditionType, found := field.Get(resource, item.Key("type")); found {
				name = fmt.Sprintf("%s[type=%v].%s", item[:len(item)-1], conditionType, path.LastKey())
			}
		}
		leaves[name] = value
	}
	return leaves
}
