package render

import (
	"encoding/json"
	"reflect"
	"regexp"

	"helm.sh/helm/v3/pkg/chartutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"
)

// otherKinds are served by a test cluster, and unknown to client-go.
var otherKinds = []schema.GroupVersionKind{
	{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"},
	{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"},
	{Group: "cert-manager.io", Version: "v1", Kind: "Certificate"},
	{Group: "cert-manager.io", Version: "v1", Kind: "Issuer"},
	{Group: "cert-manager.io", Version: "v1", Kind: "ClusterIssuer"},
}

// capabilitiesOf returns what Helm would learn from a cluster's discovery. The defaults of
// `helm template` will not do: they name no kind, and have versions that are long removed.
func capabilitiesOf(kubernetes string, crds []json.RawMessage) (*chartutil.Capabilities, error) {
	release, err := version.Parse(kubernetes)
	if err != nil {
		return nil, err
	}
	kubeVersion, err := chartutil.ParseKubeVersion(release.WithPatch(release.Patch()).String())
	if err != nil {
		return nil, err
	}
	kinds := append(builtInKinds(release), otherKinds...)
	for _, crd := range crds {
		kinds = append(kinds, servedKinds(crd)...)
	}
	served := sets.New[string]()
	for _, kind := range kinds {
		served.Insert(kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.APIVersions = *kubeVersion, sets.List(served)
	return capabilities, nil
}

// Kubernetes serves no alpha or beta version by default.
var stableVersion = regexp.MustCompile(`^v\d+$`)

func builtInKinds(release *version.Version) (kinds []schema.GroupVersionKind) {
	type lifecycle interface{ APILifecycleIntroduced() (major, minor int) }
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		object, isResource := reflect.New(goType).Interface().(metav1.Object)
		if !isResource || !stableVersion.MatchString(kind.Version) {
			continue
		}
		if known, ok := object.(lifecycle); ok {
			if major, minor := known.APILifecycleIntroduced(); release.LessThan(version.MajorMinor(uint(major), uint(minor))) {
				continue
			}
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

func servedKinds(document json.RawMessage) (kinds []schema.GroupVersionKind) {
	var crd struct { // not the whole type, which would decode the schemas
		Spec struct {
			Group    string
			Names    struct{ Kind string }
			Versions []struct {
				Name   string
				Served bool
			}
		}
	}
	_ = json.Unmarshal(document, &crd) // what is no CRD serves nothing
	for _, v := range crd.Spec.Versions {
		if v.Served {
			kinds = append(kinds, schema.GroupVersionKind{Group: crd.Spec.Group, Version: v.Name, Kind: crd.Spec.Names.Kind})
		}
	}
	return kinds
}
