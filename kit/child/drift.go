package child

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// atRest reports whether applying w would change nothing, from the object alone.
//
// The digest says that w is what was last applied. Whoever changes or removes a
// field takes it from its manager, so the rest is to see that we still own them all.
// Comparing values instead would mistake a webhook's rewriting for drift. A wrong
// "no" costs one apply.
func (p *pass) atRest(w *wish, live client.Object, have map[string]any) bool {
	want := w.body.Object
	if live.GetAnnotations()[digestAnnotation] != lookup(want, "metadata", "annotations", digestAnnotation) {
		return false
	}
	if w.kind.GroupKind() == secretKind && !contains(have["data"], want["data"]) {
		return false
	}
	i := slices.IndexFunc(live.GetManagedFields(), p.isApplied)
	if i < 0 {
		return false
	}
	owned, err := fieldSet(live.GetManagedFields()[i])
	return err == nil && owns(owned.Union(identity), want, have)
}

// identity holds the fields that are applied and that no manager owns.
var identity = fieldpath.NewSet(
	fieldpath.MakePathOrDie("apiVersion"), fieldpath.MakePathOrDie("kind"),
	fieldpath.MakePathOrDie("metadata", "name"), fieldpath.MakePathOrDie("metadata", "namespace"),
)

func fieldSet(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	set := &fieldpath.Set{}
	if entry.FieldsV1 == nil {
		return set, nil
	}
	return set, set.FromJSON(entry.FieldsV1.GetRawReader())
}

// owns reports whether set covers all of want. The set stands in for the schema: it
// shows which lists have keys and which values are atomic.
func owns(set *fieldpath.Set, want, have any) bool {
	for name, field := range object(want) {
		if !ownsElement(set, fieldpath.PathElement{FieldName: &name}, field, object(have)[name]) {
			return false
		}
	}
	if len(list(want)) == 0 {
		return true
	}
	elements := slices.AppendSeq(slices.Collect(set.Members.All()), set.Children.All())
	for _, item := range list(want) {
		i := slices.IndexFunc(elements, func(e fieldpath.PathElement) bool { return selects(e, item) })
		if i < 0 {
			return false
		}
		j := slices.IndexFunc(list(have), func(item any) bool { return selects(elements[i], item) })
		if j < 0 || !ownsElement(set, elements[i], item, list(have)[j]) {
			return false
		}
	}
	return true
}

func ownsElement(set *fieldpath.Set, element fieldpath.PathElement, want, have any) bool {
	if inner, ok := set.Children.Get(element); ok {
		return owns(inner, want, have)
	}
	if !set.Members.Has(element) {
		return isEmpty(want) && isEmpty(have)
	}
	// A map whose every entry was taken from us looks like an atomic one that we own.
	return object(want) == nil && list(want) == nil || contains(have, want)
}

func selects(element fieldpath.PathElement, item any) bool {
	if element.Value != nil {
		return value.Equals(*element.Value, value.NewValueInterface(item))
	}
	if element.Key == nil {
		return false
	}
	for _, key := range *element.Key {
		field, set := object(item)[key.Name]
		if key.Name == "protocol" {
			field, set = protocolOf(item), true
		}
		if set && !value.Equals(key.Value, value.NewValueInterface(field)) {
			return false
		}
	}
	return true
}

// protocolOf fills in the default, which is part of a port's key.
func protocolOf(port any) any {
	if protocol := object(port)["protocol"]; protocol != nil {
		return protocol
	}
	return "TCP"
}

// contains reports whether have is want, with defaults added at most.
func contains(have, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		for name, field := range want {
			if !contains(object(have)[name], field) {
				return false
			}
		}
		return true
	case []any:
		return slices.EqualFunc(list(have), want, contains)
	}
	return have == want
}

func isEmpty(v any) bool {
	items, isList := v.([]any)
	return v == nil || isList && len(items) == 0
}
