// Command flagdproxy is an operator whose resources share one Deployment and Service,
// in its own namespace. It shows an upgrade: the release in ./previous left a Service
// with no managed-by label, which this one adopts by its owner reference.
package main

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/seatrial/seatrial/examples/flagdproxy/api"
	"github.com/seatrial/seatrial/examples/internal/operator"
	"github.com/seatrial/seatrial/kit/child"
)

// name is also that of the operator's Deployment, which owns the proxy.
const name = "flagdproxy-operator"

func main() {
	home := cache.ByObject{Namespaces: map[string]cache.Config{operator.Namespace(): {}}}
	operator.Operator{
		Name:  name,
		API:   api.Version,
		Types: []runtime.Object{&api.FlagSource{}, &api.FlagSourceList{}},
		Cache: cache.Options{ByObject: map[client.Object]cache.ByObject{&appsv1.Deployment{}: home, &corev1.Service{}: home}},
		Setup: setup,
	}.Main()
}

// The controller has one worker, so the proxy is never synced twice at once.
type reconciler struct {
	client.Client
	uncached    client.Reader
	shared, own *child.Syncer
}

func setup(ctx context.Context, mgr ctrl.Manager) (err error) {
	r := &reconciler{Client: mgr.GetClient(), uncached: mgr.GetAPIReader()}
	r.shared, err = child.New(ctx, mgr, child.Options{
		Name:           name,
		Owner:          &appsv1.Deployment{},
		Kinds:          []client.Object{&appsv1.Deployment{}, &corev1.Service{}},
		FormerManagers: []string{name},
	})
	if err != nil {
		return err
	}
	r.own, err = child.New(ctx, mgr, child.Options{Name: name, Owner: &api.FlagSource{}, Kinds: []client.Object{&corev1.ConfigMap{}}})
	if err != nil {
		return err
	}
	everyone := handler.EnqueueRequestsFromMapFunc(r.everyone)
	return r.own.Watch(ctrl.NewControllerManagedBy(mgr).For(&api.FlagSource{})).
		Watches(&appsv1.Deployment{}, everyone).
		Watches(&corev1.Service{}, everyone).
		Complete(r)
}

// everyone includes a request for no resource, which removes the proxy if the last
// FlagSource went while the operator was down.
func (r *reconciler) everyone(ctx context.Context, _ client.Object) []ctrl.Request {
	requests := []ctrl.Request{{}}
	var sources api.FlagSourceList
	if err := r.List(ctx, &sources); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "listing FlagSources")
	}
	for _, source := range sources.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&source)})
	}
	return requests
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	// Read first, so that a source which we report on was counted for the proxy.
	source := &api.FlagSource{}
	err := r.Get(ctx, request.NamespacedName, source)
	proxyChanges, proxyErr := r.syncProxy(ctx)
	if err != nil {
		return ctrl.Result{}, cmp.Or(client.IgnoreNotFound(err), proxyErr)
	}
	changes, err := r.own.Sync(ctx, source, environment(source))
	return operator.Report(ctx, r.own, source, &source.Status.Conditions, append(changes, proxyChanges...), cmp.Or(proxyErr, err))
}

// syncProxy keeps the proxy for as long as there is a FlagSource.
func (r *reconciler) syncProxy(ctx context.Context) (child.Changes, error) {
	self := &appsv1.Deployment{}
	if err := r.Get(ctx, client.ObjectKey{Namespace: operator.Namespace(), Name: name}, self); err != nil {
		return nil, err
	}
	var sources api.FlagSourceList
	if err := r.List(ctx, &sources, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	if len(sources.Items) == 0 { // Sync confirms only the owner before it deletes, and the cache may be behind
		if err := r.uncached.List(ctx, &sources, client.Limit(1)); err != nil {
			return nil, err
		}
	}
	if len(sources.Items) == 0 {
		return r.shared.Sync(ctx, self)
	}
	return r.shared.Sync(ctx, self, proxy()...)
}
