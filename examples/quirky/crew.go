package main

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/internal/operator"
)

// A crew grows by one pod at a time. A ConfigMap tells each new one how many there are, and those that run need not know.
type crew struct{ client.Client }

func setupCrew(mgr ctrl.Manager, uncached client.Client) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Kiosk{}).Owns(&appsv1.Deployment{}).Complete(operator.Reconciler(uncached, crew{uncached}.sync))
}

func (c crew) sync(ctx context.Context, k *Kiosk) (ctrl.Result, error) {
	own := metav1.ObjectMeta{Namespace: k.Namespace, Name: k.Name + "-crew"}
	list, pods := &corev1.ConfigMap{ObjectMeta: own}, &appsv1.Deployment{ObjectMeta: own}
	if err := c.Get(ctx, client.ObjectKeyFromObject(pods), pods); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	if pods.UID != "" && pods.Status.ReadyReplicas != *pods.Spec.Replicas {
		return ctrl.Result{}, nil
	}
	next := min(pods.Status.ReadyReplicas+1, k.Spec.Size)
	if _, err := controllerutil.CreateOrPatch(ctx, c, list, func() error {
		list.Data = map[string]string{"MEMBERS": fmt.Sprint(next)}
		return controllerutil.SetControllerReference(k, list, c.Scheme())
	}); err != nil {
		return ctrl.Result{}, err
	}
	_, err := controllerutil.CreateOrPatch(ctx, c, pods, func() error {
		if pods.UID == "" {
			member := template(k, "crew")
			member.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: list.Name}}}}
			pods.Spec = appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: member.Labels}, Template: member}
		}
		pods.Spec.Replicas = &next
		return controllerutil.SetControllerReference(k, pods, c.Scheme())
	})
	return ctrl.Result{}, err
}
