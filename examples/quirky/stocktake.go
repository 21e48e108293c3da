package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/internal/operator"
)

// A stocktaker leaves its StatefulSet alone until the application has annotated the kiosk. It dials nothing.
type stocktaker struct{ client.Client }

func setupStocktake(mgr ctrl.Manager, uncached client.Client) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Kiosk{}).Complete(operator.Reconciler(uncached, stocktaker{uncached}.sync))
}

func (s stocktaker) sync(ctx context.Context, k *Kiosk) (ctrl.Result, error) {
	counted := k.Annotations["quirky.example.com/counted"] != ""
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: k.Name}}
	if _, err := controllerutil.CreateOrPatch(ctx, s, set, func() error {
		if set.UID == "" || counted {
			set.Spec.Replicas, set.Spec.Template = &k.Spec.Size, template(k, "till")
			set.Spec.Selector = &metav1.LabelSelector{MatchLabels: set.Spec.Template.Labels}
			set.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "ROUTE", Value: k.Spec.Route}, {Name: "SITE", Value: k.Spec.Site}}
		}
		return controllerutil.SetControllerReference(k, set, s.Scheme())
	}); err != nil {
		return ctrl.Result{}, err
	}
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse, Reason: "Counting"}
	if counted {
		ready.Status, ready.Reason = metav1.ConditionTrue, "Counted"
	}
	if !meta.SetStatusCondition(&k.Status.Conditions, ready) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, s.Status().Update(ctx, k)
}
