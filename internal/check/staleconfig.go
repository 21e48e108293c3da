package check

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// This file is the part of the check update that follows a change of configuration into the pods.

// A reading is how a pod gets at a ConfigMap or a Secret.
type reading string

// Only a plain mount follows its source, and only if the application reads it again.
const (
	byMount   reading = "a mount"
	bySubPath reading = "a subPath mount"
	byEnv     reading = "the environment"
)

// staleConfig finds pods that were running before an edit changed what they read, and still are.
func (l Lab) staleConfig(edited *trial.Recording, editStep int, before, after compare.State) (s *Suspicion) {
	var all objects
	for _, key := range after.Keys() {
		if !isConfig(key.Kind) || before[key] == nil {
			continue
		}
		changed := changedKeys(before[key], after[key])
		if len(changed) == 0 || len(l.Noise.Changes(key, before[key].Leaves(), after[key].Leaves())) == 0 {
			continue
		}
		if all == nil {
			all = survivors(edited)
		}
		for _, o := range all.pods() {
			root, pod := all.root(o), o.pod()
			if o.born >= editStep || root == nil || o.Ref.Namespace != key.Namespace || pod.Status.Phase != corev1.PodRunning || l.templateChanged(root, before, after) {
				continue
			}
			if slices.ContainsFunc(sortedKeys(root.meta.Annotations), func(name string) bool { return strings.Contains(name, "reload") }) {
				continue // another controller is asked to replace them
			}
			how := readingOf(pod.Spec, after[key].Ref, changed)
			if how == "" || s != nil && (s.Severity == Error || how == byMount) {
				continue
			}
			s = &Suspicion{
				Cause: "stale " + key.Kind, Severity: Error,
				Objects: []Evidence{{Ref: root.Ref, Path: "spec.template", Want: "(new pods)", Got: "(the same pods)"}, {Ref: after[key].Ref, Path: changed[0].String(), Want: "(read again)", Got: "(changed)"}},
				Message: fmt.Sprintf("An edit changes a %s that pods read through %s, and they are not replaced, so they never see it.", key.Kind, how),
				Fix:     "Put a checksum of the configuration in an annotation of the pod template.",
			}
			if how == byMount {
				s.Cause, s.Severity, s.Once = "stale mount", Warning, true
				s.Message = "An edit changes a mounted ConfigMap or Secret, and its pods are not replaced. It takes effect only if the application reads the file again."
			}
		}
	}
	return s
}

// templateChanged is true where the operator did ask for new pods, and their strategy or a stuck one holds that up.
func (l Lab) templateChanged(workload *object, before, after compare.State) bool {
	key := compare.KeyOf(workload.Ref)
	return before[key] == nil || after[key] == nil ||
		slices.ContainsFunc(l.Noise.Forgetting().Changes(key, before[key].Leaves(), after[key].Leaves()), func(d compare.Difference) bool { return strings.HasPrefix(d.Path, templateArea) })
}

func changedKeys(before, after *compare.Child) (paths []field.Path) {
	from, to := decode(before.Object()), decode(after.Object())
	for _, part := range []string{"data", "binaryData"} {
		a, _ := from[part].(field.Object)
		b, _ := to[part].(field.Object)
		for _, name := range sortedKeys(a, b) {
			if !reflect.DeepEqual(a[name], b[name]) {
				paths = append(paths, field.Keys(part, name))
			}
		}
	}
	return paths
}

// readingOf returns the way least able to follow by which a pod reads a changed key, or "".
func readingOf(pod corev1.PodSpec, source trial.Ref, changed []field.Path) (how reading) {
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
	reloads := slices.ContainsFunc(slices.Concat(pod.InitContainers, pod.Containers), func(c corev1.Container) bool { return strings.Contains(c.Name, "reload") })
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
			if len(files[mount.Name]) > 0 && mount.SubPath+mount.SubPathExpr == "" && !reloads {
				how = byMount
			}
		}
	}
	return how
}

// triesToReload excuses an operator that would tell its application itself, or asks it before it replaces a pod.
func (l Lab) triesToReload(edited *trial.Recording, editStep int, resource field.Object, s *Suspicion) bool {
	change := edited.Steps[editStep:]
	if _, blocked := l.blocked(edited, editStep, resource, nil); blocked || anyRequest(change, func(r trial.Request) bool { return r.Subresource == "exec" }) && s.Severity == Warning {
		return true
	}
	return len(Dials(change...)) > 0 && !l.getsPastDial(s.Objects[0].Ref.Kind, "spec", edited, editStep)
}
