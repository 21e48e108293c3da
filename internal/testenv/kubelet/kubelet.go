// Package kubelet is the kubelet of every node in a test cluster. It holds a pod's life: what the pod waits for,
// the order of its containers, its status and its end. A [Runtime] runs the containers.
package kubelet

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/seatrial/seatrial/internal/testenv/controlloop"
	"github.com/seatrial/seatrial/internal/testenv/live"
	"github.com/seatrial/seatrial/internal/trace"
)

// A Kubelet serves all nodes.
type Kubelet struct {
	client           kubernetes.Interface
	runtime          Runtime
	events           record.EventRecorder
	nodes            corelisters.NodeLister
	podLister        corelisters.PodLister
	pods             *controlloop.Loop
	sleepsBeforeStop bool
	cached           sources
	// live is nil if every pod is simulated.
	live        *live.Runtime
	isSimulated func(*corev1.Pod) bool
	// syncing keeps a sync from seeing a live pod between two sandboxes, where it looks as if it had failed.
	syncing sync.Mutex

	// Addresses are those of pods, and of whatever else needs one.
	Addresses          Addresses
	holdingTermination atomic.Bool
	// anyWaiting is set if a pod may be waiting for another object.
	anyWaiting atomic.Bool
}

// Start leaves it to the caller to start the informers. Without sleepsBeforeStop it skips the sleep of a preStop hook, which no step would wait for.
func Start(ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory, runtime Runtime, sleepsBeforeStop bool) (*Kubelet, error) {
	core := factory.Core().V1()
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: client.CoreV1().Events("")})
	k := &Kubelet{
		client: client, runtime: runtime, sleepsBeforeStop: sleepsBeforeStop, nodes: core.Nodes().Lister(), podLister: core.Pods().Lister(), cached: cachedSources(core),
		events: broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "kubelet"}),
	}
	var podsErr error
	k.pods, podsErr = controlloop.Start(ctx, core.Pods().Informer(), k.syncPod)
	_, nodesErr := controlloop.Start(ctx, core.Nodes().Informer(), k.syncNode)
	wake := func() {
		if k.anyWaiting.Swap(false) {
			k.pods.Resync()
		}
	}
	return k, errors.Join(podsErr, nodesErr,
		controlloop.OnChange(wake, core.ConfigMaps().Informer(), core.Secrets().Informer(), core.PersistentVolumeClaims().Informer(), core.Nodes().Informer()))
}

// Resync looks at every pod again, for a runtime whose containers have changed.
func (k *Kubelet) Resync() { k.pods.Resync() }

// HoldTermination keeps deleted pods terminating, until it is called with false.
func (k *Kubelet) HoldTermination(hold bool) {
	if k.holdingTermination.Swap(hold) && !hold {
		k.Resync()
	}
}

// Addresses hands out [trace.PodRange].
type Addresses struct {
	mu   sync.Mutex
	last netip.Addr
}

// Next is one that was never given before.
func (a *Addresses) Next() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.last.IsValid() {
		a.last = trace.PodRange.Addr()
	}
	a.last = a.last.Next()
	return a.last.String()
}
