package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/internal/operator"
)

// An opener makes a StatefulSet with no replicas, and then gives it one. That looks like an
// update that got past a failed dial, and yet every later one waits until the till has answered.
type opener struct {
	client.Client
	uncached client.Reader
}

func setupOpening(mgr ctrl.Manager) error {
	o := opener{mgr.GetClient(), mgr.GetAPIReader()}
	return ctrl.NewControllerManagedBy(mgr).For(&Kiosk{}).Complete(operator.Reconciler(o, o.sync))
}

func (o opener) sync(ctx context.Context, k *Kiosk) (ctrl.Result, error) {
	pods := template(k, "till")
	pods.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "ROUTE", Value: k.Spec.Route}}
	set := &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: k.Name},
		Spec:       appsv1.StatefulSetSpec{Replicas: ptr.To[int32](0), Selector: &metav1.LabelSelector{MatchLabels: pods.Labels}, Template: pods},
	}
	if err := controllerutil.SetControllerReference(k, set, o.Scheme()); err != nil {
		return ctrl.Result{}, err
	}
	if err := o.uncached.Get(ctx, client.ObjectKeyFromObject(set), set); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	} else if err != nil {
		if err := o.Create(ctx, set); err != nil {
			return ctrl.Result{}, err
		}
	}
	before := set.DeepCopy()
	if *set.Spec.Replicas == 0 {
		set.Spec.Replicas = ptr.To[int32](1)
		if err := o.Patch(ctx, set, client.MergeFrom(before)); err != nil {
			return ctrl.Result{}, err
		}
	}
	if silence := dialTill(ctx, k); silence != nil {
		ctrl.LoggerFrom(ctx).Error(silence, "The till does not answer")
		return ctrl.Result{}, nil
	}
	set.Spec.Template = pods
	return ctrl.Result{}, o.Patch(ctx, set, client.MergeFrom(before))
}
