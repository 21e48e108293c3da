// Package validation tells whether the API server would create an object, with its own code and no cluster.
package validation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	apiextensionsinstall "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	_ "k8s.io/kubernetes/pkg/apis/admissionregistration/install" // these fill legacyscheme
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/rbac/install"
	"k8s.io/kubernetes/pkg/capabilities"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/core/configmap"
	"k8s.io/kubernetes/pkg/registry/core/namespace"
	"k8s.io/kubernetes/pkg/registry/core/secret"
	"k8s.io/kubernetes/pkg/registry/core/serviceaccount"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrole"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrolebinding"
	"k8s.io/kubernetes/pkg/registry/rbac/role"
	"k8s.io/kubernetes/pkg/registry/rbac/rolebinding"
)

var crdScheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	apiextensionsinstall.Install(scheme)
	return scheme
}()

// strategies has the kinds that operators are installed with. It lacks Service and Pod,
// which are valid only once a cluster's allocators and admission plugins have completed them.
var strategies = map[string]rest.RESTCreateStrategy{
	"CustomResourceDefinition":       customresourcedefinition.NewStrategy(crdScheme),
	"MutatingWebhookConfiguration":   mutatingwebhookconfiguration.Strategy,
	"ValidatingWebhookConfiguration": validatingwebhookconfiguration.Strategy,

	"DaemonSet":   daemonset.Strategy,
	"Deployment":  deployment.Strategy,
	"StatefulSet": statefulset.Strategy,
	"CronJob":     cronjob.Strategy,
	"Job":         job.Strategy,

	"ConfigMap":      configmap.Strategy,
	"Namespace":      namespace.Strategy,
	"Secret":         secret.Strategy,
	"ServiceAccount": serviceaccount.Strategy,

	"ClusterRole":        clusterrole.Strategy,
	"ClusterRoleBinding": clusterrolebinding.Strategy,
	"Role":               role.Strategy,
	"RoleBinding":        rolebinding.Strategy,
}

// Create returns why the API server would reject an object. If strict, an unknown field is a reason.
// A kind or a version that it does not know passes.
func Create(document json.RawMessage, strict bool) error {
	var header metav1.TypeMeta
	if err := json.Unmarshal(document, &header); err != nil {
		return err
	}
	kind, scheme := header.GroupVersionKind(), legacyscheme.Scheme
	if crdScheme.Recognizes(kind) {
		scheme = crdScheme
	}
	if kind.Version != "v1" || !scheme.Recognizes(kind) {
		return nil
	}
	object, _, err := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDecoder().Decode(document, nil, nil)
	if err != nil && (strict || !runtime.IsStrictDecodingError(err)) {
		return err
	}
	if strategy, found := strategies[kind.Kind]; found {
		return validate(object, kind, strategy)
	}
	return nil
}

func validate(object runtime.Object, kind schema.GroupVersionKind, strategy rest.RESTCreateStrategy) error {
	capabilities.Setup(true, 0) // as with --allow-privileged
	metadata := object.(metav1.Object)
	rest.FillObjectMetaSystemFields(metadata)
	ctx := request.WithNamespace(context.Background(), cmp.Or(metadata.GetNamespace(), metav1.NamespaceDefault))
	ctx = request.WithRequestInfo(ctx, &request.RequestInfo{IsResourceRequest: true, Verb: "create", APIGroup: kind.Group, APIVersion: kind.Version})
	err := rest.BeforeCreate(strategy, ctx, object)
	invalid, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || invalid.ErrStatus.Details == nil || len(invalid.ErrStatus.Details.Causes) == 0 {
		return err
	}
	first := invalid.ErrStatus.Details.Causes[0] // the others mostly follow from it
	return errors.New(first.Field + ": " + first.Message)
}
