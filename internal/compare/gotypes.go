package compare

import (
	"maps"
	"reflect"
	"strings"
	"sync"
)

func indirect(t reflect.Type) reflect.Type {
	if t != nil && t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

var members sync.Map // of reflect.Type to map[string]reflect.StructField

// membersOf returns a struct's fields by their JSON names, inlined ones too.
func membersOf(structure reflect.Type) map[string]reflect.StructField {
	if known, ok := members.Load(structure); ok {
		return known.(map[string]reflect.StructField)
	}
	byName := map[string]reflect.StructField{}
	for member := range structure.Fields() {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		if inlined := indirect(member.Type); name == "" && member.Anonymous && inlined.Kind() == reflect.Struct {
			maps.Copy(byName, membersOf(inlined))
		} else {
			byName[name] = member
		}
	}
	members.Store(structure, byName)
	return byName
}
