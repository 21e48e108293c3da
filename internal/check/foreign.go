package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

var foreign = &Check{
	Name:    "foreign",
	Whole:   true,
	Promise: "What other controllers put on a child (annotations, labels, finalizers, an autoscaler's replicas) stays.",
	Doc: `Another field manager gives each child an annotation, a label and a finalizer,
and each workload the mark of kubectl rollout restart. The operator then
reconciles, and carries out an edit that changes that very child. Where the
resource leaves its replicas unset, they are raised as an autoscaler would.

The bug: the whole map is replaced. The cloud's load balancer controller and the
operator then undo each other's work, and a restart rolls the pods twice.

    found.SetAnnotations(desired.GetAnnotations())

The fix: use server-side apply, which removes only what you applied before. The
kit's child.Syncer.Sync does. Leave replicas nil where the user set none.`,
	Plan:  planForeign,
	Judge: judgeForeign,
}

// The questions of the check foreign.
const (
	othersMarks Aspect = "marks"
	autoscaled  Aspect = "autoscaled"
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

func markAll(children compare.State, kind string) trial.Step {
	step := trial.Step{Verb: trial.Tamper}
	for _, key := range children.Keys() {
		if key.Kind != kind {
			continue
		}
		patch := field.Object{}
		for _, m := range marks {
			switch {
			case m.name == "finalizers": // a merge patch replaces a list
				present, _ := field.Get(decode(children[key].Object()), m.path)
				list, _ := present.([]any)
				patch = field.With(patch, m.path, append(list, m.content))
			case m.path[0].Key == "metadata" || isWorkload(kind) && kind != "ReplicaSet":
				patch = field.With(patch, m.path, m.content)
			}
		}
		step.Patches = append(step.Patches, trial.Patch{Target: children[key].Ref, Patch: encode(patch)})
	}
	return step
}

func planForeign(lab Lab) (experiments []Experiment, _ string) {
	own := lab.own(lab.Baseline)
	if len(own) == 0 {
		return nil, "it has no children"
	}
	prod, reaches := trial.Step{Verb: trial.Prod, Means: lab.Means}, lab.reaches()
	for _, kind := range kindsOf(own) {
		reached := map[compare.Key]bool{}
		for _, r := range reaches {
			known := len(reached)
			for _, key := range r.changed {
				if key.Kind == kind {
					reached[key] = true
				}
			}
			if len(reached) > known {
				steps := trial.Case{apply(r.Before), markAll(r.before, kind), prod, apply(r.After)}
				experiments = append(experiments, Experiment{Aspect: othersMarks, About: kind, Steps: steps})
			}
		}
		if len(reached) == 0 {
			experiments = append(experiments, Experiment{Aspect: othersMarks, About: kind, Steps: trial.Case{apply(lab.Sample), markAll(own, kind), prod}})
		}
	}
	for _, s := range lab.scalings() {
		if s.HasDefault {
			continue
		}
		unset := field.Without(s.Before, s.path)
		created := lab.Quick(Create(unset))[0]
		if _, defaulted := field.Get(lab.stored(created), s.path); defaulted || !lab.carriedOut(created) {
			continue
		}
		scale, children := trial.Step{Verb: trial.Tamper}, compare.StateOf(created)
		for _, key := range s.workloads {
			if workload := children[key]; workload != nil {
				replicas, _ := replicasOf(workload).(int64)
				if hasCount(lab.stored(created), replicas) { // another field gives it
					continue
				}
				scale.Patches = append(scale.Patches, patchOf(workload.Ref, replicasField, replicas+1))
			}
		}
		if len(scale.Patches) > 0 {
			experiments = append(experiments, Experiment{Field: s.Field, Root: s.Root, Aspect: autoscaled, Steps: trial.Case{apply(unset), scale, prod}})
		}
	}
	return experiments, ""
}

func hasCount(resource field.Object, count int64) bool {
	return slices.ContainsFunc(field.Changes(nil, resource), func(path field.Path) bool {
		content, _ := field.Get(resource, path)
		return content == count && path[0].Key == "spec" && namesCount.MatchString(path.String())
	})
}

func judgeForeign(lab Lab, e Experiment) Verdict {
	const tamperStep = 1
	recording := lab.record(e.Steps)
	if verdict, bad := unusable(recording); bad {
		return verdict
	}
	if len(recording.Steps) <= tamperStep {
		return Verdict{}
	}
	var lost []Evidence
	var names []string
	tried, latest := false, survivors(recording)
	for _, patch := range e.Steps[tamperStep].Patches {
		marked, found := byHand(recording.Steps[tamperStep], patch.Target)
		child := latest.withUID(marked.UID)
		if !found || child == nil { // one that is replaced begins anew
			continue
		}
		tried = true
		then, now := decode(marked.Object), decode(child.Object)
		if e.Aspect == autoscaled {
			want, _ := field.Get(then, replicasField)
			if got, _ := field.Get(now, replicasField); got != want {
				lost = append(lost, Evidence{Ref: child.Ref, Path: replicasField.String(), Want: want, Got: got})
			}
		}
		for _, m := range marks {
			if m.isOn(then) && !m.isOn(now) {
				if lost = append(lost, Evidence{Ref: child.Ref, Path: m.path.String(), Want: m.content}); !slices.Contains(names, m.name) {
					names = append(names, m.name)
				}
			}
		}
	}
	switch {
	case !tried:
		return Verdict{}
	case len(lost) == 0:
		return Verdict{Outcome: Pass}
	case e.Aspect == autoscaled: // the operator may mean "unset" as a number of its own
		return suspect(Suspicion{
			Cause: string(autoscaled), Severity: Warning, Objects: lost, Signs: filledIn(lost),
			Message: "The resource leaves the replicas unset, and the operator still undoes what an autoscaler sets.",
			Fix:     "Leave the workload's replicas nil when the user gave none. If there is a default, put it in the schema.",
		})
	}
	// One way of updating loses the same marks on every kind. The restart mark goes with any of the others.
	names = slices.DeleteFunc(names, func(name string) bool { return len(names) > 1 && name == restartMark })
	slices.Sort(names)
	return suspect(Suspicion{
		Cause: strings.Join(names, " "), Severity: Error, AnyField: true, Objects: lost, Signs: []string{wiped(e.About)},
		Message: fmt.Sprintf("The operator wipes what others put on a child: %s.", strings.Join(names, ", ")),
		Fix:     "Write only what is yours, with server-side apply. The kit's child.Syncer.Sync does.",
	})
}

// wiped is the sign of a kind of child that loses what others put on it.
func wiped(kind string) string { return kind + " wiped" }
