package child

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
	secretKind    = schema.GroupKind{Kind: "Secret"}
	serviceKind   = schema.GroupKind{Kind: "Service"}
)

// A kind is read in the Go type that the caller chose, so as to share its informer.
type kind struct {
	schema.GroupVersionKind
	namespaced bool
	kept       bool // never deleted, and so never given an owner reference
	empty      client.Object
	emptyList  client.ObjectList
}

func newKind(c client.Client, empty client.Object) (*kind, error) {
	gvk, err := c.GroupVersionKindFor(empty)
	if err != nil {
		return nil, err
	}
	k := &kind{GroupVersionKind: gvk, empty: empty}
	if k.namespaced, err = c.IsObjectNamespaced(empty); err != nil {
		return nil, err
	}
	listKind := gvk.GroupVersion().WithKind(gvk.Kind + "List")
	var list runtime.Object = &unstructured.UnstructuredList{}
	if _, untyped := empty.(runtime.Unstructured); !untyped {
		if list, err = c.Scheme().New(listKind); err != nil {
			return nil, err
		}
	}
	list.GetObjectKind().SetGroupVersionKind(listKind)
	var ok bool
	if k.emptyList, ok = list.(client.ObjectList); !ok {
		return nil, fmt.Errorf("%T is not a list", list)
	}
	return k, nil
}

func (k *kind) new() client.Object { return k.empty.DeepCopyObject().(client.Object) }

func (k *kind) newList() client.ObjectList { return k.emptyList.DeepCopyObject().(client.ObjectList) }

func (k *kind) from(u *unstructured.Unstructured) (client.Object, error) {
	obj := k.new()
	if _, untyped := obj.(runtime.Unstructured); untyped {
		return u, nil
	}
	return obj, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, obj)
}

// A ref names one object.
type ref struct {
	kind *kind
	key  client.ObjectKey
}

// String is like "Service shop/web".
func (r ref) String() string { return describe(r.kind.Kind, r.key) }

func describe(kind string, key client.ObjectKey) string {
	if key.Namespace == "" {
		return kind + " " + key.Name
	}
	return kind + " " + key.String()
}
