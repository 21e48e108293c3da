package controlplane

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	coreinformers "k8s.io/client-go/informers/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/controller/volume/persistentvolume"
)

func (c *ControlPlane) volumeBinder(ctx context.Context, isBound func(*corev1.PersistentVolumeClaim) bool) (controller, error) {
	core := c.Informers.Core().V1()
	binder, err := persistentvolume.NewController(ctx, persistentvolume.ControllerParameters{
		KubeClient: c.Client("persistent-volume-controller"), SyncPeriod: 15 * time.Second, EnableDynamicProvisioning: true,
		VolumeInformer: core.PersistentVolumes(), ClassInformer: c.Informers.Storage().V1().StorageClasses(), PodInformer: core.Pods(), NodeInformer: core.Nodes(),
		ClaimInformer: unboundClaims{core.PersistentVolumeClaims(), isBound},
	})
	if err != nil {
		return nil, err
	}
	return runFunc(binder.Run), nil
}

// unboundClaims hides some claims from the binder's handlers and from its periodic list. It would find no volume for them, and call them lost.
type unboundClaims struct {
	coreinformers.PersistentVolumeClaimInformer
	isBound func(*corev1.PersistentVolumeClaim) bool
}

func (u unboundClaims) Informer() cache.SharedIndexInformer {
	return filteringInformer{u.PersistentVolumeClaimInformer.Informer(), func(object any) bool {
		claim, isClaim := object.(*corev1.PersistentVolumeClaim)
		return !isClaim || !u.isBound(claim)
	}}
}

func (u unboundClaims) Lister() corelisters.PersistentVolumeClaimLister {
	return unboundLister{u.PersistentVolumeClaimInformer.Lister(), u.isBound}
}

type filteringInformer struct {
	cache.SharedIndexInformer
	shows func(any) bool
}

func (f filteringInformer) AddEventHandlerWithOptions(handler cache.ResourceEventHandler, options cache.HandlerOptions) (cache.ResourceEventHandlerRegistration, error) {
	return f.SharedIndexInformer.AddEventHandlerWithOptions(cache.FilteringResourceEventHandler{FilterFunc: f.shows, Handler: handler}, options)
}

type unboundLister struct {
	corelisters.PersistentVolumeClaimLister
	isBound func(*corev1.PersistentVolumeClaim) bool
}

func (l unboundLister) List(selector labels.Selector) ([]*corev1.PersistentVolumeClaim, error) {
	claims, err := l.PersistentVolumeClaimLister.List(selector)
	return slices.DeleteFunc(claims, l.isBound), err
}
