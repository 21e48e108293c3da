package deletion

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/observed"
)

// leftBehind are the objects that the operator made for the resource alone, and that nothing will remove.
func leftBehind(env check.Env, deleted *trace.Trace) objects.List {
	gone := deletedUIDs(deleted)
	left := objects.AtEnd(deleted).Where(func(o *objects.Object) bool {
		if o.Creator != trace.Operator {
			return false
		}
		if o.Meta.DeletionTimestamp != nil {
			return len(o.Meta.Finalizers) > 0 && o.Ref.Kind != "PersistentVolumeClaim" && o.Ref.Kind != "Namespace"
		}
		key := compare.KeyOf(o.Ref)
		generated := env.Noise.HoldsGenerated(key) || key.Kind == "Secret" && (scenario.NamePrefix(o.Meta.GenerateName) != "" || env.Noise.NamedAtRandom(key))
		kept := objects.IsMadeOnce(key.Kind) || generated || o.Meta.Annotations["helm.sh/resource-policy"] == "keep" || o.Ref.IsObserved() && o.Meta.Annotations[observed.Preexisting] != ""
		owned := slices.ContainsFunc(o.Meta.OwnerReferences, func(owner metav1.OwnerReference) bool { return !gone[owner.UID] })
		return !kept && !owned
	})
	if len(left) == 0 {
		return nil
	}
	// What a resource of another name gets too is shared, and may be kept for the next. So is what the other samples get.
	for i, control := range env.ExploreAll(scenario.Create(setup.Renamed(env.Sample, setup.OtherName)), scenario.Scenario{{Verb: scenario.Apply}}) {
		others := objects.AtEnd(control)
		left = left.Where(func(o *objects.Object) bool {
			wasOwned := len(o.Meta.OwnerReferences) > 0 || o.Meta.DeletionTimestamp != nil
			return wasOwned || i == 0 && setup.IsNamedBySpec(env, o.Ref) || !slices.ContainsFunc(others, func(other *objects.Object) bool { return other.Ref == o.Ref })
		})
	}
	return withoutRetained(env, left)
}

// withoutRetained leaves out the outside entries that go with the resource once a switch of its spec says so.
func withoutRetained(env check.Env, left objects.List) objects.List {
	const mostSwitches = 24
	for _, s := range env.Plan.Switches[:min(mostSwitches, len(env.Plan.Switches))] {
		if !slices.ContainsFunc(left, func(o *objects.Object) bool { return o.Ref.IsObserved() }) {
			break
		}
		if t := env.Survey(env.CreateAndDelete(s.Resource))[0]; check.IsUsable(t) && t.Stored(env.Ref) == nil {
			left = left.Where(func(o *objects.Object) bool { last, _ := t.Latest(o.Ref); return !o.Ref.IsObserved() || !last.Deleted })
		}
	}
	return left
}

func deletedUIDs(t *trace.Trace) map[types.UID]bool {
	deleted := map[types.UID]bool{}
	for _, step := range t.Steps {
		for _, version := range step.Versions {
			deleted[version.UID] = deleted[version.UID] || version.Deleted
		}
	}
	return deleted
}

func leftViolation(scene scenario.Scenario, left objects.List) check.Violation {
	slices.SortFunc(left, func(a, b *objects.Object) int { return strings.Compare(a.Ref.String(), b.Ref.String()) })
	lead := left[0]
	v := check.Violation{
		Symptom: "left " + lead.Ref.Kind, Severity: check.Error, Scene: scene,
		Message: fmt.Sprintf("The %s stays when the resource is gone.", lead.Ref),
		Fix:     "Give it an owner reference, as the kit's child.Syncer.Sync does. Across namespaces or scopes that has no effect: delete it in a finalizer, added before it is made.",
	}
	if lead.Meta.DeletionTimestamp != nil {
		v.Symptom = "hangs " + lead.Meta.Finalizers[0]
		v.Message = fmt.Sprintf("The %s stays when the resource is gone: it has the finalizer %s.", lead.Ref, lead.Meta.Finalizers[0])
		v.Fix = "Take a child's finalizer off when the child is deleted, also if its owner is gone by then."
	}
	for _, o := range left {
		v.Objects = append(v.Objects, check.Evidence{Ref: o.Ref, Got: compare.Exists})
	}
	return v
}
