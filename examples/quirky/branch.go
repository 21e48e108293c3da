package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/internal/operator"
)

// setupBranch has the kiosk own the user's ConfigMap "lease", which so goes with it. With no lease it gets no Service.
func setupBranch(mgr ctrl.Manager) error {
	sync := func(ctx context.Context, k *Kiosk) (ctrl.Result, error) {
		lease := &corev1.ConfigMap{}
		if err := mgr.GetAPIReader().Get(ctx, client.ObjectKey{Namespace: k.Namespace, Name: "lease"}, lease); err != nil || k.DeletionTimestamp != nil {
			return ctrl.Result{}, err
		}
		front := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: k.Name}, Spec: service(k).Spec}
		for _, owned := range []client.Object{lease, front} {
			if _, err := controllerutil.CreateOrPatch(ctx, mgr.GetClient(), owned, func() error { return controllerutil.SetOwnerReference(k, owned, mgr.GetScheme()) }); err != nil {
				return ctrl.Result{}, err
			}
		}
		return ctrl.Result{}, nil
	}
	return ctrl.NewControllerManagedBy(mgr).Named(name).For(&Kiosk{}).Complete(operator.Reconciler(mgr.GetClient(), sync))
}
