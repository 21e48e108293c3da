package container

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/podspec"
	"github.com/seatrial/seatrial/internal/testenv/projection"
)

// Mount writes the container's volumes under the runtime's root, as the kubelet
// does. Calling it again makes them follow their sources.
func (c *Container) Mount(ctx context.Context) error {
	for _, mount := range c.container.VolumeMounts {
		files, err := c.source.Files(ctx, c.volumeOf(mount))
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
	return namespace == c.source.Pod.Namespace && slices.ContainsFunc(c.container.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return slices.ContainsFunc(podspec.VolumeReferences(c.volumeOf(mount)), func(ref podspec.Reference) bool { return ref.Name == name })
	})
}

func (c *Container) volumeOf(mount corev1.VolumeMount) corev1.Volume {
	volumes := c.source.Pod.Spec.Volumes
	return volumes[slices.IndexFunc(volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })] // the API server has checked it
}

func write(target, subPath string, files projection.Files) error {
	if file, single := files[subPath]; single {
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		return os.WriteFile(target, file.Data, 0o644)
	}
	if len(files) == 0 {
		return os.MkdirAll(target, 0o755)
	}
	return files.Write(target)
}
