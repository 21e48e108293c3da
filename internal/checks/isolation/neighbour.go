package isolation

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// bothCreated is the number of steps that create the two resources.
const bothCreated = 2

func judgeNeighbour(env check.Env, c check.Case) check.Verdict {
	own, _ := env.Baseline.Latest(env.Ref)
	refOf := func(step scenario.Step) scenario.Ref {
		ref := own.Ref
		ref.Name, ref.Namespace = objects.Metadata(step.Objects[0]).Name, cmp.Or(step.Namespace, ref.Namespace)
		return ref
	}
	createdIn := slices.IndexFunc(c.Steps, func(step scenario.Step) bool { return step.Verb == scenario.Apply && refOf(step) != own.Ref })
	if createdIn < 0 || len(c.Steps) <= bothCreated || c.Steps[1].Verb != scenario.Apply {
		return check.CannotTell("the case has no second resource")
	}
	// Left alone, the neighbour shows which objects are its own, and which it writes to in any case.
	traces := env.RunAll(c.Steps, scenario.Scenario{c.Steps[createdIn], {Verb: scenario.Reconcile}})
	if verdict, unusable := check.Unusable(traces...); unusable {
		return verdict
	}
	env.Ref = own.Ref
	p := pairing{env: env, neighbour: refOf(c.Steps[createdIn]), together: traces[0], alone: traces[1], childrenAlone: compare.StateOf(traces[1]), createdIn: createdIn}
	both := p.together.Until(bothCreated)

	// An operator may refuse a second resource. One that tries to create the first one's child has not.
	var attempt *check.Attempt
	collides := slices.ContainsFunc(both.Last().Requests, func(r trace.Request) bool { return r.Verb == "create" && r.Code == http.StatusConflict })
	if second := refOf(c.Steps[1]); !ownsAny(both, second) && !collides {
		attempt = &check.Attempt{Steps: c.Steps[:bothCreated], Trace: both, From: 1, Resource: second, Shortfall: check.Mishandled}
	}
	if len(p.childrenAlone) == 0 { // the operator does not watch that namespace, or serves one name only
		return check.Verdict{Doubt: attempt}
	}
	v := cmp.Or(p.overwritten(), p.crossedSelector(both))
	if v != nil {
		v.Scene = c.Steps[:bothCreated]
	} else if v = p.touched(); v == nil {
		return check.Verdict{Outcome: check.Pass, Doubt: attempt}
	}
	v.Attempt = attempt
	return check.Violates(*v)
}

// A pairing has traces of a neighbour together with the sample, and alone.
type pairing struct {
	env             check.Env
	neighbour       scenario.Ref
	together, alone *trace.Trace
	childrenAlone   compare.State
	// createdIn is the step that creates the neighbour.
	createdIn int
}

// shared reports whether each of the two makes this child when it is alone.
func (p pairing) shared(ref scenario.Ref) bool {
	key := compare.KeyOf(ref)
	return p.env.Children[key] != nil && p.childrenAlone[key] != nil
}

// sharedChildren leaves out those of other samples, which are there in every case.
func (p pairing) sharedChildren() compare.State {
	shared, ownersOf := compare.State{}, objects.Owners(p.env.Baseline, p.env.Ref)
	spec := field.Encode(field.Without(p.env.Sample, field.Keys("metadata")))
	for key, child := range p.childrenAlone {
		if ours := p.env.Children[key]; ours != nil && !strings.Contains(key.Name, "*") && key.Kind != "Job" {
			// A name that the sample's spec gives is shared by our doing.
			if _, anothers := ownersOf(ours.Object()); !anothers && !bytes.Contains(spec, []byte(strconv.Quote(key.Name))) && !p.isSharedBySpec(child.Ref) {
				shared[key] = child
			}
		}
	}
	return shared
}

func (p pairing) isSharedBySpec(ref scenario.Ref) bool {
	return setup.IsNamedBySpec(p.env, ref) && p.env.Explore(createAs(p.env, setup.OtherName)).Stored(ref) != nil
}

// overwritten finds a shared child that serves only one of the two.
func (p pairing) overwritten() *check.Violation {
	shared, both := p.sharedChildren(), compare.StateOf(p.together.Until(bothCreated))
	for _, key := range shared.Keys() {
		if both[key] == nil {
			continue
		}
		for _, d := range p.env.Noise.Changes(key, p.env.Children[key].Leaves(), shared[key].Leaves()) {
			got := both[key].Leaves()[d.Path].Value
			lost := map[bool]any{true: d.Got, false: d.Want}[got == d.Want]
			// A digest of what they share differs too, so only a value with a name in it is proof.
			text := d.Path + fmt.Sprint(lost)
			names := strings.Contains(text, p.env.Ref.Name) || strings.Contains(text, p.neighbour.Name) || p.neighbour.Namespace != "" && strings.Contains(text, p.neighbour.Namespace+".")
			if (got == d.Want || got == d.Got) && lost != nil && names && !strings.HasPrefix(d.Path, "metadata.") {
				return &check.Violation{
					Symptom: "shares " + key.Kind, Severity: check.Error, Objects: []check.Evidence{{Ref: both[key].Ref, Path: d.Path, Want: lost, Got: got}},
					Message: fmt.Sprintf("Two resources get one and the same %s, which serves only one of them.", both[key].Ref),
					Fix:     "Put the resource's name in the child's name, and its namespace too if the child is elsewhere.",
				}
			}
		}
	}
	return nil
}

func (p pairing) crossedSelector(both *trace.Trace) *check.Violation {
	all := objects.AtEnd(both)
	separate := all.Where(func(o *objects.Object) bool { root := all.Root(o); return root != nil && !p.shared(root.Ref) })
	v := &check.Violation{Severity: check.Error, Fix: "Put the resource's name among the labels of its pods, and in every selector."}
	pods := separate.Pods()
	for _, child := range separate.Where(func(o *objects.Object) bool { return o.Creator == trace.Operator }) {
		selector := selectorOf(child)
		others := pods.Where(func(pod *objects.Object) bool {
			return selector.Matches(labels.Set(pod.Meta.Labels)) && pod.Ref.Namespace == child.Ref.Namespace && p.isNeighbours(all.Root(pod)) != p.isNeighbours(child)
		})
		if len(others) > 0 {
			v.Objects = append(v.Objects, check.Evidence{Ref: child.Ref, Path: "spec.selector", Want: "(only its own pods)", Got: selector.String()})
		}
	}
	if len(v.Objects) == 0 {
		return nil
	}
	slices.SortFunc(v.Objects, func(a, b check.Evidence) int { return strings.Compare(a.Ref.String(), b.Ref.String()) })
	v.Symptom = "selector " + v.Objects[0].Ref.Kind
	v.Message = fmt.Sprintf("The selector of a %s also matches the pods of another resource.", v.Objects[0].Ref.Kind)
	return v
}

// isNeighbours is for a child that is not shared.
func (p pairing) isNeighbours(child *objects.Object) bool {
	key := compare.KeyOf(child.Ref)
	return child.CreatedIn == p.createdIn && p.env.Children[key] == nil
}

func selectorOf(child *objects.Object) labels.Selector {
	content, _ := field.Get(field.Decode(child.Object), field.Keys("spec", "selector"))
	members, _ := content.(field.Object)
	if child.Ref.Kind == "Service" {
		members = field.Object{"matchLabels": members}
	} else if !objects.IsWorkload(child.Ref.Kind) && child.Ref.Kind != "PodDisruptionBudget" {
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
func (p pairing) touched() *check.Violation {
	all, shared := objects.AtEnd(p.together.Until(p.createdIn+1)), p.sharedChildren()
	var anyway []scenario.Ref
	for _, v := range p.alone.Last().Versions {
		if !v.Status && !bytes.Contains(v.Object, []byte(scenario.TriggerMark)) { // a trigger that it copies is no habit of its own
			anyway = append(anyway, v.Ref)
		}
	}
	var evidence []check.Evidence
	for _, step := range p.together.Steps[p.createdIn+1:] {
		for _, v := range step.Versions {
			o := all.WithUID(v.UID)
			root := all.Root(o)
			if root == nil || slices.Contains(anyway, root.Ref) || slices.Contains(anyway, v.Ref) || root.Ref.Kind == "Job" ||
				slices.ContainsFunc(evidence, func(e check.Evidence) bool { return e.Ref == v.Ref }) {
				continue
			}
			isShared := o == root && shared[compare.KeyOf(v.Ref)] != nil
			switch {
			case v.Deleted && (isShared || p.isNeighbours(root) && (o == root || v.Writer == trace.Operator)):
				evidence = append(evidence, check.Evidence{Ref: v.Ref, Want: compare.Exists})
			case v.Writer == trace.Operator && !v.Status && p.isNeighbours(root):
				if changes := p.env.Noise.Forgetting().Changes(compare.Key{}, compare.LeavesOf(o.Version), compare.LeavesOf(v)); len(changes) > 0 {
					evidence = append(evidence, check.Evidence{Ref: v.Ref, Path: changes[0].Path, Want: changes[0].Want, Got: changes[0].Got})
				} else if objects.Metadata(v.Object).DeletionTimestamp != nil {
					evidence = append(evidence, check.Evidence{Ref: v.Ref, Want: compare.Exists})
				}
			}
		}
	}
	if len(evidence) == 0 {
		return nil
	}
	slices.SortFunc(evidence, func(a, b check.Evidence) int { return strings.Compare(a.Ref.String(), b.Ref.String()) })
	verb := map[bool]string{true: "deletes", false: "changes"}[evidence[0].Path == ""]
	return &check.Violation{
		Symptom: verb + " " + evidence[0].Ref.Kind, Severity: check.Error, Objects: evidence,
		Message: fmt.Sprintf("What is done to one resource %s a %s that another needs.", verb, evidence[0].Ref.Kind),
		Fix:     "Find children by their owner, or by namespace and whole name. Keep a shared child for as long as any resource needs it.",
	}
}
