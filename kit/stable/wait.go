package stable

import (
	"context"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Wait watches the object with the kind and name of obj until it is stable or has
// failed, and returns that status. It calls progress, if not nil, with each new
// status. If ctx ends or the object is not there, it returns the last status with
// an error.
//
// A workload also fails as soon as a pod of its newest revision cannot pull its
// image or, unless it is a Job's, is in a crash loop. To see that, c must be allowed
// to list and watch pods, and a Deployment's ReplicaSets.
//
// A Deployment past its progress deadline fails at once if its ReplicaSets show that
// this is about the current template, and otherwise after one more deadline.
func Wait(ctx context.Context, c client.WithWatch, obj client.Object, progress func(Status)) (Status, error) {
	status := Status{State: Unknown, Reason: "it has not been read"}
	gvk, err := c.GroupVersionKindFor(obj)
	if err != nil {
		return status, err
	}
	current := &unstructured.Unstructured{}
	current.SetGroupVersionKind(gvk)
	read := func() error { return c.Get(ctx, client.ObjectKeyFromObject(obj), current) }
	if err := read(); err != nil {
		return status, err
	}
	w := &watcher{client: c, namespace: current.GetNamespace(), changed: make(chan struct{}, 1), failed: make(chan error, 1)}
	defer w.running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var self, pods, replicaSets *view
	var deadline doubt
	for {
		next, again := deadline.weigh(Of(current), current, replicaSets.objects())
		if next.State == Progressing && pods != nil {
			next = blame(next, current, replicaSets.objects(), pods.objects())
		}
		if next != status && progress != nil {
			progress(next)
		}
		if status = next; status.State == Stable || status.State == Failed {
			return status, nil
		}
		if self == nil {
			self = w.watch(ctx, gvk, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", obj.GetName()).String()}, true)
			if selector, ok := podSelector(current); ok {
				pods = w.watch(ctx, podKind, metav1.ListOptions{LabelSelector: selector}, false)
				if gvk.Kind == "Deployment" {
					replicaSets = w.watch(ctx, replicaSetKind, metav1.ListOptions{LabelSelector: selector}, false)
				}
			}
		}
		select {
		case <-ctx.Done():
			return status, context.Cause(ctx)
		case err := <-w.failed:
			return status, fmt.Errorf("watching %s %s: %w", gvk.Kind, obj.GetName(), err)
		case <-w.changed:
		case <-again:
		}
		// A watch may start from before our first read, on the old generation.
		if seen := self.objects(); len(seen) == 1 && seen[0].GetUID() == current.GetUID() && seen[0].GetGeneration() >= current.GetGeneration() {
			current = seen[0].DeepCopy()
		} else if self.informer.HasSynced() {
			if err := read(); err != nil {
				return status, err
			}
		}
	}
}

// A watcher keeps views of the cluster, and signals when any of them changes.
type watcher struct {
	client    client.WithWatch
	namespace string
	changed   chan struct{}
	failed    chan error
	running   sync.WaitGroup
}

type view struct{ informer toolscache.SharedInformer }

func (v *view) objects() []*unstructured.Unstructured {
	if v == nil {
		return nil
	}
	var objects []*unstructured.Unstructured
	for _, obj := range v.informer.GetStore().List() {
		objects = append(objects, obj.(*unstructured.Unstructured))
	}
	return objects
}

// watch starts a view. Being forbidden to have it ends the wait only if it is needed.
func (w *watcher) watch(ctx context.Context, gvk schema.GroupVersionKind, only metav1.ListOptions, needed bool) *view {
	request := func(options metav1.ListOptions) (*unstructured.UnstructuredList, client.ListOption) {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		options.LabelSelector, options.FieldSelector = only.LabelSelector, only.FieldSelector
		return list, &client.ListOptions{Namespace: w.namespace, Limit: options.Limit, Continue: options.Continue, Raw: &options}
	}
	informer := toolscache.NewSharedInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, option := request(options)
			return list, w.client.List(ctx, list, option)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			list, option := request(options)
			return w.client.Watch(ctx, list, option)
		},
	}, &unstructured.Unstructured{}, 0)
	signal := func(any) { offer(w.changed, struct{}{}) }
	// These two fail only on an informer that has been started.
	_, _ = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: signal, DeleteFunc: signal, UpdateFunc: func(_, obj any) { signal(obj) }})
	_ = informer.SetWatchErrorHandler(func(_ *toolscache.Reflector, err error) {
		if needed && (apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)) {
			offer(w.failed, err)
		}
	})
	w.running.Go(func() { informer.RunWithContext(ctx) })
	w.running.Go(func() { // an empty view has no event to say that it is complete
		if toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			signal(nil)
		}
	})
	return &view{informer}
}

func offer[T any](c chan<- T, v T) {
	select {
	case c <- v:
	default:
	}
}
