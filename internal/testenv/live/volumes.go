package live

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	securejoin "github.com/cyphar/filepath-securejoin"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/podspec"
	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
	"github.com/seatrial/seatrial/internal/testenv/projection"
)

// lastingDir has the volumes that outlive a pod.
const lastingDir = "lasting"

func (r *Runtime) persistentDir(volume string) string {
	return filepath.Join(r.Dir, lastingDir, "volumes", volume)
}

// makeOpenDir makes a folder that any user may write.
func makeOpenDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o777))
}

// resolve finds what a mount shows. A subPath is the file as it is now, and does not follow its source.
func (c *container) resolve(source projection.Source, mount corev1.VolumeMount, env map[string]string) (launcher.Mount, error) {
	volumes := source.Pod.Spec.Volumes
	volume := volumes[slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })] // the API server has checked it
	resolved := launcher.Mount{Target: mount.MountPath, ReadOnly: mount.ReadOnly || projection.AsProjected(volume) != nil || volume.Image != nil}
	subPath, err := subPathOf(mount, env)
	if err != nil {
		return resolved, err
	}
	if volume.Image != nil {
		image, err := c.pull(volume.Image.Reference)
		if err == nil {
			resolved.Source, err = securejoin.SecureJoin(image.Root, subPath)
		}
		return resolved, err
	}
	dir, err := c.pod.dirOf(c.wanted, source, volume)
	if err == nil {
		resolved.Source, err = securejoin.SecureJoin(dir, subPath)
	}
	if err != nil {
		return resolved, err
	}
	if volume.PersistentVolumeClaim != nil && c.pod.runtime.AllIDs && !slices.Contains(c.mainUsers(source.Pod), 0) {
		takeBack(dir)
	}
	return resolved, makeOpenDir(resolved.Source)
}

// takeBack lets a pod with runAsUser read what an earlier one wrote after it had changed from root to that user.
func takeBack(dir string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		_ = os.Lchown(path, 0, 0) // another container may have removed it
		return nil
	})
}

func subPathOf(mount corev1.VolumeMount, env map[string]string) (path string, err error) {
	path = mount.SubPath + expansion.Expand(mount.SubPathExpr, func(name string) string {
		if env[name] == "" {
			err = fmt.Errorf("missing value for %s", name)
		}
		return env[name]
	})
	if path != "" && !filepath.IsLocal(path) {
		err = fmt.Errorf("the subPath %q must be inside it", path)
	}
	return path, err
}

// dirOf sets a volume up if no container has needed it yet.
func (p *pod) dirOf(ctx context.Context, source projection.Source, volume corev1.Volume) (string, error) {
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.volumes[volume.Name] == "" {
		dir, err := p.setUp(ctx, source, volume)
		if err != nil {
			return "", err
		}
		p.volumes[volume.Name] = dir
	}
	return p.volumes[volume.Name], nil
}

func (p *pod) setUp(ctx context.Context, source projection.Source, volume corev1.Volume) (dir string, err error) {
	dir = filepath.Join(p.dir, "volumes", volume.Name)
	if name := podspec.ClaimName(source.Pod, volume); name != "" {
		claim, err := source.Client.CoreV1().PersistentVolumeClaims(source.Pod.Namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		dir = p.runtime.persistentDir(claim.Spec.VolumeName)
	}
	if onNode := volume.HostPath; onNode != nil { // each node has a file system of its own, which is empty at first
		if dir, err = securejoin.SecureJoin(filepath.Join(p.runtime.Dir, lastingDir, "nodes", source.Node.Name), onNode.Path); err != nil {
			return "", err
		}
		if sort := ptr.Deref(onNode.Type, ""); sort == corev1.HostPathFile || sort == corev1.HostPathFileOrCreate {
			return dir, touch(dir)
		}
	}
	if err := makeOpenDir(dir); err != nil || projection.AsProjected(volume) == nil {
		return dir, err
	}
	return dir, project(ctx, source, volume, dir)
}

func touch(path string) error {
	if err := makeOpenDir(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return file.Close()
}

func project(ctx context.Context, source projection.Source, volume corev1.Volume, dir string) error {
	files, err := source.Files(ctx, volume)
	if err != nil {
		return err
	}
	return files.Write(dir)
}

// rewrite makes the volumes that match follow their sources. If one is gone, the old content stays, as with a kubelet.
func (p *pod) rewrite(ctx context.Context, matches func(corev1.Volume) bool) {
	p.writing.Lock()
	defer p.writing.Unlock()
	source, err := p.source()
	for _, volume := range source.Pod.Spec.Volumes {
		if dir := p.volumes[volume.Name]; err == nil && dir != "" && projection.AsProjected(volume) != nil && matches(volume) {
			_ = project(ctx, source, volume, dir)
		}
	}
}

func (r *Runtime) followSource(ctx context.Context, source metav1.Object) {
	for _, p := range r.all() {
		if p.latest.Load().Namespace == source.GetNamespace() {
			p.rewrite(ctx, func(volume corev1.Volume) bool {
				return slices.ContainsFunc(podspec.VolumeReferences(volume), func(ref podspec.Reference) bool { return ref.Name == source.GetName() })
			})
		}
	}
}

// update takes a new version of the pod, whose metadata a volume may show.
func (p *pod) update(ctx context.Context, object *corev1.Pod) {
	if old := p.latest.Swap(object.DeepCopy()); !maps.Equal(old.Labels, object.Labels) || !maps.Equal(old.Annotations, object.Annotations) {
		p.rewrite(ctx, func(volume corev1.Volume) bool {
			return slices.ContainsFunc(projection.AsProjected(volume).Sources, func(s corev1.VolumeProjection) bool { return s.DownwardAPI != nil })
		})
	}
}
