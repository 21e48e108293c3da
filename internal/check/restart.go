package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/trial"
)

var restart = &Check{
	Name:    "restart",
	Whole:   true,
	Promise: "Killed after any one write, it still reaches the same end.",
	Doc: `For a create, an edit and a delete, the operator is killed after each of its
writes in turn, and started again. A write also fails with a conflict or a 500,
and one succeeds while its reply is lost. The end must equal the undisturbed one.

The bug: one write decides whether another is made. After a crash between the
two, the first is done, and the second never happens.

    if changed := r.updateConfigMap(ctx, cluster); changed {
        r.restartPods(ctx, cluster)
    }

The fix: decide each write from the spec and from what is there now, never from
what this reconcile did. Here: put a checksum of the configuration in the pod
template. The kit's child.Syncer.Sync applies every child each time.`,
	Plan:  planRestart,
	Judge: judgeRestart,
}

// The check restart has one question.
const disturbed Aspect = "disturbed"

// A write is one that changed something, and the fault that would find it again.
type write struct {
	trial.Fault
	request trial.Request
	// repeated is set if the like of it was also sent in vain.
	repeated bool
}

// writesOf names those of a step whose object has the same name in every case, and counts the rest by their resource.
func writesOf(step trial.StepRecord, named compare.State) (writes []write) {
	var earlier []trial.Request
	for _, r := range step.Requests {
		if !r.Changed || r.IsChatter() {
			continue
		}
		isLock := func(v trial.Version) bool { return isAbout(r, v.Ref) && trial.IsLeaderLock(v) }
		if earlier = append(earlier, r); slices.ContainsFunc(step.Versions, isLock) {
			continue
		}
		fault := trial.Fault{Verb: r.Verb, Resource: r.Resource, Subresource: r.Subresource}
		if slices.ContainsFunc(named.Keys(), func(key compare.Key) bool { return isAbout(r, named[key].Ref) }) {
			fault.Name = r.Name
		}
		for _, other := range earlier {
			if fault.Matches(other) {
				fault.Nth++
			}
		}
		writes = append(writes, write{fault, r, anyRequest([]trial.StepRecord{step}, func(other trial.Request) bool {
			return fault.Matches(other) && !other.Changed && other.At < r.At
		})})
	}
	return writes
}

func faulted(step trial.Step, fault trial.Fault, mishap trial.Mishap) trial.Step {
	fault.Mishap, step.Fault = mishap, &fault
	return step
}

func planRestart(lab Lab) (experiments []Experiment, _ string) {
	all := []trial.Case{lab.createAndDelete(lab.Sample)}
	if lab.First { // the samples are created together
		all = append(all, Create(lab.Sample))
	}
	if reaches := lab.reaches(); len(reaches) > 0 {
		// A new configuration and the pods that must read it are the two writes that most often belong together.
		// A label of the resource may reach more children, and is no configuration.
		i := slices.IndexFunc(reaches, func(r reach) bool {
			return !isMetadata(r.Field) && len(r.changed) > 1 && slices.ContainsFunc(r.changed, func(key compare.Key) bool { return isConfig(key.Kind) })
		})
		all = append(all, editExperiment(reaches[max(0, i)].Edit).Steps)
	}
	for i, recording := range lab.Quick(all...) {
		steps, last := all[i], len(all[i])-1
		if _, bad := unusable(recording); bad {
			continue
		}
		writes := writesOf(recording.Steps[last], lab.own(recording.Until(1)))
		add := func(w write, mishap trial.Mishap) {
			experiments = append(experiments, Experiment{Aspect: disturbed, Steps: append(slices.Clone(steps[:last]), faulted(steps[last], w.Fault, mishap))})
		}
		for k, w := range writes {
			// How often a status is written depends on timing. The write that follows marks the same place in every run.
			if w.Subresource == "status" && k+1 < len(writes) && writes[k+1].Subresource == "" && !writes[k+1].repeated {
				add(writes[k+1], trial.KillBefore)
			} else {
				add(w, trial.Kill)
			}
		}
		// Only an update carries a resourceVersion, and so can conflict.
		if i := slices.IndexFunc(writes, func(w write) bool { return w.Verb == "update" && !w.repeated }); i >= 0 {
			add(writes[i], trial.Conflict)
		}
		if proper := slices.DeleteFunc(slices.Clone(writes), func(w write) bool { return w.Subresource != "" }); len(proper) > 0 {
			add(proper[len(proper)-1], trial.Failure)
			// To make an object twice is the danger, and greatest for one that has no fixed name.
			add(proper[max(0, slices.IndexFunc(proper, func(w write) bool { return w.Verb == "create" && w.Name == "" }))], trial.LostReply)
		}
	}
	if len(experiments) == 0 {
		return nil, "the operator writes nothing of its own for it"
	}
	return experiments, ""
}

func judgeRestart(lab Lab, e Experiment) Verdict {
	last := len(e.Steps) - 1
	if e.Steps[last].Fault == nil {
		return verdictf(Inconclusive, "the experiment has no fault")
	}
	// A fault with no mishap makes a second, undisturbed case.
	calm, control := slices.Clone(e.Steps), slices.Clone(e.Steps)
	calm[last].Fault, control[last].Fault = nil, &trial.Fault{}
	all := []trial.Case{e.Steps, calm, control}
	if !lab.confirming() {
		if recordings := lab.Quick(e.Steps, calm); len(lab.unlikeEnd(recordings[0], recordings[1:])) == 0 {
			return struckVerdict(recordings, last)
		}
	}
	for i := range all {
		all[i] = append(slices.Clone(all[i]), lab.prod())
	}
	recordings := lab.recordAll(all...)
	differences := lab.unlikeEnd(recordings[0], recordings[1:])
	if verdict := struckVerdict(recordings, last); verdict.Outcome != Pass || len(differences) == 0 {
		return verdict
	}
	if address, found := first(news(hosts(Dials(recordings[0].Steps...)), hosts(Dials(recordings[1].Steps...)))); found {
		return blockedBy(address)
	}
	lead := leadOf(differences)
	if lab.confirming() { // a crash meets many races, and a finding has to replay
		again := lab.unlikeEnd(lab.record(all[0]), recordings[1:])
		if len(again) == 0 || leadOf(again).Ref.Kind != lead.Ref.Kind || leadOf(again).Area != lead.Area {
			return verdictf(Inconclusive, "each run of it ends in another way")
		}
	}
	s := Suspicion{
		Cause: lead.Ref.Kind + " " + lead.Area, Severity: Error, AnyField: true, Objects: evidenceOf(differences),
		Message: fmt.Sprintf("%s of the %s never ends as it does undisturbed.", lead.Area, lead.Ref.Kind),
		Fix:     "Decide each write from the spec and from what is there now, not from what this reconcile has just done. The kit's child.Syncer.Sync does.",
	}
	// A field that arrives undisturbed is not one that another check finds stale, even if they are neighbours.
	if !slices.ContainsFunc(differences, func(d compare.Difference) bool { return d.Path != "" }) {
		s.Signs = signsOf(differences)
	}
	switch {
	case lead.Path == "" && lead.Want == nil:
		s.Cause, s.Message = s.Cause+"left", fmt.Sprintf("a %s is left that is not there undisturbed.", lead.Ref.Kind)
		s.Fix = "Give each child a name that follows from the resource, and record what you are about to make before you make it."
	case lead.Path == "":
		s.Cause, s.Message = s.Cause+"absent", fmt.Sprintf("the %s is never made.", lead.Ref.Kind)
	}
	s.Message = "After a crash or a failed write, " + s.Message
	return suspect(s)
}

// leadOf prefers a whole object that is missing or left, which says more than any field.
func leadOf(differences []compare.Difference) compare.Difference {
	return differences[max(0, slices.IndexFunc(differences, func(d compare.Difference) bool { return d.Path == "" }))]
}

// struckVerdict is a pass, if the recordings can be used and the first one's fault met its write.
func struckVerdict(recordings []*trial.Recording, step int) Verdict {
	if verdict, bad := unusable(recordings...); bad {
		verdict.Outcome = Inconclusive // a webhook that died with the operator refuses nothing
		return verdict
	}
	if !recordings[0].Steps[step].Struck {
		return Verdict{}
	}
	return Verdict{Outcome: Pass}
}

// unlikeEnd compares the children, and of the resource itself whether it exists, its finalizers and its readiness.
func (l Lab) unlikeEnd(recording *trial.Recording, references []*trial.Recording) []compare.Difference {
	differences := l.Noise.Unlike(compare.StateOf(recording), statesOf(references)...)
	got, want := l.outline(recording), l.outline(references[0])
	dials := len(Dials(recording.Steps...)) > 0
	for _, path := range sortedKeys(want, got) {
		agreed := !slices.ContainsFunc(references, func(r *trial.Recording) bool { return l.outline(r)[path] != want[path] })
		// Where a failed dial cuts reconciles short, the status is whatever the last whole one saw.
		if agreed && got[path] != want[path] && (want[path] != nil && !dials || !strings.HasPrefix(path, "status")) {
			area, _, _ := strings.Cut(path, "[")
			differences = append(differences, compare.Difference{Ref: l.Ref, Path: path, Area: area, Want: want[path], Got: got[path]})
		}
	}
	return differences
}

func (l Lab) outline(recording *trial.Recording) map[string]any {
	resource := l.stored(recording)
	if resource == nil {
		return nil
	}
	outline := map[string]any{"": compare.Exists}
	for _, finalizer := range metadataOf(encode(resource)).Finalizers {
		outline[fmt.Sprintf("metadata.finalizers[%q]", finalizer)] = finalizer
	}
	for _, c := range claimsOf(resource) {
		outline[c.path] = c.value
	}
	return outline
}
