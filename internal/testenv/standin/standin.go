// Package standin has CRDs for the kinds of other projects that operators commonly make, so that the code which makes them is tested.
// They take any content, and no controller serves them.
package standin

import (
	"bytes"
	"encoding/json"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbachelpers "k8s.io/kubernetes/pkg/apis/rbac/v1"
	"k8s.io/utils/ptr"
)

// A Group is an API group with its kinds.
type Group struct {
	Name  string
	kinds []kind
}

type kind struct {
	name, plural string
	// versions begin with the one that is stored.
	versions    []string
	clusterWide bool
}

func namespaced(name, plural string, versions ...string) kind {
	return kind{name, plural, versions, false}
}

// CertManager is the one group whose kinds do get a controller.
const CertManager = "cert-manager.io"

// groups have every kind of each, since an operator that finds a group takes all of its kinds for granted.
var groups = []Group{
	{CertManager, []kind{
		namespaced("Certificate", "certificates", "v1"),
		namespaced("CertificateRequest", "certificaterequests", "v1"),
		namespaced("Issuer", "issuers", "v1"),
		{"ClusterIssuer", "clusterissuers", []string{"v1"}, true},
	}},
	{"monitoring.coreos.com", []kind{
		namespaced("ServiceMonitor", "servicemonitors", "v1"),
		namespaced("PodMonitor", "podmonitors", "v1"),
		namespaced("PrometheusRule", "prometheusrules", "v1"),
		namespaced("Probe", "probes", "v1"),
		namespaced("ScrapeConfig", "scrapeconfigs", "v1alpha1"),
		namespaced("Prometheus", "prometheuses", "v1"),
		namespaced("PrometheusAgent", "prometheusagents", "v1alpha1"),
		namespaced("Alertmanager", "alertmanagers", "v1"),
		namespaced("AlertmanagerConfig", "alertmanagerconfigs", "v1alpha1"),
		namespaced("ThanosRuler", "thanosrulers", "v1"),
	}},
	{"gateway.networking.k8s.io", []kind{
		namespaced("HTTPRoute", "httproutes", "v1", "v1beta1"),
		namespaced("GRPCRoute", "grpcroutes", "v1"),
		namespaced("TLSRoute", "tlsroutes", "v1", "v1alpha2", "v1alpha3"),
		namespaced("TCPRoute", "tcproutes", "v1", "v1alpha2"),
		namespaced("UDPRoute", "udproutes", "v1", "v1alpha2"),
		namespaced("ReferenceGrant", "referencegrants", "v1", "v1beta1"),
		namespaced("BackendTLSPolicy", "backendtlspolicies", "v1", "v1alpha3"),
		namespaced("Gateway", "gateways", "v1", "v1beta1"),
		namespaced("ListenerSet", "listenersets", "v1"),
		{"GatewayClass", "gatewayclasses", []string{"v1", "v1beta1"}, true},
	}},
}

// Needed returns the kinds that the operator may use, of the groups for which the manifests have no CRD of their own.
// An operator that saw a kind which its role does not allow could wait for ever to list it.
func Needed(manifests []json.RawMessage) (needed []Group) {
	var objects []manifest
	for _, document := range manifests {
		var object manifest
		_ = json.Unmarshal(document, &object) // a field of another type is none of ours
		objects = append(objects, object)
	}
	for _, group := range groups {
		defines := func(m manifest) bool { return m.Kind == "CustomResourceDefinition" && m.Spec.Group == group.Name }
		// Its annotations and objects are how an operator gets the certificate of its own webhook.
		mentions := group.Name == CertManager && slices.ContainsFunc(manifests, func(m json.RawMessage) bool { return bytes.Contains(m, []byte(`"`+CertManager)) })
		group.kinds = slices.DeleteFunc(slices.Clone(group.kinds), func(k kind) bool {
			return !mentions && !slices.ContainsFunc(objects, func(m manifest) bool { return m.allows(group.Name, k.plural) })
		})
		if len(group.kinds) > 0 && !slices.ContainsFunc(objects, defines) {
			needed = append(needed, group)
		}
	}
	return needed
}

// A manifest is what matters here of a role, a binding or a CRD.
type manifest struct {
	Kind    string              `json:"kind"`
	Rules   []rbacv1.PolicyRule `json:"rules"`
	RoleRef rbacv1.RoleRef      `json:"roleRef"`
	Spec    struct {
		Group string `json:"group"`
	} `json:"spec"`
}

func (m manifest) allows(group, resource string) bool {
	return m.RoleRef.Kind == "ClusterRole" && m.RoleRef.Name == "cluster-admin" || slices.ContainsFunc(m.Rules, func(rule rbacv1.PolicyRule) bool {
		return rbachelpers.APIGroupMatches(&rule, group) && rbachelpers.ResourceMatches(&rule, resource, "")
	})
}

// CRDs returns the group's manifests.
func (g Group) CRDs() (manifests []json.RawMessage) {
	for _, k := range g.kinds {
		crd := apiextensionsv1.CustomResourceDefinition{
			TypeMeta:   metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
			ObjectMeta: metav1.ObjectMeta{Name: k.plural + "." + g.Name, Annotations: map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, a stand-in"}},
			Spec:       apiextensionsv1.CustomResourceDefinitionSpec{Group: g.Name, Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: k.plural, Kind: k.name}, Scope: apiextensionsv1.NamespaceScoped},
		}
		if k.clusterWide {
			crd.Spec.Scope = apiextensionsv1.ClusterScoped
		}
		for i, version := range k.versions {
			crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
				Name: version, Served: true, Storage: i == 0,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}},
			})
		}
		encoded, _ := json.Marshal(crd) // it has nothing that JSON lacks
		manifests = append(manifests, encoded)
	}
	return manifests
}
