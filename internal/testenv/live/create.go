package live

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	securejoin "github.com/cyphar/filepath-securejoin"
	"github.com/moby/sys/user"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubernetes/pkg/kubelet/envvars"
	"k8s.io/kubernetes/pkg/securitycontext"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
	"github.com/seatrial/seatrial/internal/testenv/projection"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// create resolves all that a container refers to. Its error is an [obstacle].
func (c *container) create(spec *corev1.Container) (*instance, error) {
	image, err := c.pull(spec.Image)
	if err != nil {
		return nil, obstacle{"ImagePullBackOff", fmt.Errorf("Back-off pulling image %q: %w", spec.Image, err)} //nolint:staticcheck // the kubelet's words
	}
	i := &instance{container: c, spec: spec, log: newLog(), stopSignal: cmp.Or(unix.SignalNum(image.StopSignal), syscall.SIGTERM)}
	source, err := c.pod.source()
	if err != nil {
		return nil, obstacle{"ContainerCreating", err}
	}
	if i.sandbox, i.address, err = c.pod.enter(source); err != nil {
		c.pod.runtime.fail(Unsupported(err))
		return nil, obstacle{"ContainerCreating", err}
	}
	if err := i.configure(source, image); err != nil {
		i.removeFiles()
		return nil, obstacle{"CreateContainerConfigError", err}
	}
	return i, nil
}

// pull gives up when the container is no longer wanted. The pull itself goes on, for the next that needs it.
func (c *container) pull(reference string) (*protocol.Image, error) {
	if strings.Contains(reference, scenario.Unobtainable) {
		return nil, errors.New("it does not exist")
	}
	r, pulled := c.pod.runtime, make(chan error, 1)
	r.pulls.Add(1)
	defer r.pulls.Add(-1)
	var image *protocol.Image
	go func() {
		var err error
		image, err = r.Image(reference)
		pulled <- err
	}()
	select {
	case err := <-pulled:
		if err != nil {
			r.fail(err)
		}
		return image, err
	case <-c.wanted.Done():
		return nil, c.wanted.Err()
	}
}

func (i *instance) configure(source projection.Source, image *protocol.Image) error {
	p := i.container.pod
	who, err := userOf(source.Pod, i.spec, image)
	if err != nil {
		return err
	}
	env, err := source.Environment(i.container.wanted, i.spec, p.runtime.serviceLinks(source.Pod))
	if err != nil {
		return err
	}
	i.command = launcher.Command{
		Args: projection.CommandLine(i.spec, env, image), Env: environ(image, env, kernelHostname(source), who.Home),
		Dir:  filepath.Join("/", cmp.Or(i.spec.WorkingDir, image.WorkingDir)),
		User: launcher.User{UID: who.Uid, GID: who.Gid, AllIDs: p.runtime.AllIDs && who.Uid == 0 && who.Gid == 0 && !i.container.servesOtherUsers(source.Pod)},
	}
	if len(i.command.Args) == 0 {
		return errors.New("no command specified")
	}
	if err := os.MkdirAll(p.dir, 0o755); err != nil {
		return err
	}
	i.files = launcher.FileSystem{Image: image.Root, Volumes: image.Volumes, ReadOnly: ptr.Deref(ptr.Deref(i.spec.SecurityContext, corev1.SecurityContext{}).ReadOnlyRootFilesystem, false)}
	if i.files.Dir, err = os.MkdirTemp(p.dir, "container-"); err != nil {
		return err
	}
	if i.files.Mounts, err = i.ownFiles(source); err != nil {
		return err
	}
	for _, mount := range i.spec.VolumeMounts {
		resolved, err := i.container.resolve(source, mount, env)
		if err != nil {
			return fmt.Errorf("volume %q: %w", mount.Name, err)
		}
		i.files.Mounts = append(i.files.Mounts, resolved)
	}
	return nil
}

// servesOtherUsers is true of an init container whose pod goes on as someone other than root. That
// one sees root's files as its own, and would be locked out of those that were really given away.
func (c *container) servesOtherUsers(object *corev1.Pod) bool {
	return c.isTask() && slices.ContainsFunc(c.mainUsers(object), func(uid int) bool { return uid != 0 })
}

// mainUsers are those of a pod's containers, without its init containers.
func (c *container) mainUsers(object *corev1.Pod) (uids []int) {
	for _, main := range object.Spec.Containers {
		if image, err := c.pull(main.Image); err == nil {
			if who, err := userOf(object, &main, image); err == nil {
				uids = append(uids, who.Uid)
			}
		}
	}
	return uids
}

func userOf(object *corev1.Pod, spec *corev1.Container, image *protocol.Image) (*user.ExecUser, error) {
	security, name := securitycontext.DetermineEffectiveSecurityContext(object, spec), image.User
	if security.RunAsUser != nil {
		name = fmt.Sprint(*security.RunAsUser)
	}
	passwd, passwdErr := securejoin.SecureJoin(image.Root, "etc/passwd")
	group, groupErr := securejoin.SecureJoin(image.Root, "etc/group")
	who, err := user.GetExecUserPath(name, &user.ExecUser{Home: "/"}, passwd, group)
	if err := errors.Join(passwdErr, groupErr, err); err != nil {
		return nil, err
	}
	if ptr.Deref(security.RunAsNonRoot, false) && who.Uid == 0 {
		return nil, errors.New("container has runAsNonRoot and image will run as root")
	}
	who.Gid = int(ptr.Deref(security.RunAsGroup, int64(who.Gid)))
	return who, nil
}

// serviceLinks are the variables that tell of the API server, and of the Services in the pod's namespace.
func (r *Runtime) serviceLinks(object *corev1.Pod) map[string]string {
	services, _ := r.core.Services().Lister().List(labels.Everything()) // a cache cannot fail
	env := map[string]string{}
	for _, variable := range envvars.FromServices(slices.DeleteFunc(services, func(s *corev1.Service) bool {
		isAPIServer := s.Namespace == metav1.NamespaceDefault && s.Name == "kubernetes"
		return !isAPIServer && (s.Namespace != object.Namespace || !ptr.Deref(object.Spec.EnableServiceLinks, true))
	})) {
		env[variable.Name] = variable.Value
	}
	return env
}

func environ(image *protocol.Image, env map[string]string, hostname, home string) (list []string) {
	all := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOSTNAME": hostname, "HOME": home}
	for _, entry := range image.Env {
		name, value, _ := strings.Cut(entry, "=")
		all[name] = value
	}
	maps.Copy(all, env)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		list = append(list, name+"="+all[name])
	}
	return list
}
