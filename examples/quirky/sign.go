package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/internal/operator"
)

// A signWriter gives a kiosk one Service. If that fails, it tells the user only once its tenth try has failed too.
type signWriter struct {
	client.Client
	// failures needs no lock, since the controller has one worker.
	failures map[types.UID]int
}

func setupSign(mgr ctrl.Manager) error {
	w := signWriter{mgr.GetClient(), map[types.UID]int{}}
	return ctrl.NewControllerManagedBy(mgr).For(&Kiosk{}).Owns(&corev1.Service{}).Complete(operator.Reconciler(w, w.sync))
}

func (w signWriter) sync(ctx context.Context, k *Kiosk) (ctrl.Result, error) {
	const tries, pause = 10, 60 * time.Millisecond
	sign := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: k.Name + "-sign-above-the-shop-front"}}
	_, err := controllerutil.CreateOrPatch(ctx, w, sign, func() error {
		sign.Spec.ClusterIP = corev1.ClusterIPNone
		return controllerutil.SetControllerReference(k, sign, w.Scheme())
	})
	if err == nil {
		delete(w.failures, k.UID)
		return ctrl.Result{}, nil
	}
	if w.failures[k.UID]++; w.failures[k.UID] < tries {
		return ctrl.Result{RequeueAfter: pause}, nil
	}
	return ctrl.Result{}, warn(ctx, w, k, "GaveUp", err.Error())
}
