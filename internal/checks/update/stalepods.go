package update

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/podspec"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// A reading is how a pod gets at a ConfigMap or a Secret.
type reading string

// Only a plain mount follows its source, and only if the application reads it again.
const (
	byMount   reading = "a mount"
	bySubPath reading = "a subPath mount"
	byEnv     reading = "the environment"
)

// stalePods finds pods that were running before an edit changed what they read, and still are.
func stalePods(env check.Env, attempt check.Attempt, edit compare.Edit) (violations []check.Violation) {
	all := sync.OnceValue(func() objects.List { return objects.AtEnd(attempt.Trace) })
	for _, key := range edit.After.Keys() {
		before, after := edit.Before[key], edit.After[key]
		if !objects.IsConfig(key.Kind) || before == nil {
			continue
		}
		changed := changedKeys(before.Object(), after.Object())
		if len(changed) == 0 || len(env.Noise.Changes(key, before.Leaves(), after.Leaves())) == 0 {
			continue
		}
		byEdit := sync.OnceValue(func() []field.Path {
			return exceptForJoining(attempt, after.Ref, exceptUnasked(env, key, withNoEdit(env, attempt.Steps[:editStep], key), after, changed))
		})
		seen := map[*objects.Object]bool{}
		for _, o := range all().Pods() {
			workload, pod := all().Root(o), o.Pod()
			if o.CreatedIn >= editStep || workload == nil || seen[workload] || o.Ref.Namespace != key.Namespace || pod.Status.Phase != corev1.PodRunning {
				continue
			}
			if readingOf(pod.Spec, after.Ref, changed) == "" || templateChanged(env, workload, edit) {
				continue
			}
			if how := readingOf(pod.Spec, after.Ref, byEdit()); how != "" {
				v := staleReading(how, workload.Ref, after.Ref, byEdit()[0])
				v.Attempt = attempt.Short(check.StalePods, compare.Difference{Key: compare.KeyOf(workload.Ref), Ref: workload.Ref, Path: "spec.template", Area: "spec.template"})
				seen[workload], violations = true, append(violations, v)
			}
		}
	}
	slices.SortStableFunc(violations, func(a, b check.Violation) int { return cmp.Compare(a.Severity, b.Severity) })
	return violations
}

// withNoEdit is a child as a reconcile alone leaves it. If that does nothing to the sample's, screening does without the reconcile.
func withNoEdit(env check.Env, create scenario.Scenario, key compare.Key) *compare.Child {
	reconcile := env.Reconcile()
	control := env.Explore(scenario.Create(env.Sample).Then(reconcile))
	before, after := compare.StateOf(control.Until(1))[key], compare.StateOf(control)[key]
	reconcile.Optional = before != nil && after != nil && len(changedKeys(before.Object(), after.Object())) == 0
	return compare.StateOf(env.Run(create.Then(reconcile)))[key]
}

// exceptUnasked leaves out the keys that end the same with no edit, such as a list of peers' addresses that any reconcile fills in.
func exceptUnasked(env check.Env, key compare.Key, unedited, edited *compare.Child, changed []field.Path) []field.Path {
	if unedited == nil {
		return changed
	}
	asked := env.Noise.Changes(key, unedited.Leaves(), edited.Leaves())
	return slices.DeleteFunc(slices.Clone(changed), func(path field.Path) bool {
		return !slices.ContainsFunc(asked, func(d compare.Difference) bool {
			return d.Path == path.String() || strings.HasPrefix(d.Path, path.String()+" ")
		})
	})
}

// exceptForJoining leaves out, for an edit that adds or removes pods, the keys that a create too changes under its running pods.
// Such a key, as a list of members that grows one by one, is meant for the pod that starts next.
func exceptForJoining(attempt check.Attempt, source scenario.Ref, changed []field.Path) []field.Path {
	created := attempt.Trace.Until(editStep)
	if len(objects.AtEnd(created).Pods()) == len(objects.AtEnd(attempt.Trace).Pods()) {
		return changed
	}
	forJoining := slices.Concat(changedUnderPods(created, source), changedUnderPods(attempt.Fresh, source))
	return slices.DeleteFunc(slices.Clone(changed), func(path field.Path) bool {
		return slices.ContainsFunc(forJoining, func(other field.Path) bool { return other.String() == path.String() })
	})
}

// changedUnderPods are the keys of a ConfigMap or a Secret that have changed since a pod that reads them, and is still there, was made.
func changedUnderPods(t *trace.Trace, source scenario.Ref) (paths []field.Path) {
	all := objects.AtEnd(t)
	last, _ := t.Latest(source)
	var then json.RawMessage
	for _, step := range t.Steps {
		for _, v := range step.Versions {
			if v.UID == last.UID {
				then = v.Object
			} else if v.Created && v.Ref.Kind == "Pod" && then != nil && all.WithUID(v.UID) != nil {
				paths = append(paths, slices.DeleteFunc(changedKeys(then, last.Object), func(path field.Path) bool {
					return readingOf(all.WithUID(v.UID).Pod().Spec, source, []field.Path{path}) == ""
				})...)
			}
		}
	}
	return paths
}

func staleReading(how reading, workload, source scenario.Ref, changed field.Path) check.Violation {
	v := check.Violation{
		Symptom: "stale " + source.Kind, Severity: check.Error,
		Objects: []check.Evidence{
			{Ref: workload, Path: "spec.template", Want: "(new pods)", Got: "(the same pods)"},
			{Ref: source, Path: changed.String(), Want: "(read again)", Got: "(changed)"},
		},
		Message: fmt.Sprintf("An edit changes a %s that pods read through %s, and they are not replaced, so they never see it.", source.Kind, how),
		Fix:     "Put a checksum of the configuration in an annotation of the pod template.",
	}
	if how == byMount {
		v.Symptom, v.Severity, v.Once = "stale mount", check.Warning, true
		v.Message = "An edit changes a mounted ConfigMap or Secret, and its pods are not replaced. It takes effect only if the application reads the file again."
	}
	return v
}

// templateChanged is true where the operator did ask for new pods, and their strategy or a stuck one holds that up.
func templateChanged(env check.Env, workload *objects.Object, edit compare.Edit) bool {
	key := compare.KeyOf(workload.Ref)
	before, after := edit.Before[key], edit.After[key]
	return before == nil || after == nil || slices.ContainsFunc(env.Noise.Forgetting().Changes(key, before.Leaves(), after.Leaves()), func(d compare.Difference) bool {
		return strings.HasPrefix(d.Path, compare.PodTemplate)
	})
}

func changedKeys(before, after json.RawMessage) (paths []field.Path) {
	from, to := field.Decode(before), field.Decode(after)
	for _, part := range []string{"data", "binaryData"} {
		a, _ := from[part].(field.Object)
		b, _ := to[part].(field.Object)
		for _, name := range sets.List(sets.KeySet(a).Union(sets.KeySet(b))) {
			if !reflect.DeepEqual(a[name], b[name]) {
				paths = append(paths, field.Keys(part, name))
			}
		}
	}
	return paths
}

// readingOf returns the way least able to follow by which a pod reads a changed key, or "".
func readingOf(pod corev1.PodSpec, source scenario.Ref, changed []field.Path) (how reading) {
	// changedItems are the changed keys that a reference reads, with their files.
	changedItems := func(ref podspec.Reference) (items []corev1.KeyToPath) {
		if ref.Kind != source.Kind || ref.Name != source.Name {
			return nil
		}
		for _, path := range changed {
			if len(ref.Items) == 0 {
				items = append(items, corev1.KeyToPath{Key: path[1].Key, Path: path[1].Key})
			}
			items = append(items, slices.DeleteFunc(slices.Clone(ref.Items), func(item corev1.KeyToPath) bool { return item.Key != path[1].Key })...)
		}
		return items
	}
	// files are those that change, by volume.
	files := map[string][]string{}
	for _, volume := range pod.Volumes {
		for _, ref := range podspec.VolumeReferences(volume) {
			for _, item := range changedItems(ref) {
				files[volume.Name] = append(files[volume.Name], item.Path)
			}
		}
	}
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		if slices.ContainsFunc(podspec.EnvReferences(c), func(ref podspec.Reference) bool { return len(changedItems(ref)) > 0 }) {
			return byEnv
		}
		for _, mount := range c.VolumeMounts {
			if slices.Contains(files[mount.Name], mount.SubPath) {
				return bySubPath
			}
			if len(files[mount.Name]) > 0 && mount.SubPath+mount.SubPathExpr == "" {
				how = byMount
			}
		}
	}
	return how
}
