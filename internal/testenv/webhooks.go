package testenv

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/endpointslice"
	"k8s.io/utils/ptr"
)

// ResolveEndpoint resolves a webhook's Service to the operator's process.
// The API server still checks the certificate against the Service's name.
func (tc *testCluster) ResolveEndpoint(namespace, name string, port int32) (*url.URL, error) {
	service, err := tc.Informers.Core().V1().Services().Lister().Services(namespace).Get(name)
	if err != nil {
		return nil, err
	}
	pod := tc.pod.Load()
	if pod == nil || pod.Namespace != namespace || !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
		return nil, fmt.Errorf("the Service %s/%s does not select the operator's pod, and all other pods are simulated", namespace, name)
	}
	for _, servicePort := range service.Spec.Ports {
		if servicePort.Port == port {
			target, err := endpointslice.FindPort(pod, &servicePort)
			return &url.URL{Scheme: "https", Host: net.JoinHostPort("127.0.0.1", strconv.Itoa(target))}, err
		}
	}
	return nil, fmt.Errorf("the Service %s/%s has no port %d", namespace, name, port)
}

// Serving is closed once the operator's present process serves its webhooks.
func (tc *testCluster) Serving() <-chan struct{} { return *tc.serving.Load() }

// markAway must be called before the operator's process is ended.
func (tc *testCluster) markAway() {
	if current := tc.serving.Load(); current != nil {
		select {
		case <-*current:
		default:
			return // someone may be waiting for this one
		}
	}
	tc.serving.Store(ptr.To(make(chan struct{})))
}

func (tc *testCluster) markServing() { close(*tc.serving.Load()) }

// webhooksListen succeeds if every admission webhook that the operator serves accepts connections.
func (tc *testCluster) webhooksListen(ctx context.Context) error {
	admission := tc.client.AdmissionregistrationV1()
	mutating, err := admission.MutatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	validating, err := admission.ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var services []*admissionv1.ServiceReference
	for _, configuration := range mutating.Items {
		for _, hook := range configuration.Webhooks {
			services = append(services, hook.ClientConfig.Service)
		}
	}
	for _, configuration := range validating.Items {
		for _, hook := range configuration.Webhooks {
			services = append(services, hook.ClientConfig.Service)
		}
	}
	for _, service := range services {
		if service == nil {
			continue
		}
		endpoint, err := tc.ResolveEndpoint(service.Namespace, service.Name, *service.Port)
		if err != nil {
			continue // the first request that needs this webhook reports the error
		}
		conn, err := net.DialTimeout("tcp", endpoint.Host, time.Second)
		if err != nil {
			return fmt.Errorf("its webhook behind the Service %s does not listen: %w", service.Name, err)
		}
		_ = conn.Close()
	}
	return nil
}
