package check

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/trial"
)

// This file says what exists at the end of a recording, and whose it is.

// An object is one that a case made, in its last version.
type object struct {
	trial.Version
	meta  metav1.ObjectMeta
	maker trial.Client
	// born is the step that made it.
	born int
}

// objects are in the order of their making.
type objects []*object

// survivors are those that exist at the end, also if they are being deleted.
func survivors(recording *trial.Recording) (all objects) {
	byUID := map[types.UID]*object{}
	for i, step := range recording.Steps {
		for _, version := range step.Versions {
			if version.Created && !trial.IsChatter(version.Ref.Kind) && !trial.IsLeaderLock(version) {
				byUID[version.UID] = &object{maker: version.Writer, born: i}
				all = append(all, byUID[version.UID])
			}
			if known := byUID[version.UID]; known != nil {
				known.Version = version
			}
		}
	}
	all = slices.DeleteFunc(all, func(o *object) bool { return o.Deleted })
	for _, o := range all {
		o.meta = metadataOf(o.Object)
	}
	return all
}

func metadataOf(document json.RawMessage) metav1.ObjectMeta {
	var object metav1.PartialObjectMetadata
	_ = json.Unmarshal(document, &object) // the API server has checked it
	return object.ObjectMeta
}

func (all objects) where(holds func(*object) bool) objects {
	return slices.DeleteFunc(slices.Clone(all), func(o *object) bool { return !holds(o) })
}

func (all objects) withUID(uid types.UID) *object {
	if i := slices.IndexFunc(all, func(o *object) bool { return o.UID == uid }); i >= 0 {
		return all[i]
	}
	return nil
}

func (all objects) pods() objects {
	return all.where(func(o *object) bool { return o.Ref.Kind == "Pod" && o.meta.DeletionTimestamp == nil })
}

// root is the operator's child that an object descends from: a pod's Deployment. It is nil if there is none.
func (all objects) root(o *object) *object {
	for o != nil && o.maker != trial.Operator {
		owner := metav1.GetControllerOfNoCopy(&o.meta)
		if owner == nil || o.maker == trial.User {
			return nil
		}
		o = all.withUID(owner.UID)
	}
	return o
}

func (o *object) pod() (pod corev1.Pod) {
	_ = json.Unmarshal(o.Object, &pod) // the API server has checked it
	return pod
}

func isReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
}

// owners returns which of the user's objects own a child: the resource under test, or another.
func (l Lab) owners(recording *trial.Recording) func(*compare.Child) (this, other bool) {
	isThis := map[types.UID]bool{}
	for _, step := range recording.Steps {
		for _, version := range step.Versions {
			if version.Created && version.Writer == trial.User {
				isThis[version.UID] = version.Ref.Is(l.Ref)
			}
		}
	}
	return func(child *compare.Child) (this, other bool) {
		for _, owner := range metadataOf(child.Object()).OwnerReferences {
			is, users := isThis[owner.UID]
			this, other = this || is, other || users && !is
		}
		return this, other
	}
}

// own are the children that this subject answers for, and that have the same name in every case.
func (l Lab) own(recording *trial.Recording) compare.State {
	own, ownersOf := compare.State{}, l.owners(recording)
	for key, child := range compare.StateOf(recording) {
		if this, other := ownersOf(child); (this || l.First && !other) && !strings.Contains(key.Name, "*") && !l.Noise.NamedAtRandom(key) {
			own[key] = child
		}
	}
	return own
}

func kindsOf(state compare.State) (kinds []string) {
	for _, key := range state.Keys() {
		kinds = append(kinds, key.Kind)
	}
	return slices.Compact(kinds)
}

func isWorkload(kind string) bool {
	return slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"}, kind)
}

func deletedUIDs(recording *trial.Recording) map[types.UID]bool {
	deleted := map[types.UID]bool{}
	for _, step := range recording.Steps {
		for _, version := range step.Versions {
			deleted[version.UID] = deleted[version.UID] || version.Deleted
		}
	}
	return deleted
}

func isConfig(kind string) bool { return kind == "ConfigMap" || kind == "Secret" }
