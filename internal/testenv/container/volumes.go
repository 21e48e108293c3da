package container

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	volumeutil "k8s.io/kubernetes/pkg/volume/util"
	"k8s.io/utils/ptr"
)

// Mount writes the container's volumes under the runtime's root, as the kubelet
// does. Calling it again makes them follow their sources.
func (c *Container) Mount(ctx context.Context) error {
	for _, mount := range c.container.VolumeMounts {
		files := map[string]volumeutil.FileProjection{}
		var err error
		for _, source := range c.sources(mount.Name) {
			if err == nil {
				err = c.project(ctx, source, files)
			}
		}
		if err == nil {
			err = write(filepath.Join(c.root, filepath.Clean("/"+mount.MountPath)), mount.SubPath, files)
		}
		if err != nil {
			return fmt.Errorf("volume %q at %s: %w", mount.Name, mount.MountPath, err)
		}
	}
	return nil
}

// Reads reports whether a volume of the container comes from the ConfigMap or Secret of this name.
func (c *Container) Reads(namespace, name string) bool {
	return namespace == c.pod.Namespace && slices.ContainsFunc(c.container.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return slices.ContainsFunc(c.sources(mount.Name), func(s corev1.VolumeProjection) bool {
			return s.ConfigMap != nil && s.ConfigMap.Name == name || s.Secret != nil && s.Secret.Name == name
		})
	})
}

// sources describes a volume as a projected one. Any kind without content of its own is an empty directory.
func (c *Container) sources(name string) []corev1.VolumeProjection {
	for _, volume := range c.pod.Spec.Volumes {
		switch {
		case volume.Name != name:
		case volume.Projected != nil:
			return volume.Projected.Sources
		case volume.ConfigMap != nil:
			from := volume.ConfigMap
			return []corev1.VolumeProjection{{ConfigMap: &corev1.ConfigMapProjection{
				LocalObjectReference: from.LocalObjectReference, Items: from.Items, Optional: from.Optional,
			}}}
		case volume.Secret != nil:
			from := volume.Secret
			return []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{
				LocalObjectReference: corev1.LocalObjectReference{Name: from.SecretName}, Items: from.Items, Optional: from.Optional,
			}}}
		case volume.DownwardAPI != nil:
			return []corev1.VolumeProjection{{DownwardAPI: &corev1.DownwardAPIProjection{Items: volume.DownwardAPI.Items}}}
		}
	}
	return nil
}

func (c *Container) project(ctx context.Context, source corev1.VolumeProjection, files map[string]volumeutil.FileProjection) error {
	add := func(path string, data []byte) { files[path] = volumeutil.FileProjection{Data: data, Mode: 0o644} }
	addKeys := func(data map[string][]byte, items []corev1.KeyToPath) {
		for key, content := range data {
			if len(items) == 0 {
				add(key, content)
			}
			for _, item := range items {
				if item.Key == key {
					add(item.Path, content)
				}
			}
		}
	}
	switch {
	case source.ConfigMap != nil:
		data, err := c.configMap(ctx, source.ConfigMap.Name, source.ConfigMap.Optional)
		addKeys(data, source.ConfigMap.Items)
		return err
	case source.Secret != nil:
		data, err := c.secret(ctx, source.Secret.Name, source.Secret.Optional)
		addKeys(data, source.Secret.Items)
		return err
	case source.ServiceAccountToken != nil:
		token, err := c.token(ctx)
		add(source.ServiceAccountToken.Path, []byte(token))
		return err
	case source.DownwardAPI != nil:
		for _, item := range source.DownwardAPI.Items {
			value, err := c.downward(item.FieldRef, item.ResourceFieldRef)
			if err != nil {
				return err
			}
			add(item.Path, []byte(value))
		}
	}
	return nil
}

// token returns a token of the pod's ServiceAccount that is valid for longer than any run.
func (c *Container) token(ctx context.Context) (string, error) {
	const month = 30 * 24 * 60 * 60
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](month)}}
	granted, err := c.client.CoreV1().ServiceAccounts(c.pod.Namespace).CreateToken(ctx, c.pod.Spec.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return granted.Status.Token, nil
}

func write(target, subPath string, files map[string]volumeutil.FileProjection) error {
	if file, single := files[subPath]; single {
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		return os.WriteFile(target, file.Data, 0o644)
	}
	if err := os.MkdirAll(target, 0o755); err != nil || len(files) == 0 {
		return err
	}
	writer, err := volumeutil.NewAtomicWriter(target, "operator")
	if err != nil {
		return err
	}
	return writer.Write(files, nil)
}
