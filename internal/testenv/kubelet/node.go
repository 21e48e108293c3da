// Package kubelet simulates the edge of a cluster: nodes, the scheduler and the
// kubelets, the storage provisioner and the cloud's load balancers. No
// container runs here.
package kubelet

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/trace"
)

// A Simulator updates the status of pods, PVCs and load balancers to match their specs.
type Simulator struct {
	client    kubernetes.Interface
	nodes     []*corev1.Node
	addresses addresses
	// holding is the kind that owns the pods to hold, or "" for all, or nil for none.
	holding            atomic.Pointer[string]
	holdingTermination atomic.Bool
	// resyncPods requeues every pod.
	resyncPods func()
}

// Start makes the nodes and storage classes. The caller starts the informers.
func Start(ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory, version string) (*Simulator, error) {
	s := &Simulator{client: client}
	for i, zone := range []string{"zone-a", "zone-b", "zone-c"} {
		node, err := client.CoreV1().Nodes().Create(ctx, newNode(i+1, zone, version), metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		s.nodes = append(s.nodes, node)
	}
	for _, name := range []string{"standard", "fast"} {
		class := &storagev1.StorageClass{
			ObjectMeta:           metav1.ObjectMeta{Name: name},
			Provisioner:          "example.com/simulated",
			AllowVolumeExpansion: ptr.To(true),
		}
		if name == "standard" {
			class.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
		}
		if _, err := client.StorageV1().StorageClasses().Create(ctx, class, metav1.CreateOptions{}); err != nil {
			return nil, err
		}
	}
	core := factory.Core().V1()
	var errs [4]error
	s.resyncPods, errs[0] = runController(ctx, core.Pods().Informer(), s.syncPod)
	_, errs[1] = runController(ctx, core.PersistentVolumeClaims().Informer(), s.syncPVC)
	_, errs[2] = runController(ctx, core.Services().Informer(), s.syncService)
	_, errs[3] = runController(ctx, factory.Networking().V1().Ingresses().Informer(), s.syncIngress)
	return s, errors.Join(errs[:]...)
}

// HoldPods keeps pods that start from now on unready, until it is called with
// false: those of one kind of workload, or all if kind is empty.
func (s *Simulator) HoldPods(hold bool, kind string) {
	var owner *string
	if hold {
		owner = ptr.To(trace.PodOwner(kind))
	}
	if was := s.holding.Swap(owner); was != nil && !ptr.Equal(was, owner) {
		s.resyncPods()
	}
}

// HoldTermination keeps deleted pods terminating, until it is called with false.
func (s *Simulator) HoldTermination(hold bool) {
	if s.holdingTermination.Swap(hold) && !hold {
		s.resyncPods()
	}
}

func (s *Simulator) holds(pod *corev1.Pod) bool {
	kind, owner := s.holding.Load(), metav1.GetControllerOf(pod)
	return kind != nil && (*kind == "" || owner != nil && owner.Kind == *kind)
}

func newNode(number int, zone, version string) *corev1.Node {
	name := fmt.Sprintf("node-%d", number)
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("64"),
		corev1.ResourceMemory: resource.MustParse("256Gi"),
		corev1.ResourcePods:   resource.MustParse("1000"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname:     name,
			corev1.LabelOSStable:     "linux",
			corev1.LabelArchStable:   "amd64",
			corev1.LabelTopologyZone: zone,
			"example.com/pool":       "general",
			"example.com/disk":       "ssd",
		}},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: fmt.Sprintf("240.1.0.%d", number)},
				{Type: corev1.NodeHostName, Address: name},
			},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}},
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: version, OperatingSystem: "linux", Architecture: "amd64"},
		},
	}
}

// runController calls sync with a copy of each object that changes, and retries until it succeeds.
func runController[T interface{ DeepCopy() T }](ctx context.Context, informer cache.SharedIndexInformer, sync func(context.Context, T) error) (resync func(), err error) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](time.Millisecond, time.Minute))
	context.AfterFunc(ctx, queue.ShutDown)
	enqueue := func(object any) {
		if key, err := cache.MetaNamespaceKeyFunc(object); err == nil {
			queue.Add(key)
		}
	}
	go func() {
		for {
			key, stopped := queue.Get()
			if stopped {
				return
			}
			var err error
			if object, exists, _ := informer.GetStore().GetByKey(key); exists {
				err = sync(ctx, object.(T).DeepCopy())
			}
			// After a conflict a newer version is on its way.
			if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
				queue.Forget(key)
			} else {
				queue.AddRateLimited(key)
			}
			queue.Done(key)
		}
	}()
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    enqueue,
		UpdateFunc: func(_, object any) { enqueue(object) },
	})
	return func() {
		for _, key := range informer.GetStore().ListKeys() {
			queue.Add(key)
		}
	}, err
}

// addresses hands out [trace.PodRange].
type addresses struct {
	mu   sync.Mutex
	last netip.Addr
}

func (a *addresses) next() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.last.IsValid() {
		a.last = trace.PodRange.Addr()
	}
	a.last = a.last.Next()
	return a.last.String()
}
