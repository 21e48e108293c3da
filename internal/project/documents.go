package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/render"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/yamlfile"
)

// A manifest is one object, and the place where it was read.
type manifest struct {
	*unstructured.Unstructured
	place string
	// kustomizeErr is set on the first manifest of a folder that was read as plain files, because its kustomization does not build.
	kustomizeErr error
	// note says how it differs from what was read.
	note string
	// chart is set if it comes from one.
	chart *render.Role
}

func (m manifest) ref() scenario.Ref {
	return scenario.Ref{APIVersion: m.GetAPIVersion(), Kind: m.GetKind(), Namespace: m.GetNamespace(), Name: m.GetName()}
}

// namespace is where the object goes, if its kind has namespaces.
func (m manifest) namespace() string { return cmp.Or(m.GetNamespace(), metav1.NamespaceDefault) }

func (m manifest) is(group, kind string) bool {
	return m.GroupVersionKind().GroupKind() == schema.GroupKind{Group: group, Kind: kind}
}

func (m manifest) encoded() json.RawMessage { return encode(m.Object) }

func (m manifest) into(typed any) error {
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(m.Object, typed); err != nil {
		return fmt.Errorf("%s: %s: %w", m.place, m.ref(), err)
	}
	return nil
}

// manifestsIn reads the objects of a text, which errors call name.
func manifestsIn(text []byte, name string) (manifests []manifest, err error) {
	documents, err := yamlfile.Split(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, document := range documents {
		found, err := manifestsOf(document, name)
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, found...)
	}
	return manifests, nil
}

func manifestsOf(document yamlfile.Document, file string) ([]manifest, error) {
	place := fmt.Sprintf("%s:%d", file, document.Line)
	var content any
	if err := utiljson.Unmarshal(document.JSON, &content); err != nil {
		return nil, fmt.Errorf("%s: %w", place, err)
	}
	return objectsIn(content, place)
}

func objectsIn(content any, place string) (manifests []manifest, err error) {
	fields, _ := content.(map[string]any)
	object := &unstructured.Unstructured{Object: fields}
	if items, isList := fields["items"].([]any); isList && strings.HasSuffix(object.GetKind(), "List") {
		for _, item := range items {
			found, err := objectsIn(item, place)
			if err != nil {
				return nil, err
			}
			manifests = append(manifests, found...)
		}
		return manifests, nil
	}
	if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
		return nil, fmt.Errorf("%s: this is not a Kubernetes object: it needs apiVersion, kind and metadata.name, each a string", place)
	}
	// Only v1 is checked. A beta kind may have been removed, like PodSecurityPolicy, which the test cluster handles.
	if kind := object.GroupVersionKind(); kind.Version == "v1" && scheme.Scheme.IsVersionRegistered(kind.GroupVersion()) && !scheme.Scheme.Recognizes(kind) {
		return nil, fmt.Errorf("%s: %s has no kind %q; correct the kind or the apiVersion", place, kind.GroupVersion(), kind.Kind)
	}
	dropServerSet(object)
	return []manifest{{Unstructured: object, place: place}}, nil
}

// dropServerSet takes out what `kubectl get -o yaml` prints beyond what was applied.
func dropServerSet(object *unstructured.Unstructured) {
	keys := []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"}
	// These belong to the cluster that it was saved from. Here the owner is missing, so the object would be collected at once.
	if object.GetUID() != "" {
		keys = append(keys, "ownerReferences", "finalizers", "deletionTimestamp", "deletionGracePeriodSeconds")
		if address, _, _ := unstructured.NestedString(object.Object, "spec", "clusterIP"); object.GetAPIVersion() == "v1" && address != "None" {
			unstructured.RemoveNestedField(object.Object, "spec", "clusterIP")
			unstructured.RemoveNestedField(object.Object, "spec", "clusterIPs")
		}
	}
	delete(object.Object, "status")
	for _, key := range keys {
		unstructured.RemoveNestedField(object.Object, "metadata", key)
	}
	const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	if annotations := object.GetAnnotations(); len(annotations) == 1 && annotations[lastApplied] != "" {
		object.SetAnnotations(nil)
	}
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", lastApplied)
}

// DisplayPath is a path as the user would write it.
func DisplayPath(path string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
