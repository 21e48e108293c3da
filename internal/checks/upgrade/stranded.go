package upgrade

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/shell"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// childLabels are labels by the child that should have them.
type childLabels map[scenario.Ref]map[string]string

// missingLabels are those that a fresh install puts on a child, and the upgrade did not.
func missingLabels(differences []compare.Difference, fresh compare.State) childLabels {
	labels := childLabels{}
	for _, d := range differences {
		if d.Area != "metadata.labels" || d.Got != nil || fresh[d.Key] == nil {
			continue
		}
		for name, content := range objects.Metadata(fresh[d.Key].Object()).Labels {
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
	check.Evidence
	// curedByLabel is set if it is managed again once it has its missing labels.
	curedByLabel bool
}

// strandedChildren puts an upgraded install and a fresh one through the same edits, of the resource and by hand.
func strandedChildren(env check.Env, c check.Case, labels childLabels) (stranded []strandedChild, _ check.Verdict) {
	tamper, relabel := scenario.Step{Verb: scenario.Tamper}, scenario.Step{Verb: scenario.Tamper}
	for _, key := range env.Children.Keys() {
		ref := env.Children[key].Ref
		if patches := setup.HandEdits(env.Children[key]); len(patches) > 0 && !env.Noise.HoldsGenerated(key) {
			tamper.Patches = append(tamper.Patches, patches[0])
		}
		if labels[ref] != nil {
			relabel.Patches = append(relabel.Patches, setup.Patch(ref, field.Keys("metadata", "labels"), labels[ref]))
		}
	}
	restart, edits := scenario.Reconciling(scenario.Restart), editsOfEachChild(env)
	trials := edits.Then(tamper, restart)
	both := env.RunAll(scenario.Create(env.Sample).Then(trials...), c.Steps.Then(trials...).Then(relabel, restart))
	if verdict, unusable := check.Unusable(both...); unusable {
		return nil, verdict
	}

	fresh, upgraded := both[0], both[1]
	inFresh := func(steps int) compare.State { return compare.StateOf(fresh.Until(1 + steps)) }
	inUpgraded := func(steps int) compare.State { return compare.StateOf(upgraded.Until(len(c.Steps) + steps)) }
	repaired, unrepaired, relabelled := compare.StateOf(fresh), inUpgraded(len(trials)), compare.StateOf(upgraded)
	for _, key := range unrepaired.Keys() {
		if isTampered(unrepaired[key]) && repaired[key] != nil && !isTampered(repaired[key]) && wasTampered(fresh, repaired[key].Ref) {
			evidence := check.Evidence{Ref: unrepaired[key].Ref, Want: "(repaired after an edit by hand)", Got: "(left as edited)"}
			stranded = append(stranded, strandedChild{evidence, !isTampered(relabelled[key])})
		}
	}
	for i := range edits {
		before, after := inFresh(i), inFresh(i+1)
		for _, d := range env.Noise.Differences(compare.Edit{Before: inUpgraded(i), After: inUpgraded(i + 1), Fresh: []compare.State{after}}) {
			followed := d.Path != "" && before[d.Key] != nil && after[d.Key] != nil && before[d.Key].Leaves()[d.Path].Value != d.Want
			if followed && !slices.ContainsFunc(stranded, func(s strandedChild) bool { return s.Ref == d.Ref }) {
				stranded = append(stranded, strandedChild{Evidence: check.Evidence{Ref: d.Ref, Path: d.Path, Want: d.Want, Got: d.Got}})
			}
		}
	}
	return stranded, check.Passed()
}

func isTampered(child *compare.Child) bool {
	return child != nil && compare.State{{}: child}.Mentions(scenario.Tampered)
}

func wasTampered(t *trace.Trace, ref scenario.Ref) bool {
	return slices.ContainsFunc(t.Steps, func(step trace.Step) bool {
		_, found := step.ByUser(ref)
		return found
	})
}

// editsOfEachChild picks edits of the sample that between them change as many children as they can. Each is undone again.
func editsOfEachChild(env check.Env) (steps scenario.Scenario) {
	const mostTries = 16
	edits := slices.DeleteFunc(slices.Clone(env.Controls), func(edit plan.Edit) bool { return !reflect.DeepEqual(edit.Before, env.Sample) })
	reached := map[compare.Key]bool{}
	for edit, t := range env.TryEdits(edits[:min(mostTries, len(edits))]) {
		if !check.IsUsable(t) || len(trace.Rejections(t.Steps...)) > 0 {
			continue
		}
		before, after, known := compare.StateOf(t.Until(1)), compare.StateOf(t), len(reached)
		for key, child := range before {
			if after[key] != nil && env.Noise.Differ(compare.State{key: child}, compare.State{key: after[key]}) {
				reached[key] = true
			}
		}
		if len(reached) > known {
			steps = append(steps, scenario.Applying(edit.After), scenario.Applying(env.Sample))
		}
	}
	return steps
}

func strandedViolation(stranded []strandedChild, differences []compare.Difference, labels childLabels) check.Violation {
	// A reconcile that stops at one child strands the rest too. The one that lacks a label comes first.
	lead := stranded[max(0, slices.IndexFunc(stranded, func(s strandedChild) bool { return labels[s.Ref] != nil }))]
	v := check.Violation{
		Symptom: "stranded " + lead.Ref.String(), Severity: check.Error, AnyField: true, Objects: check.EvidenceOf(differences),
		Message: fmt.Sprintf("The %s, made by the previous release, is no longer managed.", lead.Ref),
		Fix:     "Know an older child by its owner reference, and adopt it, as the kit's child.Syncer.Sync does.",
	}
	for _, child := range stranded {
		v.Objects = append(v.Objects, child.Evidence)
	}
	if labels[lead.Ref] == nil {
		return v
	}
	v.Message += " It lacks the label " + strings.Join(assignments(labels[lead.Ref]), " and ") + "."
	if lead.curedByLabel || lead.Path != "" {
		v.Fix += " Until then, this belongs in the release notes:"
		for _, child := range stranded {
			if ref := child.Ref; labels[ref] != nil {
				v.Fix += "\n" + labelCommand(ref, labels[ref])
			}
		}
	}
	return v
}

func assignments(labels map[string]string) (all []string) {
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, name+"="+labels[name])
	}
	return all
}

// labelCommand needs no quotes for labels and namespaces, which allow no special character. Names of some kinds do.
func labelCommand(ref scenario.Ref, labels map[string]string) string {
	words := append([]string{"kubectl label", strings.ToLower(ref.Kind), shell.Word(ref.Name)}, assignments(labels)...)
	if ref.Namespace != "" {
		words = append(words, "--namespace", ref.Namespace)
	}
	return strings.Join(words, " ")
}
