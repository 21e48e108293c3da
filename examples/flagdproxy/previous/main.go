// Command previous is the release of flagdproxy from before the kit. It creates the
// proxy once, with no managed-by label, and with a reference to the operator's
// Deployment that is not a controller's.
package main

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/flagdproxy/api"
	"github.com/seatrial/seatrial/examples/internal/operator"
)

const name = "flagdproxy-operator"

func main() {
	operator.Operator{
		Name:  name,
		API:   api.Version,
		Types: []runtime.Object{&api.FlagSource{}, &api.FlagSourceList{}},
		Setup: func(_ context.Context, mgr ctrl.Manager) error {
			create := func(ctx context.Context, _ *api.FlagSource) (ctrl.Result, error) {
				return ctrl.Result{}, createProxy(ctx, mgr)
			}
			return ctrl.NewControllerManagedBy(mgr).For(&api.FlagSource{}).Complete(operator.Reconciler(mgr.GetClient(), create))
		},
	}.Main()
}

func createProxy(ctx context.Context, mgr ctrl.Manager) error {
	self := &appsv1.Deployment{}
	if err := mgr.GetAPIReader().Get(ctx, client.ObjectKey{Namespace: operator.Namespace(), Name: name}, self); err != nil {
		return err
	}
	create := func(childName string, obj client.Object) error {
		obj.SetName(childName)
		obj.SetNamespace(self.Namespace)
		obj.SetLabels(map[string]string{"app": "flagd-proxy"})
		obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "Deployment", Name: self.Name, UID: self.UID}})
		return client.IgnoreAlreadyExists(mgr.GetClient().Create(ctx, obj, client.FieldOwner(name)))
	}
	selector := map[string]string{"app.kubernetes.io/name": "flagd-proxy"}
	pod := corev1.PodSpec{Containers: []corev1.Container{{
		Name: "flagd-proxy", Image: "flagd-proxy:v0.6.4", Args: []string{"start"},
		Ports: []corev1.ContainerPort{{Name: "grpc", ContainerPort: 8015}},
	}}}
	return errors.Join(
		create("flagd-proxy", &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: selector},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selector}, Spec: pod},
		}}),
		create("flagd-proxy-svc", &corev1.Service{Spec: corev1.ServiceSpec{
			Selector: selector,
			Ports:    []corev1.ServicePort{{Name: "flagd-proxy", Port: 8015}},
		}}),
	)
}
