package kubelet

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	volumeutil "k8s.io/kubernetes/pkg/volume/util"

	"github.com/seatrial/seatrial/internal/podspec"
)

// An obstacle is something missing that keeps a container from starting, or the whole pod if it names none.
type obstacle struct{ container, message string }

// sources find the objects that a pod refers to.
type sources struct {
	configMap func(namespace, name string) (*corev1.ConfigMap, error)
	secret    func(namespace, name string) (*corev1.Secret, error)
	claim     func(namespace, name string) (*corev1.PersistentVolumeClaim, error)
}

func cachedSources(core coreinformers.Interface) sources {
	configMaps, secrets, claims := core.ConfigMaps().Lister(), core.Secrets().Lister(), core.PersistentVolumeClaims().Lister()
	return sources{
		configMap: func(namespace, name string) (*corev1.ConfigMap, error) {
			return configMaps.ConfigMaps(namespace).Get(name)
		},
		secret: func(namespace, name string) (*corev1.Secret, error) { return secrets.Secrets(namespace).Get(name) },
		claim: func(namespace, name string) (*corev1.PersistentVolumeClaim, error) {
			return claims.PersistentVolumeClaims(namespace).Get(name)
		},
	}
}

func liveSources(ctx context.Context, client kubernetes.Interface) sources {
	core := client.CoreV1()
	return sources{
		configMap: func(namespace, name string) (*corev1.ConfigMap, error) {
			return core.ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
		},
		secret: func(namespace, name string) (*corev1.Secret, error) {
			return core.Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
		},
		claim: func(namespace, name string) (*corev1.PersistentVolumeClaim, error) {
			return core.PersistentVolumeClaims(namespace).Get(ctx, name, metav1.GetOptions{})
		},
	}
}

// obstaclesOf returns the first volume that cannot be mounted, or else each container whose environment lacks something.
func obstaclesOf(pod *corev1.Pod, from sources) (obstacles []obstacle) {
	mounts, devices, _ := volumeutil.GetPodVolumeNames(pod, false) // a kubelet sets up no volume that no container uses
	for _, volume := range pod.Spec.Volumes {
		if !mounts.Has(volume.Name) && !devices.Has(volume.Name) {
			continue
		}
		if err := from.checkVolume(pod, volume); err != nil {
			return []obstacle{{message: fmt.Sprintf("MountVolume.SetUp failed for volume %q: %v", volume.Name, err)}}
		}
	}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if err := from.check(pod.Namespace, podspec.EnvReferences(c)); err != nil {
			obstacles = append(obstacles, obstacle{c.Name, err.Error()})
		}
	}
	return obstacles
}

func (s sources) checkVolume(pod *corev1.Pod, volume corev1.Volume) error {
	name := podspec.ClaimName(pod, volume)
	if name == "" {
		return s.check(pod.Namespace, podspec.VolumeReferences(volume))
	}
	claim, err := s.claim(pod.Namespace, name)
	if err == nil && claim.Status.Phase != corev1.ClaimBound {
		err = fmt.Errorf("PVC %s/%s is not bound", pod.Namespace, name)
	}
	return err
}

func (s sources) check(namespace string, references []podspec.Reference) error {
	for _, ref := range references {
		if ref.Optional {
			continue
		}
		has, err := s.keysOf(namespace, ref)
		if err != nil {
			return err
		}
		for _, item := range ref.Items {
			if !has(item.Key) {
				return fmt.Errorf("couldn't find key %s in %s %s/%s", item.Key, ref.Kind, namespace, ref.Name)
			}
		}
	}
	return nil
}

func (s sources) keysOf(namespace string, ref podspec.Reference) (has func(key string) bool, err error) {
	if ref.Kind == "Secret" {
		secret, err := s.secret(namespace, ref.Name)
		return func(key string) bool { return hasKey(secret.Data, key) }, err
	}
	configMap, err := s.configMap(namespace, ref.Name)
	return func(key string) bool { return hasKey(configMap.Data, key) || hasKey(configMap.BinaryData, key) }, err
}

func hasKey[V any](data map[string]V, key string) bool {
	_, found := data[key]
	return found
}
