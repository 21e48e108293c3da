package certmanager

import (
	"context"
	"encoding/base64"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/testenv/standin"
)

const (
	fromCertificate = standin.CertManager + "/inject-ca-from"
	fromSecret      = standin.CertManager + "/inject-ca-from-secret"
)

var injectable = []schema.GroupVersionResource{
	{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "mutatingwebhookconfigurations"},
	{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "validatingwebhookconfigurations"},
	{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"},
	{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"},
}

// Inject puts a CA into an object whose annotations ask for one, and reports whether that changed it.
func Inject(object *unstructured.Unstructured, ca []byte) (changed bool) {
	if annotations := object.GetAnnotations(); annotations[fromCertificate] == "" && annotations[fromSecret] == "" {
		return false
	}
	bundle := base64.StdEncoding.EncodeToString(ca)
	set := func(parent any, fields ...string) {
		if parent, isObject := parent.(map[string]any); isObject {
			old, _, _ := unstructured.NestedString(parent, fields...)
			changed = unstructured.SetNestedField(parent, bundle, fields...) == nil && old != bundle || changed
		}
	}
	hooks, _ := object.Object["webhooks"].([]any)
	conversion, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "conversion", "webhook")
	for _, hook := range append(hooks, conversion) {
		set(hook, "clientConfig", "caBundle")
	}
	if object.GetKind() == "APIService" {
		set(object.Object, "spec", "caBundle")
	}
	return changed
}

func (m *manager) syncTarget(ctx context.Context, resource schema.GroupVersionResource, target *metav1.PartialObjectMetadata) error {
	namespace, name, named := strings.Cut(target.Annotations[fromSecret], "/")
	if in, certificate, found := strings.Cut(target.Annotations[fromCertificate], "/"); found {
		object, err := m.dynamic.Resource(certificates).Namespace(in).Get(ctx, certificate, metav1.GetOptions{})
		if err != nil {
			return err
		}
		namespace = in
		name, named, _ = unstructured.NestedString(object.Object, "spec", "secretName")
	}
	if !named {
		return nil
	}
	secret, err := m.secret(ctx, namespace, name)
	if err != nil || secret == nil || len(secret.Data[caKey]) == 0 {
		return err
	}
	// Any change to any Secret brings each target here, and a CRD is slow to read.
	key, seen := resource.Resource+"/"+target.Name, target.ResourceVersion+" "+secret.ResourceVersion
	if last, _ := m.injected.Load(key); last == seen {
		return nil
	}
	object, err := m.dynamic.Resource(resource).Get(ctx, target.Name, metav1.GetOptions{})
	if err == nil && Inject(object, secret.Data[caKey]) {
		_, err = m.dynamic.Resource(resource).Update(ctx, object, metav1.UpdateOptions{})
	}
	if err == nil {
		m.injected.Store(key, seen)
	}
	return err
}
