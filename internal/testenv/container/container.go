// Package container runs something in place of one container of a pod, with
// what a kubelet would give it: arguments, environment and mounted volumes.
package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/gocover"
	"github.com/seatrial/seatrial/internal/testenv/container/sandbox"
	"github.com/seatrial/seatrial/internal/testenv/container/supervisor"
	"github.com/seatrial/seatrial/internal/testenv/projection"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// A Runtime runs a local process in place of a pod's container.
type Runtime interface {
	// Root is the directory that stands for the container's "/".
	Root() string
	// Command turns a container's description into a process.
	Command(Spec) (Command, error)
	// Dials returns the addresses that the process failed to reach since the last call.
	Dials() []string
	// Reach lets the process reach the user's services.
	Reach(Hosts) error
}

// A Command is a process that is ready for [Start].
type Command struct {
	program supervisor.Command
	// policy, if set, confines it.
	policy *sandbox.Policy
	stdout *os.File
}

// OfUser is a service or an observer, which is not confined. With stdout, only its standard error goes to the log.
func OfUser(program supervisor.Command, stdout *os.File) Command {
	return Command{program: program, stdout: stdout}
}

// A Spec is a container with every reference resolved.
type Spec struct {
	// Executable, Dir and Files are those of a [protocol.Program].
	Executable, Dir string
	Files           []string
	// Image, if set, has Executable and Dir.
	Image *protocol.Image
	Args  []string
	Env   map[string]string
	// Mounts are the paths of its volumes, as the container knows them.
	Mounts    []string
	Namespace string
	Hostname  string
}

// A Container is the operator's container in one pod.
type Container struct {
	source    projection.Source
	container *corev1.Container
	root      string
}

// New finds the named container in a pod.
func New(client kubernetes.Interface, runtime Runtime, pod *corev1.Pod, node *corev1.Node, name string) (*Container, error) {
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("pod %s has no container %q", pod.Name, name)
	}
	pod = pod.DeepCopy()
	pod.Status.PodIP = "127.0.0.1" // an address that the process can bind, isolated or not
	return &Container{source: projection.Source{Client: client, Pod: pod, Node: node}, container: &pod.Spec.Containers[i], root: runtime.Root()}, nil
}

// Spec puts the release's executable in place of the first word of the container's command, or runs that command in the release's image.
func (c *Container) Spec(ctx context.Context, release protocol.Release) (Spec, error) {
	// With its small heap, a Go operator would spend a fifth of its time collecting garbage.
	env, err := c.source.Environment(ctx, c.container, map[string]string{"HOSTNAME": c.source.Hostname(), "GOGC": "400"})
	if err != nil {
		return Spec{}, err
	}
	spec := Spec{
		Executable: release.Executable, Dir: release.Dir, Files: release.Files,
		Args: slices.Clone(release.Words), Env: env, Namespace: c.source.Pod.Namespace, Hostname: c.source.Hostname(),
	}
	if image := release.Image; image == nil {
		spec.Args = append(spec.Args, projection.Expand(env, arguments(c.container, release.Dir != "")...)...)
	} else if words := projection.CommandLine(c.container, env, image); len(words) > 0 {
		spec.Image, spec.Executable, spec.Args, spec.Dir = image, words[0], words[1:], cmp.Or(c.container.WorkingDir, image.WorkingDir)
	} else {
		return Spec{}, errors.New("it has no command, and its image no entry point")
	}
	spec.Args = append(spec.Args, release.Args...)
	for name, value := range release.Env {
		env[name] = value
	}
	for _, mount := range c.container.VolumeMounts {
		spec.Mounts = append(spec.Mounts, mount.MountPath)
	}
	if release.Blocks > 0 {
		env[gocover.Env], spec.Mounts = CountersFile, append(spec.Mounts, CountersFile)
	}
	return spec, nil
}

// CountersFile is where an operator that was built with counters keeps them, under [Runtime.Root].
const CountersFile = "/.seatrial-counters"

// arguments are the words after the program's name, also where a shell's "-c" wraps one plain command.
// If the whole command is replaced, they are the container's args, unless those are a shell's script.
func arguments(c *corev1.Container, wholeCommand bool) []string {
	if wholeCommand && slices.Contains(slices.Concat(c.Command, c.Args[:min(1, len(c.Args))]), "-c") {
		return nil
	}
	if wholeCommand || len(c.Command) == 0 {
		return c.Args
	}
	words := slices.Concat(c.Command, c.Args)
	if len(words) == 3 && strings.HasSuffix(words[0], "sh") && words[1] == "-c" {
		words = strings.Fields(strings.TrimPrefix(strings.TrimSpace(words[2]), "exec "))
	}
	return words[min(1, len(words)):]
}

// environ lets a variable of env replace one of defaults.
func environ(defaults, env map[string]string) []string {
	var list []string
	for _, variables := range []map[string]string{defaults, env} {
		for name, value := range variables {
			list = append(list, name+"="+value)
		}
	}
	return list
}
