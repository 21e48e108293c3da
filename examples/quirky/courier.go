package main

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/internal/operator"
)

// A dispatcher gives a kiosk one bare pod with a generated name. Under the
// default strategy that keeps its old route until someone deletes it.
type dispatcher struct {
	client.Client
	uncached client.Reader
}

func setupCourier(mgr ctrl.Manager) error {
	d := dispatcher{mgr.GetClient(), mgr.GetAPIReader()}
	return ctrl.NewControllerManagedBy(mgr).For(&Kiosk{}).Owns(&corev1.Pod{}).Complete(operator.Reconciler(d, d.sync))
}

func (d dispatcher) sync(ctx context.Context, k *Kiosk) (ctrl.Result, error) {
	pod, route := template(k, "courier"), cmp.Or(k.Spec.Route, "north")
	var couriers corev1.PodList
	if err := d.uncached.List(ctx, &couriers, client.InNamespace(k.Namespace), client.MatchingLabels(pod.Labels)); err != nil || k.DeletionTimestamp != nil {
		return ctrl.Result{}, err
	}
	if len(couriers.Items) > 0 {
		if running := &couriers.Items[0]; k.Spec.CourierStrategy == "Replace" && running.Spec.Containers[0].Env[0].Value != route {
			return ctrl.Result{}, client.IgnoreNotFound(d.Delete(ctx, running))
		}
		return ctrl.Result{}, nil
	}
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "ROUTE", Value: route}}
	courier := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, GenerateName: k.Name + "-courier-", Labels: pod.Labels}, Spec: pod.Spec}
	if err := controllerutil.SetControllerReference(k, courier, d.Scheme()); err != nil {
		return ctrl.Result{}, err
	}
	if err := d.Create(ctx, courier); err != nil {
		return ctrl.Result{}, err
	}
	// This reads like a refusal, and passes.
	return ctrl.Result{}, warn(ctx, d, k, "CourierNotFound", "The courier is not in the cache yet.")
}
