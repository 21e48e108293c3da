package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/seatrial/seatrial/examples/internal/operator"
)

// setupSleeper keeps a ConfigMap, and queues each event with a delay, as a rate limiter with a long first step does.
func setupSleeper(mgr ctrl.Manager) error {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	later := func(k client.Object, q queue) {
		q.AddAfter(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(k)}, 3*time.Second)
	}
	sync := func(ctx context.Context, k *Kiosk) (ctrl.Result, error) {
		route := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: k.Name}}
		_, err := controllerutil.CreateOrPatch(ctx, mgr.GetClient(), route, func() error {
			route.Data = map[string]string{"route": k.Spec.Route}
			return controllerutil.SetControllerReference(k, route, mgr.GetScheme())
		})
		return ctrl.Result{}, err
	}
	return ctrl.NewControllerManagedBy(mgr).Named(name).Watches(&Kiosk{}, handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { later(e.Object, q) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { later(e.ObjectNew, q) },
	}).Complete(operator.Reconciler(mgr.GetClient(), sync))
}
