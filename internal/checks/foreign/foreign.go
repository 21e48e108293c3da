// Package foreign is the check that what other controllers put on a child stays.
package foreign

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// Check is the check foreign.
var Check = &check.Check{
	Name:    "foreign",
	Promise: "Labels, annotations and finalizers that other controllers put on a child stay.",
	Doc: `Another field manager gives each child an annotation, a label and a finalizer,
and each workload the mark of kubectl rollout restart. The operator then
reconciles, and carries out an edit that changes that very child. Where the
resource leaves its replicas unset, they are raised as an autoscaler would.

The bug: the whole map is replaced. The cloud's load balancer controller and the
operator then undo each other's work, and a restart rolls the pods twice.

    found.SetAnnotations(desired.GetAnnotations())

The fix: use server-side apply, which removes only what you applied before. The
kit's child.Syncer.Sync does. Leave replicas nil where the user set none.`,
	Plan:  planCases,
	Judge: judge,
}

// The questions that it asks.
const (
	othersMarks check.Aspect = "marks"
	autoscaled  check.Aspect = "autoscaled"
)

const (
	foreignKey  = "example.com/foreign"
	restartMark = "the mark of kubectl rollout restart"
)

// A mark is something that another controller leaves on a child.
type mark struct {
	name    string
	path    field.Path
	content any
}

var marks = []mark{
	{"annotations", field.Keys("metadata", "annotations", foreignKey), "kept"},
	{"labels", field.Keys("metadata", "labels", foreignKey), "kept"},
	{"finalizers", field.Keys("metadata", "finalizers"), foreignKey},
	{restartMark, field.Keys("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"), "2020-02-02T02:02:02Z"},
}

func (m mark) isOn(object field.Object) bool {
	content, _ := field.Get(object, m.path)
	list, _ := content.([]any)
	return slices.Contains(list, m.content) || list == nil && content == m.content
}

func markAll(children compare.State, kind string) scenario.Step {
	step := scenario.Step{Verb: scenario.Tamper}
	for _, key := range children.Keys() {
		target := key.InAnyRun(children[key].Ref)
		if key.Kind != kind || slices.ContainsFunc(step.Patches, func(p scenario.Patch) bool { return p.Target == target }) {
			continue
		}
		patch := field.Object{}
		for _, m := range marks {
			switch {
			case m.name == "finalizers": // a merge patch replaces a list
				present, _ := field.Get(field.Decode(children[key].Object()), m.path)
				list, _ := present.([]any)
				patch = field.With(patch, m.path, append(list, m.content))
			case m.path[0].Key == "metadata" || objects.IsWorkload(kind) && kind != "ReplicaSet":
				patch = field.With(patch, m.path, m.content)
			}
		}
		step.Patches = append(step.Patches, scenario.Patch{Target: target, Patch: field.Encode(patch)})
	}
	return step
}

func planCases(env check.Env) (cases []check.Case, _ string) {
	own := env.AllOwnChildren(env.Baseline)
	if len(own) == 0 {
		return nil, "it has no children"
	}
	edits := setup.WorkingEdits(env)
	for _, kind := range own.Kinds() {
		reached := map[compare.Key]bool{}
		for _, edit := range edits {
			known := len(reached)
			for _, key := range edit.Changed {
				if key.Kind == kind {
					reached[key] = true
				}
			}
			if len(reached) > known {
				steps := scenario.Create(edit.Before).Then(markAll(edit.Children, kind), env.Reconcile(), scenario.Applying(edit.After))
				cases = append(cases, check.Case{Aspect: othersMarks, About: kind, Steps: steps})
			}
		}
		if len(reached) == 0 {
			cases = append(cases, check.Case{Aspect: othersMarks, About: kind, Steps: scenario.Create(env.Sample).Then(markAll(own, kind), env.Reconcile())})
		}
	}
	return append(cases, planAutoscaling(env)...), ""
}

// planAutoscaling raises the replicas of each workload for which the resource can leave them unset.
func planAutoscaling(env check.Env) (cases []check.Case) {
	for _, s := range setup.Scalings(env) {
		if s.HasDefault {
			continue
		}
		create := scenario.Create(field.Without(s.Before, s.Path))
		created := env.Explore(create)
		stored := created.Stored(env.Ref)
		if _, defaulted := field.Get(stored, s.Path); defaulted || !env.CarriedOut(created) {
			continue
		}
		scale, children := scenario.Step{Verb: scenario.Tamper}, compare.StateOf(created)
		for _, key := range s.Workloads {
			if workload := children[key]; workload != nil && !hasCount(stored, setup.ReplicasOf(workload)) {
				scale.Patches = append(scale.Patches, setup.Patch(workload.Ref, setup.Replicas, setup.ReplicasOf(workload)+1))
			}
		}
		if len(scale.Patches) > 0 {
			cases = append(cases, check.Case{Field: s.Field, Root: s.Root, Aspect: autoscaled, Steps: create.Then(scale, env.Reconcile())})
		}
	}
	return cases
}

// hasCount reports whether another field of the spec may be what gives a workload its count.
func hasCount(resource field.Object, count int64) bool {
	return slices.ContainsFunc(field.Changes(nil, resource), func(path field.Path) bool {
		content, _ := field.Get(resource, path)
		return content == count && path[0].Key == "spec" && setup.MayCountReplicas(path.String())
	})
}

func judge(env check.Env, c check.Case) check.Verdict {
	const tamperStep = 1
	t := env.Run(c.Steps)
	if verdict, unusable := check.Unusable(t); unusable {
		return verdict
	}
	if len(t.Steps) <= tamperStep {
		return check.Verdict{}
	}
	var lost []check.Evidence
	tried, names, latest := false, sets.New[string](), objects.AtEnd(t)
	for _, marked := range t.Steps[tamperStep].Versions {
		isMarked := marked.Writer == trace.User && slices.ContainsFunc(c.Steps[tamperStep].Patches, func(p scenario.Patch) bool { return p.Target.StandsFor(marked.Ref) })
		child := latest.WithUID(marked.UID)
		if !isMarked || child == nil { // one that is replaced begins anew
			continue
		}
		tried = true
		then, now := field.Decode(marked.Object), field.Decode(child.Object)
		if c.Aspect == autoscaled {
			want, _ := field.Get(then, setup.Replicas)
			if got, _ := field.Get(now, setup.Replicas); got != want {
				lost = append(lost, check.Evidence{Ref: child.Ref, Path: setup.Replicas.String(), Want: want, Got: got})
			}
		}
		for _, m := range marks {
			if m.isOn(then) && !m.isOn(now) {
				lost = append(lost, check.Evidence{Ref: child.Ref, Path: m.path.String(), Want: m.content})
				names.Insert(m.name)
			}
		}
	}
	switch {
	case !tried:
		return check.Verdict{}
	case len(lost) == 0:
		return check.Passed()
	case c.Aspect == autoscaled: // the operator may mean "unset" as a number of its own
		return check.Violates(check.Violation{
			Symptom: string(autoscaled), Severity: check.Warning, Objects: lost, Keys: check.KeysFilledIn(lost),
			Message: "The resource leaves the replicas unset, and the operator still undoes what an autoscaler sets.",
			Fix:     "Leave the workload's replicas nil when the user gave none. If there is a default, put it in the schema.",
		})
	}
	// One way of updating loses the same marks on every kind. The restart mark goes with any of the others.
	if names.Len() > 1 {
		names.Delete(restartMark)
	}
	return check.Violates(check.Violation{
		Symptom: strings.Join(sets.List(names), " "), Severity: check.Error, AnyField: true, Objects: lost, Keys: []string{check.KeyWiped(c.About)},
		Message: fmt.Sprintf("The operator wipes what others put on a child: %s.", strings.Join(sets.List(names), ", ")),
		Fix:     "Write only what is yours, with server-side apply. The kit's child.Syncer.Sync does.",
	})
}
