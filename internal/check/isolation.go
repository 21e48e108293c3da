package check

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

var isolation = &Check{
	Name:    "isolation",
	Whole:   true,
	Patient: true,
	Promise: "Two resources never touch each other's objects, and a long name works or is refused.",
	Doc: `The sample gets a neighbour: in its namespace, with a name that begins like its
own, and under its very name in another namespace. It is then edited and deleted,
which must leave the neighbour's objects alone. No selector may match the other's
pods. A child that both share is no bug, if it lasts as long as either does. The
longest name that the API server accepts must work, or be refused in a condition.

The bug: objects are found by a label that holds the name, in every namespace.

    r.List(ctx, &pods, client.MatchingLabels{"instance": cluster.Name})

The fix: put the resource's name in each child's name and each selector, list in
its namespace only, and delete only what it owns, as the kit's child.Syncer.Sync
does. Limit the name with a CEL rule: size(self.metadata.name) <= 50.`,
	Plan:  planIsolation,
	Judge: judgeIsolation,
}

// The questions of the check isolation.
const (
	neighbour Aspect = "neighbour"
	longName  Aspect = "long-name"
)

const otherName = "bystander"

var nameField = field.Keys("metadata", "name")

func planIsolation(lab Lab) (experiments []Experiment, _ string) {
	if len(lab.Children) == 0 {
		return nil, "the operator makes no children"
	}
	create, then := apply(lab.Sample), trial.Case{{Verb: trial.Delete, Target: &lab.Ref}}
	reaches := lab.reaches()
	if i := slices.IndexFunc(reaches, func(r reach) bool { return reflect.DeepEqual(r.Before, lab.Sample) }); i >= 0 {
		then = slices.Insert(then, 0, apply(reaches[i].After))
	}
	// Either may come first, since that one tends to own what they share.
	pairs := []trial.Case{{apply(field.With(lab.Sample, nameField, otherName)), create}, {create, apply(field.With(lab.Sample, nameField, lab.Ref.Name+"-two"))}}
	if version, _ := lab.Baseline.Latest(lab.Ref); version.Ref.Namespace != "" {
		pairs = append(pairs, trial.Case{{Verb: trial.Apply, Objects: create.Objects, Namespace: "elsewhere"}, create})
	}
	for _, pair := range pairs {
		experiments = append(experiments, Experiment{Aspect: neighbour, Steps: slices.Concat(pair, then)})
	}

	named := func(length int) trial.Case {
		return Create(field.With(lab.Sample, nameField, (lab.Ref.Name + strings.Repeat("-long", length))[:length-1]+"x"))
	}
	rejected := func(length int) bool { return lab.Quick(named(length))[0].Last().End == trial.Rejected }
	longest, shortest := validation.DNS1123SubdomainMaxLength, len(lab.Ref.Name)
	if rejected(longest) {
		longest = shortest + sort.Search(longest-shortest, func(i int) bool { return rejected(shortest + 1 + i) })
	}
	if longest > shortest {
		experiments = append(experiments, Experiment{Aspect: longName, Steps: named(longest)})
	}
	return experiments, ""
}

// about is the lab with another resource in the place of the one under test.
func (l Lab) about(ref trial.Ref) Lab {
	subject := *l.Subject
	subject.Ref, l.Subject = ref, &subject
	return l
}

func judgeIsolation(lab Lab, e Experiment) Verdict {
	if e.Aspect == longName {
		return judgeLongName(lab, e)
	}
	own, _ := lab.Baseline.Latest(lab.Ref)
	refOf := func(step trial.Step) trial.Ref {
		ref := own.Ref
		if ref.Name = metadataOf(step.Objects[0]).Name; step.Namespace != "" {
			ref.Namespace = step.Namespace
		}
		return ref
	}
	const bothMade = 2
	born := slices.IndexFunc(e.Steps, func(step trial.Step) bool { return step.Verb == trial.Apply && refOf(step) != own.Ref })
	if born < 0 || len(e.Steps) <= bothMade {
		return verdictf(Inconclusive, "the experiment has no second resource")
	}
	// Left alone, the neighbour shows which objects are its own, and which it writes to in any case.
	recordings := lab.recordAll(e.Steps, trial.Case{e.Steps[born], lab.prod()})
	if verdict, bad := unusable(recordings...); bad {
		return verdict
	}
	p := pairing{lab: lab.about(own.Ref), other: lab.about(refOf(e.Steps[born])), recording: recordings[0], alone: recordings[1], born: born}
	both := p.recording.Until(bothMade)
	for _, l := range []Lab{p.lab, p.other} {
		if objection, found := first(news(l.objections(both, 0), p.lab.objections(lab.Baseline, 0), p.other.objections(p.alone, 0))); found && !collides.MatchString(objection) {
			return verdictf(Refused, "%s", objection)
		}
	}
	if len(compare.StateOf(p.alone)) == 0 { // the operator does not watch that namespace
		return Verdict{}
	}
	if s := cmp.Or(p.overwritten(), p.crossedSelector(both)); s != nil {
		s.Scene = e.Steps[:bothMade]
		return suspect(*s)
	}
	if s := p.touched(); s != nil {
		return suspect(*s)
	}
	return Verdict{Outcome: Pass}
}

// A pairing is a recording of the sample beside a neighbour.
type pairing struct {
	lab, other       Lab
	recording, alone *trial.Recording
	// born is the step that makes the neighbour.
	born int
}

// shared reports whether each of the two makes this child when it is alone.
func (p pairing) shared(ref trial.Ref) bool {
	key := compare.KeyOf(ref)
	return p.lab.Children[key] != nil && compare.StateOf(p.alone)[key] != nil
}

// sharedChildren leaves out those of other samples, which are there in every case.
func (p pairing) sharedChildren() compare.State {
	shared, ownersOf := compare.State{}, p.lab.owners(p.lab.Baseline)
	for key, child := range compare.StateOf(p.alone) {
		if ours := p.lab.Children[key]; ours != nil && !strings.Contains(key.Name, "*") && key.Kind != "Job" {
			// A name that the sample's spec gives is shared by our doing.
			if _, anothers := ownersOf(ours); !anothers && !bytes.Contains(encode(field.Without(p.lab.Sample, field.Keys("metadata"))), []byte(strconv.Quote(key.Name))) {
				shared[key] = child
			}
		}
	}
	return shared
}

// overwritten finds a shared child that serves only one of the two.
func (p pairing) overwritten() *Suspicion {
	shared, both := p.sharedChildren(), compare.StateOf(p.recording.Until(2))
	for _, key := range shared.Keys() {
		if both[key] == nil {
			continue
		}
		for _, d := range p.lab.Noise.Changes(key, p.lab.Children[key].Leaves(), shared[key].Leaves()) {
			got := both[key].Leaves()[d.Path].Value
			lost := map[bool]any{true: d.Got, false: d.Want}[got == d.Want]
			// A digest of what they share differs too, so only a value with a name in it is proof.
			text := d.Path + fmt.Sprint(lost)
			names := strings.Contains(text, p.lab.Ref.Name) || strings.Contains(text, p.other.Ref.Name) || p.other.Ref.Namespace != "" && strings.Contains(text, p.other.Ref.Namespace+".")
			if (got == d.Want || got == d.Got) && lost != nil && names && !strings.HasPrefix(d.Path, "metadata.") {
				return &Suspicion{
					Cause: "shares " + key.Kind, Severity: Error, Objects: []Evidence{{Ref: both[key].Ref, Path: d.Path, Want: lost, Got: got}},
					Message: fmt.Sprintf("Two resources get one and the same %s, which serves only one of them.", both[key].Ref),
					Fix:     "Put the resource's name in the child's name, and its namespace too if the child is elsewhere.",
				}
			}
		}
	}
	return nil
}

func (p pairing) crossedSelector(both *trial.Recording) *Suspicion {
	all := survivors(both)
	separate := all.where(func(o *object) bool { root := all.root(o); return root != nil && !p.shared(root.Ref) })
	s := &Suspicion{Severity: Error, Fix: "Put the resource's name among the labels of its pods, and in every selector."}
	for _, child := range separate.where(func(o *object) bool { return o.maker == trial.Operator }) {
		selector := selectorOf(child)
		others := separate.pods().where(func(pod *object) bool {
			return p.isNeighbours(all.root(pod)) != p.isNeighbours(child) && pod.Ref.Namespace == child.Ref.Namespace && selector.Matches(labels.Set(pod.meta.Labels))
		})
		if len(others) > 0 {
			s.Objects = append(s.Objects, Evidence{Ref: child.Ref, Path: "spec.selector", Want: "(only its own pods)", Got: selector.String()})
		}
	}
	if len(s.Objects) == 0 {
		return nil
	}
	slices.SortFunc(s.Objects, func(a, b Evidence) int { return strings.Compare(a.Ref.String(), b.Ref.String()) })
	s.Cause = "selector " + s.Objects[0].Ref.Kind
	s.Message = fmt.Sprintf("The selector of a %s also matches the pods of another resource.", s.Objects[0].Ref.Kind)
	return s
}

// isNeighbours is for a child that is not shared.
func (p pairing) isNeighbours(child *object) bool {
	key := compare.KeyOf(child.Ref)
	return child.born == p.born && p.lab.Children[key] == nil
}

func selectorOf(child *object) labels.Selector {
	content, _ := field.Get(decode(child.Object), field.Keys("spec", "selector"))
	members, _ := content.(field.Object)
	if child.Ref.Kind == "Service" {
		members = field.Object{"matchLabels": members}
	} else if !isWorkload(child.Ref.Kind) && child.Ref.Kind != "PodDisruptionBudget" {
		return labels.Nothing()
	}
	var typed metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(members, &typed) == nil {
		if selector, err := metav1.LabelSelectorAsSelector(&typed); err == nil && !selector.Empty() {
			return selector
		}
	}
	return labels.Nothing()
}

// touched finds what the sample's steps did to the neighbour's objects.
func (p pairing) touched() *Suspicion {
	all, shared := survivors(p.recording.Until(p.born+1)), p.sharedChildren()
	var anyway []trial.Ref
	for _, v := range p.alone.Last().Versions {
		if !v.Status && !bytes.Contains(v.Object, []byte(trial.ProdMark)) { // a prod that it copies is no habit of its own
			anyway = append(anyway, v.Ref)
		}
	}
	var evidence []Evidence
	for _, step := range p.recording.Steps[p.born+1:] {
		for _, v := range step.Versions {
			o := all.withUID(v.UID)
			root := all.root(o)
			if root == nil || slices.Contains(anyway, root.Ref) || slices.Contains(anyway, v.Ref) || root.Ref.Kind == "Job" ||
				slices.ContainsFunc(evidence, func(e Evidence) bool { return e.Ref == v.Ref }) {
				continue
			}
			isShared := o == root && shared[compare.KeyOf(v.Ref)] != nil
			switch {
			case v.Deleted && (isShared || p.isNeighbours(root) && (o == root || v.Writer == trial.Operator)):
				evidence = append(evidence, Evidence{Ref: v.Ref, Want: compare.Exists})
			case v.Writer == trial.Operator && !v.Status && p.isNeighbours(root):
				if changes := p.lab.Noise.Forgetting().Changes(compare.Key{}, compare.LeavesOf(o.Version), compare.LeavesOf(v)); len(changes) > 0 {
					evidence = append(evidence, Evidence{Ref: v.Ref, Path: changes[0].Path, Want: changes[0].Want, Got: changes[0].Got})
				} else if metadataOf(v.Object).DeletionTimestamp != nil {
					evidence = append(evidence, Evidence{Ref: v.Ref, Want: compare.Exists})
				}
			}
		}
	}
	if len(evidence) == 0 {
		return nil
	}
	slices.SortFunc(evidence, func(a, b Evidence) int { return strings.Compare(a.Ref.String(), b.Ref.String()) })
	verb := map[bool]string{true: "deletes", false: "changes"}[evidence[0].Path == ""]
	return &Suspicion{
		Cause: verb + " " + evidence[0].Ref.Kind, Severity: Error, Objects: evidence,
		Message: fmt.Sprintf("What is done to one resource %s a %s that another needs.", verb, evidence[0].Ref.Kind),
		Fix:     "Find children by their owner, or by namespace and whole name. Keep a shared child for as long as any resource needs it.",
	}
}

func judgeLongName(lab Lab, e Experiment) Verdict {
	ref := lab.Ref
	ref.Name = metadataOf(e.Steps[0].Objects[0]).Name
	long := lab.about(ref)
	recording := lab.record(lab.thorough(e.Steps))
	if verdict, bad := unusable(recording); bad {
		return verdict
	}
	if objection, found := first(news(long.objections(recording, 0), lab.objections(lab.Baseline, 0))); found {
		return verdictf(Refused, "%s", objection)
	}
	s := Suspicion{
		Cause: string(longName), Severity: Error,
		Message: fmt.Sprintf("A name of %d characters is accepted, and then does not work, and nothing tells the user.", len(ref.Name)),
		Fix:     "Limit the name with a CEL rule on the CRD, such as size(self.metadata.name) <= 50, or shorten it with a hash in names and labels.",
	}
	if message, bad := lab.badValue(recording.Steps...); bad {
		s.Log = []string{strings.ReplaceAll(message, ref.Name, "NAME")}
		return suspect(s)
	}
	// A controller that cannot make pods says so only on the workload.
	all := survivors(recording)
	for _, workload := range all.where(func(o *object) bool { return o.maker == trial.Operator && isWorkload(o.Ref.Kind) }) {
		replicas, _ := field.Get(decode(workload.Object), replicasField)
		if wanted, _ := replicas.(int64); wanted > 0 && len(all.pods().where(func(pod *object) bool { return all.root(pod) == workload })) == 0 {
			s.Objects = append(s.Objects, Evidence{Ref: workload.Ref, Want: "(has pods)", Got: "(none can be made)"})
		}
	}
	if len(s.Objects) > 0 && len(survivors(lab.Baseline).pods()) > len(all.pods()) {
		return suspect(s)
	}
	line, fails := lab.lastingError(recording.Steps...)
	if lab.ownsAny(lab.Baseline) && !long.ownsAny(recording) {
		other := lab.Ref
		other.Name = otherName
		short := lab.record(lab.thorough(Create(field.With(lab.Sample, nameField, otherName))))
		if !lab.about(other).ownsAny(short) { // it serves one name only, so the length is not to blame
			return Verdict{}
		}
		if s.Objects = []Evidence{{Ref: ref, Want: "(has children)", Got: "(has none)"}}; fails {
			s.Log = []string{line}
		}
		return suspect(s)
	}
	if fails {
		return verdictf(Inconclusive, "the operator fails on it: %s", line)
	}
	return Verdict{Outcome: Pass}
}

func (l Lab) ownsAny(recording *trial.Recording) bool {
	ownersOf := l.owners(recording)
	for _, child := range compare.StateOf(recording) {
		if this, _ := ownersOf(child); this {
			return true
		}
	}
	return false
}
