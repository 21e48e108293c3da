package live

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/node/util/sysctl"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
	"github.com/seatrial/seatrial/internal/testenv/podnet"
	"github.com/seatrial/seatrial/internal/testenv/projection"
)

// A pod is the runtime's part of one: its sandbox, its volumes and its containers.
type pod struct {
	runtime *Runtime
	dir     string
	latest  atomic.Pointer[corev1.Pod]

	// volumes has the folder of each that has been set up. Its lock is held while any is written.
	writing sync.Mutex
	volumes map[string]string

	terminating   sync.Once
	hasTerminated atomic.Bool

	mu      sync.Mutex
	address netip.Addr
	// sandbox is made for the first container, and ends with release.
	sandbox *launcher.Sandbox
	release func()
	// alive ends when its containers are to be killed.
	alive      context.Context
	kill       context.CancelFunc
	containers map[string]*container
	// earlier has the last status of each container in the previous sandbox.
	earlier map[string]corev1.ContainerStatus
}

func (r *Runtime) newPod(object *corev1.Pod) *pod {
	p := &pod{runtime: r, dir: filepath.Join(r.Dir, string(object.UID)), volumes: map[string]string{}, earlier: map[string]corev1.ContainerStatus{}}
	p.latest.Store(object.DeepCopy())
	p.renew()
	return p
}

func (p *pod) renew() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for name, c := range p.containers {
		p.earlier[name] = c.snapshot()
	}
	p.address, p.containers = netip.MustParseAddr(p.runtime.kubelet.NextAddress()), map[string]*container{}
	p.alive, p.kill = context.WithCancel(context.Background())
}

func (p *pod) changed() { p.runtime.kubelet.Changed(p.latest.Load()) }

func (p *pod) source() (projection.Source, error) {
	object := p.latest.Load()
	node, err := p.runtime.core.Nodes().Lister().Get(object.Spec.NodeName)
	return projection.Source{Client: p.runtime.kubelet.Client, Pod: object, Node: node}, err
}

// container and all take a pod that is nil.
func (p *pod) container(name string) *container {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.containers[name]
}

func (p *pod) all() []*container {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.containers))
}

// observe gives a container that the kubelet has not asked for no ContainerID, so that it waits for its turn.
func (p *pod) observe(status *corev1.PodStatus) {
	p.mu.Lock()
	defer p.mu.Unlock()
	status.PodIP, status.PodIPs = p.address.String(), []corev1.PodIP{{IP: p.address.String()}}
	for _, statuses := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i, last := range statuses {
			if c := p.containers[last.Name]; c != nil {
				statuses[i] = c.snapshot()
			} else if last.ContainerID != "" {
				statuses[i] = p.notStarted(last.Name, last.Image)
			}
		}
	}
}

func (p *pod) notStarted(name, image string) corev1.ContainerStatus {
	why := &corev1.ContainerStateWaiting{Reason: Creating(p.latest.Load())}
	return corev1.ContainerStatus{
		Name: name, Image: image, Started: ptr.To(false), State: corev1.ContainerState{Waiting: why},
		RestartCount: p.earlier[name].RestartCount, LastTerminationState: corev1.ContainerState{Terminated: p.earlier[name].State.Terminated},
	}
}

func (p *pod) start(spec corev1.Container) *container {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.containers[spec.Name]
	if c == nil {
		c = p.newContainer(spec)
		p.containers[spec.Name] = c
		go c.run()
	}
	c.follow(spec)
	return c
}

// enter returns the sandbox, and the address in it.
func (p *pod) enter(source projection.Source) (*launcher.Sandbox, netip.Addr, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sandbox != nil {
		return p.sandbox, p.address, nil
	}
	sandbox, err := launcher.NewSandbox(kernelHostname(source))
	if err != nil {
		return nil, p.address, fmt.Errorf("making a pod's namespaces: %w", err)
	}
	disconnect, err := podnet.Connect(sandbox, p.address)
	if err != nil {
		sandbox.Close()
		return nil, p.address, err
	}
	setSysctls(sandbox, source.Pod)
	p.sandbox, p.release = sandbox, func() {
		disconnect()
		sandbox.Close()
	}
	return sandbox, p.address, nil
}

// setSysctls leaves out what would change the machine, and what a user namespace does not allow.
func setSysctls(sandbox *launcher.Sandbox, object *corev1.Pod) {
	for _, s := range ptr.Deref(object.Spec.SecurityContext, corev1.PodSecurityContext{}).Sysctls {
		if namespace, name, _ := sysctl.GetNamespace(s.Name); namespace != sysctl.UnknownNamespace {
			_ = sandbox.Do(func() error { return os.WriteFile("/proc/sys/"+strings.ReplaceAll(name, ".", "/"), []byte(s.Value), 0) })
		}
	}
}

// halt returns once no process of the pod is left.
func (p *pod) halt() {
	p.mu.Lock()
	p.kill()
	p.mu.Unlock()
	for _, c := range p.all() {
		<-c.done
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sandbox != nil {
		p.release()
		p.sandbox = nil
	}
}

// terminate ends the sidecars last, in the reverse of their order.
func (p *pod) terminate(grace time.Duration) (ended bool) {
	p.terminating.Do(func() {
		deadline, done, object := time.Now().Add(grace), p.runtime.waiting(), p.latest.Load()
		go func() {
			defer done()
			var stopping sync.WaitGroup
			for _, c := range p.all() {
				if !podutil.IsRestartableInitContainer(c.spec.Load()) {
					stopping.Go(func() { c.stop(deadline) })
				}
			}
			stopping.Wait()
			for _, spec := range slices.Backward(object.Spec.InitContainers) {
				if c := p.container(spec.Name); c != nil {
					c.stop(deadline)
				}
			}
			p.halt()
			p.hasTerminated.Store(true)
			p.changed()
		}()
	})
	return p.hasTerminated.Load()
}
