package child

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// encode returns a copy of child that has only the fields that its author set.
func encode(scheme *runtime.Scheme, child any) (*unstructured.Unstructured, error) {
	u := &unstructured.Unstructured{}
	switch child := child.(type) {
	case runtime.Unstructured, runtime.ApplyConfiguration:
		// Through JSON, because maps written by hand hold int and []string.
		text, err := json.Marshal(child)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &u.Object); err != nil {
			return nil, err
		}
	case client.Object:
		gvk, err := apiutil.GVKForObject(child, scheme)
		if err != nil {
			return nil, err
		}
		if u.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(child); err != nil {
			return nil, err
		}
		dropUnset(reflect.ValueOf(child), u.Object)
		u.SetGroupVersionKind(gvk)
	default:
		return nil, fmt.Errorf("a %T is neither an object nor an apply configuration", child)
	}
	return u, normalizeData(u)
}

// dropUnset removes from encoded, the JSON form of v, what is there only because
// omitempty does not omit a struct: `resources: {}`, `targetPort: 0`. Applying those
// would claim them. The Go value is needed to tell them from `emptyDir: {}`.
func dropUnset(v reflect.Value, encoded any) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		dropUnset(v.Elem(), encoded)
	case reflect.Slice:
		if items := list(encoded); len(items) == v.Len() {
			for i, item := range items {
				dropUnset(v.Index(i), item)
			}
		}
	case reflect.Map:
		for key, item := range object(encoded) {
			if object(item) != nil && v.Type().Key().Kind() == reflect.String {
				dropUnset(v.MapIndex(reflect.ValueOf(key).Convert(v.Type().Key())), item)
			}
		}
	case reflect.Struct:
		if fields := object(encoded); fields != nil {
			dropUnsetFields(v, fields)
		}
	}
}

func dropUnsetFields(v reflect.Value, encoded map[string]any) {
	for _, f := range fieldsOf(v.Type()) {
		field := v.Field(f.index)
		if f.name == "" {
			dropUnset(field, encoded)
			continue
		}
		value, present := encoded[f.name]
		if !present {
			continue
		}
		dropUnset(field, value)
		hollow := field.Kind() == reflect.Struct && f.omitEmpty && len(object(value)) == 0 && field.IsZero()
		if value == nil || hollow {
			delete(encoded, f.name)
		}
	}
}

type jsonField struct {
	index     int
	name      string // empty if inlined
	omitEmpty bool
}

var jsonFields sync.Map // reflect.Type to []jsonField

func fieldsOf(t reflect.Type) []jsonField {
	if known, ok := jsonFields.Load(t); ok {
		return known.([]jsonField)
	}
	var fields []jsonField
	for i := range t.NumField() {
		f := t.Field(i)
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" && !f.Anonymous {
			name = f.Name
		}
		if name != "-" && (f.IsExported() || f.Anonymous) {
			fields = append(fields, jsonField{i, name, strings.Contains(options, "omitempty")})
		}
	}
	jsonFields.Store(t, fields)
	return fields
}
