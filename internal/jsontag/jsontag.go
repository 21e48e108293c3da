// Package jsontag finds the fields of Go structs by the names in their json tags.
package jsontag

import (
	"iter"
	"maps"
	"reflect"
	"strings"
	"sync"
)

// Name returns the JSON name in a tag, or "" if it has none, as in `json:",inline"`.
func Name(tag reflect.StructTag) string {
	name, _, _ := strings.Cut(tag.Get("json"), ",")
	return name
}

// Fields yields the JSON name and the type of each tagged field of a struct, or of a pointer to one,
// in the order of declaration. It includes those of inlined structs. Any other type, and nil, has none.
func Fields(t reflect.Type) iter.Seq2[string, reflect.Type] {
	return func(yield func(string, reflect.Type) bool) { walk(Indirect(t), yield) }
}

func walk(t reflect.Type, yield func(string, reflect.Type) bool) (more bool) {
	if t == nil || t.Kind() != reflect.Struct {
		return true
	}
	for field := range t.Fields() {
		switch name := Name(field.Tag); {
		case name == "" && field.Anonymous:
			if !walk(Indirect(field.Type), yield) {
				return false
			}
		case name != "" && name != "-":
			if !yield(name, field.Type) {
				return false
			}
		}
	}
	return true
}

var cache sync.Map // of reflect.Type to map[string]reflect.Type

// FieldType returns the type that [Fields] yields for name, or nil.
func FieldType(t reflect.Type, name string) reflect.Type {
	fields, found := cache.Load(t)
	if !found {
		fields, _ = cache.LoadOrStore(t, maps.Collect(Fields(t)))
	}
	return fields.(map[string]reflect.Type)[name]
}

// Indirect returns what t points to, or t if it is no pointer.
func Indirect(t reflect.Type) reflect.Type {
	if t != nil && t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
