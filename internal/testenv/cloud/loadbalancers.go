// Package cloud simulates what a cloud gives a cluster: volumes and load balancers.
package cloud

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/testenv/controlloop"
)

type loadBalancers struct {
	client     kubernetes.Interface
	newAddress func() string
}

// StartLoadBalancers gives an address to each Ingress, and to each Service of type LoadBalancer. The caller starts the informers.
func StartLoadBalancers(ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory, newAddress func() string) error {
	l := loadBalancers{client, newAddress}
	_, servicesErr := controlloop.Start(ctx, factory.Core().V1().Services().Informer(), l.syncService)
	_, ingressesErr := controlloop.Start(ctx, factory.Networking().V1().Ingresses().Informer(), l.syncIngress)
	return errors.Join(servicesErr, ingressesErr)
}

func (l loadBalancers) syncService(ctx context.Context, service *corev1.Service) error {
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer || len(service.Status.LoadBalancer.Ingress) > 0 {
		return nil
	}
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: l.newAddress()}}
	_, err := l.client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
	return err
}

func (l loadBalancers) syncIngress(ctx context.Context, ingress *networkingv1.Ingress) error {
	if len(ingress.Status.LoadBalancer.Ingress) > 0 {
		return nil
	}
	ingress.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: l.newAddress()}}
	_, err := l.client.NetworkingV1().Ingresses(ingress.Namespace).UpdateStatus(ctx, ingress, metav1.UpdateOptions{})
	return err
}
