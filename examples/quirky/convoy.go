package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/internal/operator"
)

// A convoy gets its ConfigMap once its StatefulSet is ready. That never replaces a pod which has found no node, whatever the operator does.
type convoy struct{ client.Client }

func setupConvoy(mgr ctrl.Manager, uncached client.Client) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Kiosk{}).Owns(&appsv1.StatefulSet{}).Complete(operator.Reconciler(uncached, convoy{uncached}.sync))
}

func (c convoy) sync(ctx context.Context, k *Kiosk) (ctrl.Result, error) {
	own := metav1.ObjectMeta{Namespace: k.Namespace, Name: k.Name + "-convoy"}
	lead, route := &appsv1.StatefulSet{ObjectMeta: own}, &corev1.ConfigMap{ObjectMeta: own}
	if _, err := controllerutil.CreateOrPatch(ctx, c, lead, func() error {
		if lead.UID == "" {
			pods := template(k, "convoy")
			lead.Spec = appsv1.StatefulSetSpec{Selector: &metav1.LabelSelector{MatchLabels: pods.Labels}, Template: pods}
		}
		lead.Spec.Template.Spec.NodeSelector = atSite(k)
		return controllerutil.SetControllerReference(k, lead, c.Scheme())
	}); err != nil || lead.Status.ReadyReplicas == 0 {
		return ctrl.Result{}, err
	}
	_, err := controllerutil.CreateOrPatch(ctx, c, route, func() error { return controllerutil.SetControllerReference(k, route, c.Scheme()) })
	return ctrl.Result{}, err
}
