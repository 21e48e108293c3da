// Package live is the container runtime that runs pods from their images. Each container has a goroutine
// that starts, probes, restarts and ends it. The kubelet says which may start, and reads how they are.
package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"

	"github.com/seatrial/seatrial/internal/testenv/controlloop"
	"github.com/seatrial/seatrial/internal/testenv/podnet"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// Options are what a runtime needs of its worker.
type Options struct {
	// Dir has been through [launcher.Prepare].
	Dir string
	// Image may take minutes.
	Image func(reference string) (*protocol.Image, error)
	// AllIDs is set if the worker has [launcher.IDs] users.
	AllIDs bool
	// IsHeld reports whether a pod's containers must not start yet.
	IsHeld func(*corev1.Pod) bool
}

// A Kubelet is what a runtime needs of that.
type Kubelet struct {
	Client      kubernetes.Interface
	Informers   informers.SharedInformerFactory
	Events      record.EventRecorder
	NextAddress func() string
	// Changed is called when a pod's status has to be written again.
	Changed func(*corev1.Pod)
}

// A Runtime runs nothing until [Runtime.Begin].
type Runtime struct {
	Options
	kubelet  Kubelet
	core     coreinformers.Interface
	services podnet.Services
	// isHurried is as [Runtime.Begin] says.
	isOn, isHurried atomic.Bool
	// waits counts what is sure to end by itself: a probe's initial delay, a hook's sleep, or a grace period.
	waits, pulls atomic.Int32
	trouble      atomic.Pointer[error]

	mu   sync.Mutex
	pods map[types.UID]*pod
	// proxying makes the updates of the Services' rules take turns.
	proxying sync.Mutex
}

// New leaves it to the caller to start the informers.
func New(ctx context.Context, options Options, kubelet Kubelet) (*Runtime, error) {
	r := &Runtime{Options: options, kubelet: kubelet, core: kubelet.Informers.Core().V1(), services: podnet.NewServices(kubelet.Informers), pods: map[types.UID]*pod{}}
	if err := errors.Join(podnet.Route(), r.services.Proxy(), podnet.StopProxy()); err != nil {
		return nil, Unsupported(fmt.Errorf("making the pods' network: %w", err))
	}
	if _, err := podnet.ServeDNS(netip.AddrPortFrom(podnet.Gateway, 53).String(), r.services.Resolve); err != nil {
		return nil, err
	}
	servicesChanged := make(chan struct{}, 1)
	go func() {
		for range servicesChanged {
			r.proxy()
		}
	}()
	follow := func(object any) { r.followSource(ctx, object.(metav1.Object)) }
	sources := cache.ResourceEventHandlerFuncs{AddFunc: follow, UpdateFunc: func(_, object any) { follow(object) }, DeleteFunc: deleted(follow)}
	_, configMapsErr := r.core.ConfigMaps().Informer().AddEventHandler(sources)
	_, secretsErr := r.core.Secrets().Informer().AddEventHandler(sources)
	_, podsErr := r.core.Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: deleted(func(object any) { r.forget(object.(*corev1.Pod)) })})
	_, volumesErr := r.core.PersistentVolumes().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: deleted(func(object any) {
		_ = os.RemoveAll(r.persistentDir(object.(*corev1.PersistentVolume).Name)) // it only frees memory
	})})
	return r, errors.Join(configMapsErr, secretsErr, podsErr, volumesErr, controlloop.OnChange(func() {
		select {
		case servicesChanged <- struct{}{}:
		default:
		}
	}, r.core.Services().Informer(), kubelet.Informers.Discovery().V1().EndpointSlices().Informer()))
}

func deleted(handle func(any)) func(any) {
	return func(object any) {
		if missed, is := object.(cache.DeletedFinalStateUnknown); is {
			object = missed.Obj
		}
		handle(object)
	}
}

// Unsupported adds the remedy to an error of the system's.
func Unsupported(err error) error {
	return fmt.Errorf("this system cannot run live pods (%w). They need Linux 5.12 or later with overlayfs, veth and NAT in nftables: load the modules overlay, veth, nft_chain_nat, nft_nat and nft_numgen. In a container, start it with --privileged", err)
}

func (r *Runtime) proxy() {
	r.proxying.Lock()
	defer r.proxying.Unlock()
	if !r.isOn.Load() {
		return
	}
	if err := r.services.Proxy(); err != nil {
		r.fail(Unsupported(fmt.Errorf("routing Services: %w", err)))
	}
}

// Begin has new pods run. In a hurry, a container is probed early and often until it is ready, and is soon restarted.
// No probe fails any sooner for that.
func (r *Runtime) Begin(hurry bool) {
	r.isHurried.Store(hurry)
	r.isOn.Store(true)
	r.proxy()
}

// IsOn is true from [Runtime.Begin] to [Runtime.End].
func (r *Runtime) IsOn() bool { return r.isOn.Load() }

// End kills every container, and empties every volume.
func (r *Runtime) End() error {
	r.isOn.Store(false)
	var ending sync.WaitGroup
	for _, p := range r.all() {
		ending.Go(func() { r.remove(p.latest.Load().UID) })
	}
	ending.Wait()
	r.trouble.Store(nil)
	r.proxying.Lock()
	defer r.proxying.Unlock()
	return errors.Join(podnet.StopProxy(), os.RemoveAll(filepath.Join(r.Dir, lastingDir)))
}

// Services resolve names as they do for a pod.
func (r *Runtime) Services() podnet.Services { return r.services }

// IsWaiting reports whether some container waits for something that is sure to end.
func (r *Runtime) IsWaiting() bool { return r.waits.Load() > 0 || r.IsPulling() }

// IsPulling reports whether one waits for its image.
func (r *Runtime) IsPulling() bool { return r.pulls.Load() > 0 }

func (r *Runtime) waiting() (done func()) {
	r.waits.Add(1)
	return func() { r.waits.Add(-1) }
}

// Err is the first thing that kept a container from starting, and that a real cluster would have had: an image, or a part of the system.
func (r *Runtime) Err() error {
	if err := r.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

func (r *Runtime) fail(err error) { r.trouble.CompareAndSwap(nil, &err) }

func (r *Runtime) all() []*pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.pods))
}

func (r *Runtime) find(object *corev1.Pod) *pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pods[object.UID]
}

// podFor returns nil for one that has been deleted, since no event would end it any more.
func (r *Runtime) podFor(object *corev1.Pod) *pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	if stored, err := r.core.Pods().Lister().Pods(object.Namespace).Get(object.Name); r.pods[object.UID] == nil && err == nil && stored.UID == object.UID && r.IsOn() {
		r.pods[object.UID] = r.newPod(object)
	}
	return r.pods[object.UID]
}

// forget gives a pod that was deleted by force the signal, and the least grace, that a kubelet would.
func (r *Runtime) forget(object *corev1.Pod) {
	if p := r.find(object); p != nil && !p.terminate(0) {
		time.AfterFunc(leastGrace, func() { r.remove(object.UID) })
		return
	}
	r.remove(object.UID)
}

func (r *Runtime) remove(uid types.UID) {
	r.mu.Lock()
	p := r.pods[uid]
	delete(r.pods, uid)
	r.mu.Unlock()
	if p != nil {
		p.halt()
		_ = os.RemoveAll(p.dir) // it only frees memory
	}
}
