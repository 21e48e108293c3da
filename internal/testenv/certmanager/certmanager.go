// Package certmanager stands in for cert-manager's controllers: it makes Issuers ready, issues Certificates and injects CAs.
package certmanager

import (
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/internal/testenv/controlloop"
	"github.com/seatrial/seatrial/internal/testenv/pki"
	"github.com/seatrial/seatrial/internal/testenv/standin"
)

var (
	version        = schema.GroupVersion{Group: standin.CertManager, Version: "v1"}
	certificates   = version.WithResource("certificates")
	issuers        = version.WithResource("issuers")
	clusterIssuers = version.WithResource("clusterissuers")
)

type manager struct {
	client  kubernetes.Interface
	dynamic dynamic.Interface
	// authority signs for every issuer that has no CA of its own.
	authority *pki.Authority
	own       dynamicinformer.DynamicSharedInformerFactory
	// injected has, for each target of the CA injector, the versions of it and of its Secret that were last in step.
	injected sync.Map
}

// Start needs cert-manager's CRDs, and informers that run.
func Start(ctx context.Context, config *rest.Config, shared informers.SharedInformerFactory, authority *pki.Authority) error {
	m := &manager{client: kubernetes.NewForConfigOrDie(config), dynamic: dynamic.NewForConfigOrDie(config), authority: authority}
	m.own = dynamicinformer.NewDynamicSharedInformerFactory(m.dynamic, 0)
	targets := metadatainformer.NewSharedInformerFactory(metadata.NewForConfigOrDie(config), 0)

	var loops []*controlloop.Loop
	var errs []error
	add := func(loop *controlloop.Loop, err error) { loops, errs = append(loops, loop), append(errs, err) }
	add(controlloop.Start(ctx, m.own.ForResource(certificates).Informer(), m.syncCertificate))
	sources := []cache.SharedIndexInformer{shared.Core().V1().Secrets().Informer()}
	for _, resource := range []schema.GroupVersionResource{issuers, clusterIssuers} {
		sources = append(sources, m.own.ForResource(resource).Informer())
		_, err := controlloop.Start(ctx, m.own.ForResource(resource).Informer(), func(ctx context.Context, issuer *unstructured.Unstructured) error {
			return m.setStatus(ctx, resource, issuer, status{}, metav1.Condition{Status: metav1.ConditionTrue, Reason: "IsReady"})
		})
		errs = append(errs, err)
	}
	for _, resource := range injectable {
		add(controlloop.Start(ctx, targets.ForResource(resource).Informer(), func(ctx context.Context, target *metav1.PartialObjectMetadata) error {
			return m.syncTarget(ctx, resource, target)
		}))
	}
	errs = append(errs, controlloop.OnChange(func() {
		for _, loop := range loops {
			loop.Resync()
		}
	}, sources...))
	m.own.Start(ctx.Done())
	targets.Start(ctx.Done())
	return errors.Join(errs...)
}

// status is that of a Certificate or an Issuer.
type status struct {
	Conditions  []metav1.Condition `json:"conditions,omitempty"`
	NotBefore   *metav1.Time       `json:"notBefore,omitempty"`
	NotAfter    *metav1.Time       `json:"notAfter,omitempty"`
	RenewalTime *metav1.Time       `json:"renewalTime,omitempty"`
	Revision    int                `json:"revision,omitempty"`
}

// setStatus writes a status with that Ready condition, unless the object has it already.
func (m *manager) setStatus(ctx context.Context, resource schema.GroupVersionResource, object *unstructured.Unstructured, wanted status, ready metav1.Condition) error {
	var current struct {
		Status status `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &current); err != nil {
		return err
	}
	ready.Type, ready.ObservedGeneration = "Ready", object.GetGeneration()
	wanted.Conditions = current.Status.Conditions
	if changed := meta.SetStatusCondition(&wanted.Conditions, ready); !changed && equality.Semantic.DeepEqual(wanted, current.Status) {
		return nil
	}
	var err error
	if object.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&wanted); err != nil {
		return err
	}
	_, err = m.dynamic.Resource(resource).Namespace(object.GetNamespace()).UpdateStatus(ctx, object, metav1.UpdateOptions{})
	return err
}

// secret returns nil if there is none.
func (m *manager) secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	secret, err := m.client.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return secret, err
}
