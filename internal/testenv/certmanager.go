package testenv

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
)

// This file stands in for cert-manager. One authority signs everything, whatever the Issuer says.

const certManagerGroup = "cert-manager.io"

var certificates = schema.GroupVersionResource{Group: certManagerGroup, Version: "v1", Resource: "certificates"}

func mentionsCertManager(manifests []json.RawMessage) bool {
	return slices.ContainsFunc(manifests, func(m json.RawMessage) bool { return bytes.Contains(m, []byte(`"`+certManagerGroup)) })
}

func certManagerCRD(kind, plural, scope string) json.RawMessage {
	return fmt.Appendf(nil, `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": {"name": "%[2]s.%[1]s"},
		"spec": {"group": %[1]q, "names": {"plural": %[2]q, "kind": %[3]q}, "scope": %[4]q,
			"versions": [{"name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
				"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`,
		certManagerGroup, plural, kind, scope)
}

func (tc *testCluster) startCertManager(ctx context.Context) error {
	crds := []json.RawMessage{
		certManagerCRD("Certificate", certificates.Resource, "Namespaced"),
		certManagerCRD("Issuer", "issuers", "Namespaced"),
		certManagerCRD("ClusterIssuer", "clusterissuers", "Cluster"),
	}
	if err := tc.install(ctx, crds, definitions); err != nil {
		return err
	}
	client := dynamic.NewForConfigOrDie(tc.Config("cert-manager"))
	informer := dynamicinformer.NewDynamicSharedInformerFactory(client, 0).ForResource(certificates).Informer()
	// A failure shows up as a missing Secret, which is reported when a volume needs it.
	issue := func(object any) { _ = tc.issue(ctx, client, object.(*unstructured.Unstructured)) }
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: issue,
		UpdateFunc: func(old, updated any) {
			if old.(metav1.Object).GetGeneration() != updated.(metav1.Object).GetGeneration() {
				issue(updated)
			}
		},
	})
	go informer.RunWithContext(ctx)
	return err
}

func (tc *testCluster) issue(ctx context.Context, client dynamic.Interface, object *unstructured.Unstructured) error {
	var certificate struct {
		Spec struct {
			SecretName  string   `json:"secretName"`
			CommonName  string   `json:"commonName"`
			DNSNames    []string `json:"dnsNames"`
			IPAddresses []string `json:"ipAddresses"`
		} `json:"spec"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &certificate); err != nil {
		return err
	}
	spec := certificate.Spec
	cert, key, err := tc.Authority.Issue(spec.CommonName, slices.Concat(spec.DNSNames, spec.IPAddresses)...)
	if err != nil {
		return err
	}
	secret := corev1apply.Secret(spec.SecretName, object.GetNamespace()).WithType(corev1.SecretTypeTLS).
		WithData(map[string][]byte{corev1.TLSCertKey: cert, corev1.TLSPrivateKeyKey: key, "ca.crt": tc.Authority.PEM})
	_, err = tc.Client("cert-manager").CoreV1().Secrets(object.GetNamespace()).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: "cert-manager", Force: true})
	if err != nil {
		return err
	}
	ready := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Ready", "status": "True", "reason": "Ready", "observedGeneration": %d}]}}`, object.GetGeneration())
	_, err = client.Resource(certificates).Namespace(object.GetNamespace()).Patch(ctx, object.GetName(), types.MergePatchType, ready, metav1.PatchOptions{}, "status")
	return err
}

// injectCA does the work of cert-manager's CA injector, before the object is applied.
func injectCA(object *unstructured.Unstructured, ca []byte) {
	annotations := object.GetAnnotations()
	if annotations[certManagerGroup+"/inject-ca-from"] == "" && annotations[certManagerGroup+"/inject-ca-from-secret"] == "" {
		return
	}
	hooks, _, _ := unstructured.NestedFieldNoCopy(object.Object, "webhooks")
	conversion, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "conversion", "webhook")
	list, _ := hooks.([]any)
	for _, hook := range append(list, conversion) {
		if hook, ok := hook.(map[string]any); ok {
			_ = unstructured.SetNestedField(hook, base64.StdEncoding.EncodeToString(ca), "clientConfig", "caBundle")
		}
	}
}
