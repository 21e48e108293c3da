package compare

import (
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"
)

var builtinTypes sync.Map // of schema.GroupVersionKind to schemaType

// typeOf says which fields identify the items of a built-in kind's lists, as they do for server-side apply.
func typeOf(kind schema.GroupVersionKind) schemaType {
	t, found := builtinTypes.Load(kind)
	if !found {
		t, _ = builtinTypes.LoadOrStore(kind, builtinType(kind))
	}
	return t.(schemaType)
}

// builtinType converts an empty object, since client-go gives no other access to the schema that it embeds.
func builtinType(kind schema.GroupVersionKind) schemaType {
	var empty unstructured.Unstructured
	empty.SetGroupVersionKind(kind)
	typed, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(&empty)
	if err != nil { // it is not built in
		return schemaType{}
	}
	return schemaType{types: typed.Schema()}.resolve(typed.TypeRef())
}

// A schemaType is the type of one value in an object. The zero value is unknown, and so is everything under it.
type schemaType struct {
	types *smd.Schema
	atom  smd.Atom
}

func (t schemaType) resolve(ref smd.TypeRef) schemaType {
	t.atom, _ = t.types.Resolve(ref)
	return t
}

func (t schemaType) member(key string) schemaType {
	if t.atom.Map == nil {
		return schemaType{}
	}
	if field, found := t.atom.FindField(key); found {
		return t.resolve(field.Type)
	}
	return t.resolve(t.atom.Map.ElementType)
}

func (t schemaType) item() schemaType {
	if t.atom.List == nil {
		return schemaType{}
	}
	return t.resolve(t.atom.List.ElementType)
}

// listKeys returns the fields that name a list's items in a path. It leaves out those that the API server may
// default, such as a port's protocol, so that an item has the same path in a request and in the stored object.
func (t schemaType) listKeys() []string {
	if t.atom.List == nil || len(t.atom.Keys) == 0 {
		return nil
	}
	return t.atom.Keys[:1] // it is the patch merge key
}
