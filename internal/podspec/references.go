// Package podspec says which ConfigMaps, Secrets and claims a pod reads.
package podspec

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/utils/ptr"
)

// A Reference is to a ConfigMap or a Secret in the pod's namespace.
type Reference struct {
	Kind, Name string
	// Items are the keys that are read, with their files if they are mounted. None means all.
	Items    []corev1.KeyToPath
	Optional bool
}

func configMap(name string, optional *bool, items ...corev1.KeyToPath) Reference {
	return Reference{"ConfigMap", name, items, ptr.Deref(optional, false)}
}

func secret(name string, optional *bool, items ...corev1.KeyToPath) Reference {
	return Reference{"Secret", name, items, ptr.Deref(optional, false)}
}

// VolumeReferences are the sources of a volume's files.
func VolumeReferences(volume corev1.Volume) (references []Reference) {
	if from := volume.ConfigMap; from != nil {
		references = append(references, configMap(from.Name, from.Optional, from.Items...))
	}
	if from := volume.Secret; from != nil {
		references = append(references, secret(from.SecretName, from.Optional, from.Items...))
	}
	for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if from := source.ConfigMap; from != nil {
			references = append(references, configMap(from.Name, from.Optional, from.Items...))
		}
		if from := source.Secret; from != nil {
			references = append(references, secret(from.Name, from.Optional, from.Items...))
		}
	}
	return references
}

// EnvReferences are the sources of a container's variables.
func EnvReferences(c corev1.Container) (references []Reference) {
	for _, source := range c.EnvFrom {
		if from := source.ConfigMapRef; from != nil {
			references = append(references, configMap(from.Name, from.Optional))
		}
		if from := source.SecretRef; from != nil {
			references = append(references, secret(from.Name, from.Optional))
		}
	}
	for _, variable := range c.Env {
		source := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if from := source.ConfigMapKeyRef; from != nil {
			references = append(references, configMap(from.Name, from.Optional, corev1.KeyToPath{Key: from.Key}))
		}
		if from := source.SecretKeyRef; from != nil {
			references = append(references, secret(from.Name, from.Optional, corev1.KeyToPath{Key: from.Key}))
		}
	}
	return references
}

// ClaimName is that of a volume's claim, or "".
func ClaimName(pod *corev1.Pod, volume corev1.Volume) string {
	switch {
	case volume.PersistentVolumeClaim != nil:
		return volume.PersistentVolumeClaim.ClaimName
	case volume.Ephemeral != nil:
		return ephemeral.VolumeClaimName(pod, &volume)
	}
	return ""
}
