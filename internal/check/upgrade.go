package check

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/shell"
	"github.com/seatrial/seatrial/internal/trial"
)

var upgrade = &Check{
	Name:    "upgrade",
	Promise: "What the previous release created, this one still manages, and it ends like a fresh install.",
	Doc: `The samples are created under the previous release. Then the new manifests are
applied and the executable is swapped. The children must end like those of a
fresh install; and where a fresh install follows an edit, or repairs a child that
was changed by hand, the upgraded one must too. Pods that the upgrade replaces
are a warning. Give the previous release with --previous-operator and
--previous-install.

The bug: the new release manages only what has a label, which the old one never
set. Every existing installation keeps its old Service for ever.

    if service.Labels["app.kubernetes.io/managed-by"] != "my-operator" {
        return nil
    }

The fix: also know a child by its owner reference, and put the label on it, as
the kit's child.Syncer.Sync does. Never change a selector.`,
	Plan: func(lab Lab) ([]Experiment, string) {
		if !lab.HasPrevious {
			return nil, "no previous release is given"
		}
		steps := trial.Case{apply(lab.Sample), {Verb: trial.Upgrade}}
		return []Experiment{{Aspect: managed, Steps: steps}, {Aspect: restarts, Steps: steps}}, ""
	},
	Judge: judgeUpgrade,
}

// The questions of the check upgrade.
const (
	managed  Aspect = "managed"
	restarts Aspect = "restarts"
)

const upgradeStep = 1

func judgeUpgrade(lab Lab, e Experiment) Verdict {
	upgraded := lab.record(lab.thorough(e.Steps))
	if found, panicked := panicIn(upgraded); panicked && found.step >= upgradeStep && e.Aspect == managed {
		if _, anyway := panicIn(lab.Baseline); !anyway {
			return suspect(Suspicion{
				Cause: "panic " + found.cause(), Severity: Error, AnyField: true, Witnessed: true, Log: found.log,
				Message: "The new release crashes or panics on what the previous one left: " + found.message,
				Fix:     "Expect resources and children as the previous release stored them, without the fields that are new.",
			})
		}
	}
	if verdict, bad := unusable(upgraded); bad {
		return verdict
	}
	old := compare.StateOf(upgraded.Until(upgradeStep))
	if len(old) == 0 {
		return verdictf(Inconclusive, "the previous release makes no children for the sample")
	}
	if e.Aspect == restarts {
		return judgeRestarts(old, compare.StateOf(upgraded))
	}

	fresh := lab.freshLike(e, upgraded)
	if verdict, bad := unusable(fresh...); bad {
		return verdict
	}
	differences := lab.Noise.Differences(compare.Edit{Before: old, After: compare.StateOf(upgraded), Fresh: statesOf(fresh)})
	if len(differences) > 0 {
		if address, is := lab.blocked(upgraded, upgradeStep, lab.Sample, differences); is {
			return blockedBy(address)
		}
	}
	if rejected := rejections(upgraded.Steps[upgradeStep:]...); len(rejected) > 0 && len(rejections(fresh[0].Steps...)) == 0 {
		return suspect(Suspicion{
			Cause: rejected[0].Resource + " rejected " + rejectedField(rejected[0].Error), Severity: Error, AnyField: true, Objects: evidenceOf(differences),
			Message: "The API server rejects the new release's update of what the previous one made: " + rejected[0].Error,
			Fix:     "Keep immutable fields as they are on a child that exists, or replace the child.",
		})
	}
	// To leave alone what Kubernetes does not let change is the right thing to do.
	differences = slices.DeleteFunc(differences, func(d compare.Difference) bool { return immutable[d.Ref.Kind+" "+d.Area] })
	labels := missingLabels(differences, compare.StateOf(fresh[0]))
	stranded, verdict := lab.stranded(e, labels)
	switch {
	case verdict.Outcome != Pass:
		return verdict
	case len(stranded) > 0:
		return suspect(strandedSuspicion(stranded, differences, labels))
	case len(differences) > 0:
		return suspect(unlikeSuspicion(differences))
	}
	return verdict
}

func judgeRestarts(old, upgraded compare.State) Verdict {
	var evidence []Evidence
	var signs []string
	for _, key := range upgraded.Keys() {
		if old[key] == nil || !isWorkload(key.Kind) {
			continue
		}
		before, after := old[key].Leaves(), upgraded[key].Leaves()
		all := maps.Clone(before)
		maps.Copy(all, after)
		for _, path := range slices.Sorted(maps.Keys(all)) {
			if strings.HasPrefix(path, templateArea) && before[path].Value != after[path].Value {
				evidence = append(evidence, Evidence{Ref: old[key].Ref, Path: path, Want: before[path].Value, Got: after[path].Value})
				signs = append(signs, rolls(old[key].Ref))
			}
		}
	}
	if len(evidence) == 0 {
		return Verdict{Outcome: Pass}
	}
	return suspect(Suspicion{
		Cause: string(restarts), Severity: Warning, AnyField: true, Objects: evidence, Signs: signs,
		Message: "Upgrading the operator changes pod templates, and so restarts pods whose resource did not change.",
		Fix:     "If that is meant, say so in the release notes. If not, keep the operator's version out of pod templates.",
	})
}

// missingLabels are those that a fresh install puts on a child, and the upgrade did not.
func missingLabels(differences []compare.Difference, fresh compare.State) map[trial.Ref]map[string]string {
	labels := map[trial.Ref]map[string]string{}
	for _, d := range differences {
		if d.Area != "metadata.labels" || d.Got != nil || fresh[d.Key] == nil {
			continue
		}
		for name, content := range metadataOf(fresh[d.Key].Object()).Labels {
			if d.Path == "metadata.labels."+name || d.Path == fmt.Sprintf("metadata.labels[%q]", name) {
				if labels[d.Ref] == nil {
					labels[d.Ref] = map[string]string{}
				}
				labels[d.Ref][name] = content
			}
		}
	}
	return labels
}

// A strandedChild does not do after the upgrade what it does in a fresh install.
type strandedChild struct {
	Evidence
	// curedByLabel is set if it is managed again once it has its missing labels.
	curedByLabel bool
}

// stranded puts the children of an upgraded install and a fresh one through the same edits and tampering.
func (l Lab) stranded(e Experiment, labels map[trial.Ref]map[string]string) (stranded []strandedChild, _ Verdict) {
	tamper, relabel := trial.Step{Verb: trial.Tamper}, trial.Step{Verb: trial.Tamper}
	for _, key := range l.Children.Keys() {
		ref := l.Children[key].Ref
		if patches := handEdits(l.Children[key]); len(patches) > 0 && !l.Noise.HoldsGenerated(key) {
			tamper.Patches = append(tamper.Patches, patches[0])
		}
		if labels[ref] != nil {
			relabel.Patches = append(relabel.Patches, patchOf(ref, field.Keys("metadata", "labels"), toObject(labels[ref])))
		}
	}
	restart := trial.Step{Verb: trial.Prod}
	edits := l.editsOfEachChild()
	trials := slices.Concat(edits, trial.Case{tamper, restart})
	fresh := l.record(slices.Concat(Create(l.Sample), trials))
	upgraded := l.record(slices.Concat(e.Steps, trials, trial.Case{relabel, restart}))
	if verdict, bad := unusable(fresh, upgraded); bad {
		return nil, verdict
	}

	shift := len(e.Steps) - 1
	inFresh := func(steps int) compare.State { return compare.StateOf(fresh.Until(steps)) }
	inUpgraded := func(steps int) compare.State { return compare.StateOf(upgraded.Until(steps + shift)) }
	repaired, unrepaired, relabelled := compare.StateOf(fresh), inUpgraded(1+len(trials)), compare.StateOf(upgraded)
	for _, key := range unrepaired.Keys() {
		if isTampered(unrepaired[key]) && repaired[key] != nil && !isTampered(repaired[key]) && wasTampered(fresh, repaired[key].Ref) {
			evidence := Evidence{Ref: unrepaired[key].Ref, Want: "(repaired after an edit by hand)", Got: "(left as edited)"}
			stranded = append(stranded, strandedChild{evidence, !isTampered(relabelled[key])})
		}
	}
	for i := range edits {
		before, after := inFresh(i+1), inFresh(i+2)
		for _, d := range l.Noise.Differences(compare.Edit{Before: inUpgraded(i + 1), After: inUpgraded(i + 2), Fresh: []compare.State{after}}) {
			followed := d.Path != "" && before[d.Key] != nil && after[d.Key] != nil && before[d.Key].Leaves()[d.Path].Value != d.Want
			if followed && !slices.ContainsFunc(stranded, func(s strandedChild) bool { return s.Ref == d.Ref }) {
				stranded = append(stranded, strandedChild{Evidence: Evidence{Ref: d.Ref, Path: d.Path, Want: d.Want, Got: d.Got}})
			}
		}
	}
	return stranded, Verdict{Outcome: Pass}
}

func wasTampered(recording *trial.Recording, ref trial.Ref) bool {
	return slices.ContainsFunc(recording.Steps, func(step trial.StepRecord) bool {
		_, found := byHand(step, ref)
		return found
	})
}

func toObject(labels map[string]string) field.Object {
	object := field.Object{}
	for name, content := range labels {
		object[name] = content
	}
	return object
}

// editsOfEachChild picks edits of the sample that between them change as many children as they can.
func (l Lab) editsOfEachChild() (steps trial.Case) {
	const mostTries = 16
	edits := slices.DeleteFunc(slices.Clone(l.Controls), func(edit cases.Edit) bool {
		return !reflect.DeepEqual(edit.Before, l.Sample) || pauseSwitch.MatchString(edit.Field)
	})
	reached := map[compare.Key]bool{}
	for edit, recording := range l.tryEdits(edits[:min(mostTries, len(edits))]) {
		if _, bad := unusable(recording); bad || len(rejections(recording.Steps...)) > 0 {
			continue
		}
		before, after, known := compare.StateOf(recording.Until(1)), compare.StateOf(recording), len(reached)
		for key, child := range before {
			if after[key] != nil && l.Noise.Differ(compare.State{key: child}, compare.State{key: after[key]}) {
				reached[key] = true
			}
		}
		if len(reached) > known {
			steps = append(steps, apply(edit.After), apply(l.Sample))
		}
	}
	return steps
}

func strandedSuspicion(stranded []strandedChild, differences []compare.Difference, labels map[trial.Ref]map[string]string) Suspicion {
	// A reconcile that stops at one child strands the rest too. The one that lacks a label comes first.
	lead := stranded[max(0, slices.IndexFunc(stranded, func(s strandedChild) bool { return labels[s.Ref] != nil }))]
	s := Suspicion{
		Cause: "stranded " + lead.Ref.String(), Severity: Error, AnyField: true, Objects: evidenceOf(differences),
		Message: fmt.Sprintf("The %s, made by the previous release, is no longer managed.", lead.Ref),
		Fix:     "Know an older child by its owner reference, and adopt it, as the kit's child.Syncer.Sync does.",
	}
	for _, child := range stranded {
		s.Objects = append(s.Objects, child.Evidence)
	}
	if labels[lead.Ref] == nil {
		return s
	}
	s.Message += " It lacks the label " + strings.Join(assignments(labels[lead.Ref]), " and ") + "."
	if lead.curedByLabel || lead.Path != "" {
		s.Fix += " Until then, this belongs in the release notes:"
		for _, child := range stranded {
			if ref := child.Ref; labels[ref] != nil {
				s.Fix += "\n" + labelCommand(ref, labels[ref])
			}
		}
	}
	return s
}

func assignments(labels map[string]string) (all []string) {
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, name+"="+labels[name])
	}
	return all
}

// labelCommand needs no quotes for labels and namespaces, which allow no special character. Names of some kinds do.
func labelCommand(ref trial.Ref, labels map[string]string) string {
	words := append([]string{"kubectl label", strings.ToLower(ref.Kind), shell.Word(ref.Name)}, assignments(labels)...)
	if ref.Namespace != "" {
		words = append(words, "--namespace", ref.Namespace)
	}
	return strings.Join(words, " ")
}

// unlikeSuspicion is about children that differ from a fresh install's, and are not known to be stranded.
func unlikeSuspicion(differences []compare.Difference) Suspicion {
	i := slices.IndexFunc(differences, func(d compare.Difference) bool { return !strings.HasPrefix(d.Area, "metadata.") })
	lead := differences[max(0, i)]
	s := Suspicion{
		Cause: "unlike " + lead.Ref.Kind + " " + lead.Area, Severity: Error, AnyField: true, Objects: evidenceOf(differences),
		Message: fmt.Sprintf("After the upgrade, %s of the %s is not as in a fresh install.", lead.Area, lead.Ref),
		Fix:     "Apply the whole child on every reconcile, as the kit's child.Syncer.Sync does.",
	}
	switch {
	case lead.Path == "" && lead.Want == nil:
		s.Message = fmt.Sprintf("The %s, made by the previous release, is left as an orphan.", lead.Ref)
		s.Fix = "Delete the children that this release no longer makes. The kit's child.Syncer.Sync prunes those that it has applied; older ones need a delete of their own."
	case lead.Path == "":
		s.Message = fmt.Sprintf("The %s of a fresh install is not made for a resource that exists.", lead.Ref)
	case i < 0: // labels and annotations alone change no behaviour that was seen
		s.Severity = Warning
	}
	return s
}
