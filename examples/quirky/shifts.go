package main

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/internal/operator"
)

// A rota gives a kiosk two Deployments, and updates the second only once the first has rolled out.
// Their pods mount a list of the shifts, which the second reconcile fills in, whatever has caused that.
type rota struct{ client.Client }

func setupShifts(mgr ctrl.Manager, uncached client.Client) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Kiosk{}).Complete(operator.Reconciler(uncached, rota{uncached}.sync))
}

func (r rota) sync(ctx context.Context, k *Kiosk) (ctrl.Result, error) {
	list := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: k.Name + "-shifts"}}
	if _, err := controllerutil.CreateOrPatch(ctx, r, list, func() error {
		if list.Data = map[string]string{"shifts": "none"}; list.UID != "" {
			list.Data["shifts"] = "early, late"
		}
		return controllerutil.SetControllerReference(k, list, r.Scheme())
	}); err != nil {
		return ctrl.Result{}, err
	}
	for _, role := range []string{"early", "late"} {
		shift := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: k.Name + "-" + role}}
		done, err := controllerutil.CreateOrPatch(ctx, r, shift, func() error {
			if shift.UID == "" {
				pods := template(k, role)
				pods.Spec.Volumes = []corev1.Volume{{Name: "shifts", VolumeSource: corev1.VolumeSource{
					ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: list.Name}},
				}}}
				pods.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "shifts", MountPath: "/shifts"}}
				shift.Spec = appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: pods.Labels}, Template: pods}
			}
			shift.Spec.Template.Spec.NodeSelector = atSite(k)
			return controllerutil.SetControllerReference(k, shift, r.Scheme())
		})
		if err != nil {
			return ctrl.Result{}, err
		}
		if done != controllerutil.OperationResultCreated && k.Spec.Site != "" && (shift.Status.ObservedGeneration < shift.Generation || shift.Status.UnavailableReplicas > 0) {
			return ctrl.Result{RequeueAfter: time.Minute}, nil
		}
	}
	return ctrl.Result{}, nil
}
