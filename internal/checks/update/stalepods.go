package update

import (
	"cmp"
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
	"github.com/seatrial/seatrial/internal/scenario"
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
		changed := changedKeys(before, after)
		if len(changed) == 0 || len(env.Noise.Changes(key, before.Leaves(), after.Leaves())) == 0 {
			continue
		}
		seen := map[*objects.Object]bool{}
		for _, o := range all().Pods() {
			workload, pod := all().Root(o), o.Pod()
			if o.CreatedIn >= editStep || workload == nil || seen[workload] || o.Ref.Namespace != key.Namespace || pod.Status.Phase != corev1.PodRunning {
				continue
			}
			if how := readingOf(pod.Spec, after.Ref, changed); how != "" && !templateChanged(env, workload, edit) {
				v := staleReading(how, workload.Ref, after.Ref, changed[0])
				v.Attempt = attempt.Short(check.StalePods, compare.Difference{Key: compare.KeyOf(workload.Ref), Ref: workload.Ref, Path: "spec.template", Area: "spec.template"})
				seen[workload], violations = true, append(violations, v)
			}
		}
	}
	slices.SortStableFunc(violations, func(a, b check.Violation) int { return cmp.Compare(a.Severity, b.Severity) })
	return violations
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

func changedKeys(before, after *compare.Child) (paths []field.Path) {
	from, to := field.Decode(before.Object()), field.Decode(after.Object())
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
	isChanged := func(key string) bool {
		return slices.ContainsFunc(changed, func(path field.Path) bool { return path[1].Key == key })
	}
	is := func(kind, name string) bool { return kind == source.Kind && name == source.Name }
	// files are those that change, by volume.
	files := map[string][]string{}
	project := func(volume, kind, name string, items []corev1.KeyToPath) {
		for _, path := range changed {
			if is(kind, name) && len(items) == 0 {
				files[volume] = append(files[volume], path[1].Key)
			}
		}
		for _, item := range items {
			if is(kind, name) && isChanged(item.Key) {
				files[volume] = append(files[volume], item.Path)
			}
		}
	}
	for _, v := range pod.Volumes {
		switch {
		case v.ConfigMap != nil:
			project(v.Name, "ConfigMap", v.ConfigMap.Name, v.ConfigMap.Items)
		case v.Secret != nil:
			project(v.Name, "Secret", v.Secret.SecretName, v.Secret.Items)
		case v.Projected != nil:
			for _, p := range v.Projected.Sources {
				if p.ConfigMap != nil {
					project(v.Name, "ConfigMap", p.ConfigMap.Name, p.ConfigMap.Items)
				} else if p.Secret != nil {
					project(v.Name, "Secret", p.Secret.Name, p.Secret.Items)
				}
			}
		}
	}
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, from := range c.EnvFrom {
			if from.ConfigMapRef != nil && is("ConfigMap", from.ConfigMapRef.Name) || from.SecretRef != nil && is("Secret", from.SecretRef.Name) {
				return byEnv
			}
		}
		for _, env := range c.Env {
			if from := env.ValueFrom; from != nil && (from.ConfigMapKeyRef != nil && is("ConfigMap", from.ConfigMapKeyRef.Name) && isChanged(from.ConfigMapKeyRef.Key) ||
				from.SecretKeyRef != nil && is("Secret", from.SecretKeyRef.Name) && isChanged(from.SecretKeyRef.Key)) {
				return byEnv
			}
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
