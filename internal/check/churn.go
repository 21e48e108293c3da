package check

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

var churn = &Check{
	Name:       "churn",
	Whole:      true,
	Passive:    true,
	OfRestless: true,
	Promise:    "With nothing to do, it does nothing: no endless writes, no pods rolled without cause.",
	Doc: `A resource at rest is reconciled again and again, also by new processes of the
operator. A child that keeps changing is an error. Writes that change nothing are
a warning, and so are pods that a change of the replica count alone replaces.
A heartbeat in status, and leases, are no bug.

The bug: a list is built from a Go map, and comes out in another order each time.
Each order is a new pod template.

    for name, value := range spec.Env {
        env = append(env, corev1.EnvVar{Name: name, Value: value})
    }

The fix: build children from the spec alone: sorted, with no clock and no chance.
Write only what differs, as the kit's child.Syncer.Sync does.`,
	Plan:   planChurn,
	Review: reviewChurn,
	Judge:  judgeChurn,
}

// The questions of the check churn.
const (
	atRest     Aspect = "at-rest"
	idleWrites Aspect = "idle-writes"
	scaledUp   Aspect = "scaled-up"
)

// A rest is two cheap prods, and then three restarts, of which the first may catch up with the prods.
const cheapProds, restartProds = 2, 3

func (l Lab) thenRest(steps trial.Case) trial.Case {
	cheap := trial.Step{Verb: trial.Prod, Means: l.Means}
	if l.Means == trial.Restart { // an operator that writes nothing at rest seems to answer no prod
		cheap.Means = trial.Annotation
	}
	return slices.Concat(steps, slices.Repeat(trial.Case{cheap}, cheapProds), slices.Repeat(trial.Case{{Verb: trial.Prod, Means: trial.Restart}}, restartProds))
}

func (l Lab) restAfter(edit cases.Edit) Experiment {
	e := editExperiment(edit)
	e.Aspect, e.Steps = atRest, l.thenRest(e.Steps)
	return e
}

func planChurn(lab Lab) ([]Experiment, string) {
	rest := lab.thenRest(Create(lab.Sample))
	experiments := []Experiment{{Aspect: atRest, Steps: rest}}
	if lab.Baseline.Last().End != trial.Settled {
		return experiments, ""
	}
	experiments = append(experiments, Experiment{Aspect: idleWrites, Steps: rest[:1+cheapProds]})
	if len(lab.own(lab.Baseline)) == 0 {
		return experiments, ""
	}
	// What an operator copies from the resource's own metadata may meet its bookkeeping there.
	if i := slices.IndexFunc(lab.knownEdits(), func(edit cases.Edit) bool { return edit.Field == "metadata.annotations" }); i >= 0 {
		experiments = append(experiments, lab.restAfter(lab.knownEdits()[i]))
	}
	if reaches := lab.reaches(); len(reaches) > 0 {
		experiments = append(experiments, lab.restAfter(reaches[0].Edit))
	}
	for _, s := range lab.scalings() {
		e := editExperiment(s.Edit)
		e.Aspect = scaledUp
		experiments = append(experiments, e)
	}
	return experiments, ""
}

// reviewChurn follows up edits after which the operator changed one child many times.
func reviewChurn(lab Lab, seen Seen) (experiments []Experiment) {
	const many, most = 4, 6
	for steps, recording := range seen {
		e := Experiment{Steps: steps}
		if len(experiments) == most || len(steps) != 2 || !e.IsEdit() || len(recording.Steps) != 2 {
			continue
		}
		changes := field.Changes(e.resources()[0], e.last())
		if len(changes) > 0 && slices.ContainsFunc(histories(recording, 1, len(steps)), func(h history) bool { return len(h.versions) >= many }) {
			name := lab.fieldAt(changes[0])
			experiments = append(experiments, lab.restAfter(cases.Edit{Field: name, Root: name, Before: e.resources()[0], After: e.last()}))
		}
	}
	return experiments
}

// fieldAt is the field of the plan that holds a path, so that no finding is named after a key that seatrial made up.
func (l Lab) fieldAt(path field.Path) string {
	for end := len(path); end > 0; end-- {
		if name := path[:end].String(); slices.ContainsFunc(l.Plan.Fields, func(f cases.Field) bool { return f.Name == name }) {
			return name
		}
	}
	return path.String()
}

func judgeChurn(lab Lab, e Experiment) Verdict {
	if e.Aspect == atRest && len(e.Steps) <= cheapProds+restartProds {
		return verdictf(Inconclusive, "the experiment has no rest")
	}
	recording := lab.record(e.Steps)
	if e.Aspect == atRest && recording.Broken == "" {
		if h, found := lab.endless(e.Steps, recording); found {
			s := endlessSuspicion(h)
			if s.AnyField = true; e.Field != "" {
				ofSample := lab.thenRest(Create(lab.Sample))
				also, anyway := lab.endless(ofSample, lab.Quick(ofSample)[0])
				s.AnyField = anyway && endlessSuspicion(also).Cause == s.Cause
			}
			return suspect(s)
		}
	}
	if verdict, bad := unusable(recording); bad {
		return verdict
	}
	switch e.Aspect {
	case idleWrites:
		return judgeIdleWrites(recording)
	case scaledUp:
		return lab.judgeScaling(recording)
	}
	return Verdict{Outcome: Pass}
}

// A history is the operator's changes to one object, status aside.
type history struct {
	versions []trial.Version
	steps    []int
	// before is the version that came before the last.
	before trial.Version
}

// histories are those from a step on, of objects that came before the rest or have an owner.
func histories(recording *trial.Recording, from, rest int) (all []history) {
	places, latest, ofCase := map[trial.Ref]int{}, map[trial.Ref]trial.Version{}, map[trial.Ref]bool{}
	for i, step := range recording.Steps {
		for _, v := range step.Versions {
			before := latest[v.Ref]
			// What did not come with the resource is the operator's own, such as a certificate that it issues at each start.
			latest[v.Ref], ofCase[v.Ref] = v, ofCase[v.Ref] || v.Created && (i < rest || len(metadataOf(v.Object).OwnerReferences) > 0)
			if !ofCase[v.Ref] || i < from || v.Writer != trial.Operator || v.Status || trial.IsChatter(v.Ref.Kind) {
				continue
			}
			meta, series := metadataOf(v.Object), v.Ref
			if prefix := trial.NamePrefix(meta.GenerateName); prefix != "" {
				series.Name = prefix
			}
			if trial.IsLeaderLock(v) || !v.Created && !v.Deleted && len(field.Changes(contentOf(before), contentOf(v))) == 0 {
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
func contentOf(v trial.Version) field.Object {
	content := decode(v.Object)
	delete(content, "status")
	metadata, _ := content["metadata"].(field.Object)
	delete(metadata, "resourceVersion")
	delete(metadata, "generation")
	return content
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
func (h history) severity() Severity {
	last := h.versions[len(h.versions)-1]
	after := contentOf(last)
	if h.before.Writer == trial.Operator || last.Created || last.Deleted || slices.ContainsFunc(field.Changes(contentOf(h.before), after), func(path field.Path) bool {
		_, stays := field.Get(after, path)
		return stays || path[0].Key != "metadata"
	}) {
		return Error
	}
	return Warning
}

// endless finds an object that the operator does not leave alone. A prod by
// annotation is a change of input, so apart from a flip only restarts are proof.
func (l Lab) endless(steps trial.Case, recording *trial.Recording) (history, bool) {
	const restlessWrites = 10
	from, last := max(1, len(steps)-restartProds-cheapProds), len(steps)-1
	rest := from
	restless := recording.Last().End == trial.Restless
	if restless {
		from = len(recording.Steps) - 1
	}
	all := histories(recording, from, rest)
	slices.SortStableFunc(all, func(a, b history) int { return strings.Compare(a.versions[0].Ref.String(), b.versions[0].Ref.String()) })
	slices.SortStableFunc(all, func(a, b history) int { return cmp.Compare(a.severity(), b.severity()) })
	for _, h := range all {
		once, twice := slices.Contains(h.steps, last), slices.Contains(h.steps, last-1)
		// Two quick restarts can fall within one second, which a time does not tell apart.
		if once && twice || (once || twice) && !l.confirming() || h.flips() || restless && len(h.versions) >= restlessWrites {
			return h, true
		}
	}
	return history{}, false
}

func endlessSuspicion(h history) Suspicion {
	last := h.versions[len(h.versions)-1]
	s := Suspicion{
		Cause: "endless " + last.Ref.Kind, Severity: Error,
		Message: fmt.Sprintf("With nothing to do, the operator keeps changing the %s.", last.Ref.Kind),
		Fix:     "Build the child from the spec alone: sorted, with no clock and no chance, and with nothing that was read from the child itself.",
	}
	if last.Created || last.Deleted {
		s.Message = fmt.Sprintf("With nothing to do, the operator keeps making or deleting a %s.", last.Ref.Kind)
		s.Objects = []Evidence{{Ref: last.Ref, Want: "(left alone)", Got: "(made or deleted again)"}}
		return s
	}
	const most = 3
	before, after := contentOf(h.before), contentOf(last)
	changes := field.Changes(before, after)
	for _, path := range changes[:min(most, len(changes))] {
		want, _ := field.Get(before, path)
		got, _ := field.Get(after, path)
		s.Objects = append(s.Objects, Evidence{Ref: last.Ref, Path: path.String(), Want: scalar(want), Got: scalar(got)})
	}
	if s.Severity = h.severity(); s.Severity == Warning {
		s.Message = fmt.Sprintf("Each reconcile takes off the %s what another controller then puts back.", last.Ref.Kind)
		s.Fix, s.Signs = "Write only what is yours, and only if it differs. The kit's child.Syncer.Sync does.", []string{wiped(last.Ref.Kind)}
	}
	if isWorkload(last.Ref.Kind) && slices.ContainsFunc(changes, func(p field.Path) bool { return strings.HasPrefix(p.String(), templateArea) }) {
		s.Message += " Each change replaces its pods."
		s.Signs = []string{rolls(last.Ref)}
	}
	return s
}

// scalar stands in for an empty list or map.
func scalar(content any) any {
	switch content.(type) {
	case []any, field.Object:
		return compare.Exists
	}
	return content
}

const templateArea = "spec.template."

// rolls is the sign of a workload whose pods are replaced without cause.
func rolls(workload trial.Ref) string { return workload.String() + " rolls" }

func judgeIdleWrites(recording *trial.Recording) Verdict {
	idle := func(step trial.StepRecord) (writes []trial.Request) {
		for _, r := range step.Requests {
			inVain := r.Code < http.StatusBadRequest || r.Verb == "create" && r.Code == http.StatusConflict || r.Verb == "delete" && r.Code == http.StatusNotFound
			asks := r.DryRun || strings.HasSuffix(r.Resource, "reviews") || r.Subresource != ""
			if r.Writes() && !r.Changed && inVain && !asks && !r.IsChatter() && !slices.ContainsFunc(writes, func(w trial.Request) bool { return w.Target() == r.Target() }) {
				writes = append(writes, r)
			}
		}
		return writes
	}
	if len(recording.Steps) <= cheapProds {
		return Verdict{}
	}
	var evidence []Evidence
	earlier, children := idle(recording.Steps[cheapProds-1]), survivors(recording)
	for _, r := range idle(recording.Last()) {
		if slices.ContainsFunc(earlier, func(w trial.Request) bool { return w.Target() == r.Target() }) {
			ref := trial.Ref{Kind: r.Resource, Namespace: r.Namespace, Name: r.Name}
			if about := children.where(func(o *object) bool { return isAbout(r, o.Ref) }); len(about) > 0 {
				ref = about[0].Ref
			}
			evidence = append(evidence, Evidence{Ref: ref, Want: "(no write)", Got: "(" + r.Verb + " that changes nothing)"})
		}
	}
	if len(evidence) == 0 {
		return Verdict{Outcome: Pass}
	}
	return suspect(Suspicion{
		Cause: string(idleWrites), Severity: Warning, Objects: evidence,
		Message: fmt.Sprintf("The operator sends writes that change nothing: %d in each reconcile of each resource.", len(evidence)),
		Fix:     "Compare with the cached child first, and write only if it differs. The kit's child.Syncer.Sync sends nothing at rest.",
	})
}

func (l Lab) judgeScaling(recording *trial.Recording) Verdict {
	s := Suspicion{
		Cause: string(scaledUp), Severity: Warning,
		Message: "Raising the replica count alone replaces the pods that were running.",
		Fix:     "Keep the count, and configuration that only new pods need, out of the pod template and its checksum.",
	}
	earlier, now := survivors(recording.Until(1)), survivors(recording)
	before, after := compare.StateOf(recording.Until(1)), compare.StateOf(recording)
	for _, key := range l.rescaled(recording) {
		replaced := earlier.pods().where(func(pod *object) bool {
			root := earlier.root(pod)
			return root != nil && root.UID == before[key].UID && now.pods().withUID(pod.UID) == nil
		})
		if len(replaced) == 0 {
			continue
		}
		for _, d := range l.Noise.Forgetting().Changes(key, before[key].Leaves(), after[key].Leaves()) {
			if strings.HasPrefix(d.Path, templateArea) {
				s.Objects = append(s.Objects, Evidence{Ref: before[key].Ref, Path: d.Path, Want: d.Want, Got: d.Got})
			}
		}
		s.Objects = append(s.Objects, Evidence{Ref: replaced[0].Ref, Want: "(kept)", Got: "(replaced)"})
	}
	if len(s.Objects) == 0 {
		return Verdict{Outcome: Pass, Effect: true}
	}
	rest := l.thenRest(Create(l.Sample))
	if h, found := l.endless(rest, l.Quick(rest)[0]); found && h.severity() == Error && isWorkload(h.versions[0].Ref.Kind) {
		return verdictf(Inconclusive, "the operator keeps changing the workload in any case")
	}
	return suspect(s)
}
