package check

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// A Subject is a sample under test, and what its first creates have shown.
type Subject struct {
	Ref    trial.Ref
	Sample field.Object
	Plan   *cases.Plan
	// Controls are a few edits of any field, whatever the focus. They show what the operator can do at all.
	Controls []cases.Edit
	// Baseline is a patient create of the sample, and Children what that left.
	Baseline *trial.Recording
	Children compare.State
	Noise    compare.Noise
	// Means is the cheapest prod that the operator answers.
	Means trial.Means
	// Dawdles is set once several suspicions have come to nothing, as when a timer brings the rest of each edit.
	Dawdles bool
	// First is set for one sample, which also answers for the children that no sample owns.
	First bool
	// Unrestricted is set if the operator runs as cluster-admin for want of a role.
	Unrestricted bool
	// HasPrevious is set if there is a release to upgrade from.
	HasPrevious bool
	// Outages are the crashes and hangs of the run so far, at any pace.
	Outages []Outage
}

// A Recorder runs cases, side by side if it can.
type Recorder func(...trial.Case) []*trial.Recording

// A Lab is where a check gets its recordings.
type Lab struct {
	*Subject
	// Quick shares recordings between experiments. It may end a step too soon.
	Quick Recorder
	// Patient is set for a confirmation. It runs each case anew, in a new process, with long waits.
	Patient Recorder
	// search is Quick for trying many edits, of which a broken one is passed over.
	search Recorder
	// prodding is set for a quick second look, which ends each case with a prod.
	prodding bool
}

func (l Lab) confirming() bool { return l.Patient != nil }

// record runs a case at the lab's pace.
func (l Lab) record(c trial.Case) *trial.Recording { return l.recordAll(c)[0] }

func (l Lab) recordAll(all ...trial.Case) []*trial.Recording {
	if l.confirming() {
		return l.Patient(all...)
	}
	return l.Quick(all...)
}

// prod is the cheapest, or in a confirmation one that cannot be missed.
func (l Lab) prod() trial.Step {
	if l.confirming() {
		return trial.Step{Verb: trial.Prod}
	}
	return trial.Step{Verb: trial.Prod, Means: l.Means}
}

// insist records a case with a prod after each step of a verb, and returns it
// so. A quick lab spares itself the prods unless the case goes wrong without.
func (l Lab) insist(c trial.Case, verb trial.Verb, wrong func(*trial.Recording) bool) (trial.Case, *trial.Recording) {
	if !l.confirming() {
		if recording := l.record(c); recording.Last().End == trial.Restless || !wrong(recording) {
			return c, recording
		}
	}
	var prodded trial.Case
	for _, step := range c {
		if prodded = append(prodded, step); step.Verb == verb {
			prod := l.prod()
			prod.Hold = step.Hold
			prodded = append(prodded, prod)
		}
	}
	return prodded, l.record(prodded)
}

// afterProds counts the steps up to the given one, with the prods that follow it.
func afterProds(c trial.Case, step int) int {
	for step++; step < len(c) && c[step].Verb == trial.Prod; {
		step++
	}
	return step
}

// hasEffect reports whether an experiment is an edit that made a difference to a child.
func (l Lab) hasEffect(e Experiment, recording *trial.Recording) bool {
	return e.IsEdit() && l.Noise.Differ(compare.StateOf(recording.Until(1)), compare.StateOf(recording))
}

func sortedKeys[V any](all ...map[string]V) (keys []string) {
	for _, m := range all {
		keys = slices.AppendSeq(keys, maps.Keys(m))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// thorough adds, in a confirmation or a second look, the prod that must come before saying "never".
func (l Lab) thorough(c trial.Case) trial.Case {
	if !l.confirming() && !l.prodding {
		return c
	}
	return append(slices.Clone(c), l.prod())
}

// references creates a resource afresh. A confirmation does so twice, since one
// create can differ by chance, and has each reconciled again, as an edited one was.
func (l Lab) references(resource field.Object) []*trial.Recording {
	if !l.confirming() {
		return l.Quick(l.thorough(Create(resource)))
	}
	return l.Patient(l.createAndProd(resource), l.createAndProd(resource))
}

// createAndProd ends with a reconcile that has nothing to do.
func (l Lab) createAndProd(resource field.Object) trial.Case {
	return trial.Case{apply(resource), {Verb: trial.Prod, Means: l.Means}}
}

// Create is the case that only creates the resource.
func Create(resource field.Object) trial.Case { return trial.Case{apply(resource)} }

func apply(resource field.Object) trial.Step {
	return trial.Step{Verb: trial.Apply, Objects: []json.RawMessage{encode(resource)}}
}

func decode(document json.RawMessage) (object field.Object) {
	_ = utiljson.Unmarshal(document, &object) // what is no object has no fields
	return object
}

// resources are the versions of the resource that an experiment applies, in order.
func (e Experiment) resources() (versions []field.Object) {
	for _, step := range e.Steps {
		if step.Verb == trial.Apply && len(step.Objects) > 0 {
			versions = append(versions, decode(step.Objects[0]))
		}
	}
	return versions
}

// last is the resource as the experiment leaves it.
func (e Experiment) last() field.Object {
	versions := e.resources()
	return versions[len(versions)-1]
}

func editExperiment(edit cases.Edit) Experiment {
	return Experiment{Field: edit.Field, Root: edit.Root, Reference: edit.Reference, Steps: trial.Case{apply(edit.Before), apply(edit.After)}}
}

func editExperiments(edits []cases.Edit) (experiments []Experiment) {
	for _, edit := range edits {
		experiments = append(experiments, editExperiment(edit))
	}
	return experiments
}

func (l Lab) editsOf(name string) []cases.Edit {
	return slices.DeleteFunc(slices.Clone(l.Plan.Edits), func(edit cases.Edit) bool { return edit.Field != name })
}

// tryEdits records edits a few at a time, for a check that looks for one of a kind. They cost nothing in
// a run that has the check update. The batches grow, since many jobs may be waiting for the same ones.
func (l Lab) tryEdits(edits []cases.Edit) iter.Seq2[cases.Edit, *trial.Recording] {
	const few = 4
	search := l.search
	if search == nil {
		search = l.Quick
	}
	return func(yield func(cases.Edit, *trial.Recording) bool) {
		for tried := 0; tried < len(edits); {
			batch := edits[tried:min(2*tried+few, len(edits))]
			tried += len(batch)
			var steps []trial.Case
			for _, e := range editExperiments(batch) {
				steps = append(steps, e.Steps)
			}
			for i, recording := range search(steps...) {
				if !yield(batch[i], recording) {
					return
				}
			}
		}
	}
}

// stored is the resource as the API server has it at the end of a recording, or nil.
func (s *Subject) stored(recording *trial.Recording) field.Object {
	version, found := recording.Latest(s.Ref)
	if !found || version.Deleted {
		return nil
	}
	return decode(version.Object)
}

// unusable gives the verdict for recordings that show nothing about a promise other than `panic`.
func unusable(recordings ...*trial.Recording) (Verdict, bool) {
	for _, recording := range recordings {
		last := recording.Last()
		switch _, panicked := panicIn(recording); {
		case panicked:
			return verdictf(Inconclusive, "the operator crashed or panicked"), true
		case recording.Broken != "":
			return verdictf(Inconclusive, "%s", recording.Broken), true
		case last.End == trial.Rejected && webhookDown.MatchString(last.Reason):
			return verdictf(Inconclusive, "%s", last.Reason), true
		case last.End == trial.Rejected:
			return verdictf(Refused, "%s", last.Reason), true
		case last.End == trial.Restless:
			return verdictf(Inconclusive, "the operator never came to rest"), true
		}
	}
	return Verdict{}, false
}

// Usable reports whether a case ran to its end with nothing in the way of a verdict.
func Usable(recording *trial.Recording) bool {
	_, bad := unusable(recording)
	return !bad
}

// IsEdit reports whether the experiment changes a resource that exists.
func (e Experiment) IsEdit() bool {
	return len(e.Steps) > 1 && e.Steps[0].Verb == trial.Apply && e.Steps[1].Verb == trial.Apply && e.Aspect == ""
}

// WellFormed reports whether an experiment that was read from a file can be run.
func (e Experiment) WellFormed() bool {
	return len(e.Steps) > 0 && (e.Probe == nil || len(e.Probe.Path) > 0 && decode(e.Probe.Marked) != nil) && e.Steps[0].Verb == trial.Apply && !slices.ContainsFunc(e.Steps, func(step trial.Step) bool {
		return step.Verb == trial.Apply && (len(step.Objects) != 1 || decode(step.Objects[0]) == nil) || step.Verb == trial.Delete && step.Target == nil ||
			step.Fault != nil && mishapWords[step.Fault.Mishap] == "" || step.UptimeSeconds > longestUptime
	})
}
