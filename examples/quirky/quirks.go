package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/internal/operator"
)

const restartAt = "quirky.example.com/restart-at"

// service takes all of the kiosk's annotations, and so would take a trigger that is one.
func service(k *Kiosk) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: k.Name, Annotations: k.Annotations},
		Spec:       corev1.ServiceSpec{Selector: labels(k, "till"), Ports: []corev1.ServicePort{{Port: 80}}},
	}
}

// runners undoes an autoscaler where the count is unset, as the field's description says that it is then 1.
func runners(k *Kiosk) *appsv1.Deployment {
	pods := template(k, "runner")
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: k.Name + "-runners"},
		Spec: appsv1.DeploymentSpec{
			Replicas: cmp.Or(k.Spec.Runners.Replicas, ptr.To[int32](1)),
			Selector: &metav1.LabelSelector{MatchLabels: pods.Labels},
			Template: pods,
		},
	}
}

// tills is given the StatefulSet that runs, which is empty at first.
func tills(k *Kiosk, running *appsv1.StatefulSet) *appsv1.StatefulSet {
	// The size is described as fixed, and the stock as what it starts from, so new ones are ignored without a word.
	// So is a new class, but see warnOfClass.
	claims := operator.DataClaim(cmp.Or(k.Spec.Capacity, "1Gi"))
	claims[0].Spec.StorageClassName = k.Spec.StorageClassName
	claims[0].Labels = map[string]string{"quirky.example.com/stock": cmp.Or(k.Spec.Stock, "none")}
	if kept := running.Spec.VolumeClaimTemplates; len(kept) > 0 {
		claims[0].Labels, claims[0].Spec = kept[0].Labels, kept[0].Spec
	}
	// The time stays once restarts are switched off, since to take it away would restart the pods.
	pods, due := template(k, "till"), running.Spec.Template.Annotations[restartAt]
	if due == "" && k.Spec.RestartTomorrow {
		due = time.Now().AddDate(0, 0, 1).UTC().Format(time.RFC3339)
	}
	if due != "" {
		pods.Annotations = map[string]string{restartAt: due}
	}
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: k.Name},
		Spec: appsv1.StatefulSetSpec{
			Replicas:             cmp.Or(k.Spec.Tills.Replicas, &k.Spec.Size), // so an autoscaler is undone here too
			ServiceName:          k.Name,
			PodManagementPolicy:  appsv1.ParallelPodManagement,
			Selector:             &metav1.LabelSelector{MatchLabels: pods.Labels},
			Template:             pods,
			VolumeClaimTemplates: claims,
		},
	}
}

// warnOfClass says the same for each generation that has a class: before an edit that is ignored, and after.
func warnOfClass(ctx context.Context, c client.Client, k *Kiosk, tills *appsv1.StatefulSet) error {
	if k.Spec.StorageClassName == nil && tills.Spec.VolumeClaimTemplates[0].Spec.StorageClassName == nil || k.isObserved() {
		return nil
	}
	return warn(ctx, c, k, "ClassKept", "A kiosk keeps the storage class that it was made with.")
}

// warn sends a warning at most once for each generation.
func warn(ctx context.Context, c client.Client, k *Kiosk, reason, message string) error {
	return client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: k.Namespace, Name: fmt.Sprint(k.UID, ".", k.Generation)},
		InvolvedObject: corev1.ObjectReference{APIVersion: api.String(), Kind: "Kiosk", Namespace: k.Namespace, Name: k.Name, UID: k.UID},
		Type:           corev1.EventTypeWarning,
		Reason:         reason,
		Message:        message,
	}))
}

func labels(k *Kiosk, role string) map[string]string {
	return map[string]string{"quirky.example.com/kiosk": k.Name, "quirky.example.com/role": role}
}

func template(k *Kiosk, role string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels(k, role)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: role, Image: "example.com/kiosk:1.0"}}},
	}
}

// atSite selects the nodes at a kiosk's site. No test cluster has one.
func atSite(k *Kiosk) map[string]string {
	if k.Spec.Site == "" {
		return nil
	}
	return map[string]string{"quirky.example.com/site": k.Spec.Site}
}
