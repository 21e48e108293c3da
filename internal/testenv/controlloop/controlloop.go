// Package controlloop runs the small controllers with which a test cluster simulates what is outside Kubernetes.
package controlloop

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// A Loop syncs the objects of one informer.
type Loop struct {
	queue workqueue.TypedRateLimitingInterface[string]
	store cache.Store
}

// Start calls sync with a copy of each object that changes, and retries until it succeeds.
func Start[T interface{ DeepCopy() T }](ctx context.Context, informer cache.SharedIndexInformer, sync func(context.Context, T) error) (*Loop, error) {
	l := &Loop{
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](time.Millisecond, time.Minute)),
		store: informer.GetStore(),
	}
	context.AfterFunc(ctx, l.queue.ShutDown)
	go func() {
		for {
			key, stopped := l.queue.Get()
			if stopped {
				return
			}
			var err error
			if object, exists, _ := l.store.GetByKey(key); exists {
				err = sync(ctx, object.(T).DeepCopy())
			}
			// After a conflict a newer version is on its way.
			if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
				l.queue.Forget(key)
			} else {
				l.queue.AddRateLimited(key)
			}
			l.queue.Done(key)
		}
	}()
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: l.Enqueue, UpdateFunc: func(_, object any) { l.Enqueue(object) }})
	return l, err
}

// Enqueue syncs one object again.
func (l *Loop) Enqueue(object any) {
	if key, err := cache.MetaNamespaceKeyFunc(object); err == nil {
		l.queue.Add(key)
	}
}

// Resync syncs every object again.
func (l *Loop) Resync() {
	for _, key := range l.store.ListKeys() {
		l.queue.Add(key)
	}
}

// OnChange calls react whenever one of the informers has an object added, updated or deleted.
func OnChange(react func(), informers ...cache.SharedIndexInformer) error {
	for _, informer := range informers {
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { react() }, UpdateFunc: func(_, _ any) { react() }, DeleteFunc: func(any) { react() },
		})
		if err != nil {
			return err
		}
	}
	return nil
}
