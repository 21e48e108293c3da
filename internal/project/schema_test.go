package project

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/jsontag"
)

type schemaNode struct {
	Ref                     string `json:"$ref"`
	Type, Description       string
	Items                   *schemaNode
	Properties, Definitions map[string]schemaNode
	AdditionalProperties    json.RawMessage
}

func TestTheSchemaMatchesTheConfig(t *testing.T) {
	var top schemaNode
	if err := json.Unmarshal([]byte(ConfigSchema), &top); err != nil {
		t.Fatal(err)
	}
	types := map[reflect.Kind]string{
		reflect.String: "string", reflect.Int: "integer", reflect.Float64: "number", reflect.Bool: "boolean",
		reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
	}
	var match func(path string, node schemaNode, goType reflect.Type)
	match = func(path string, node schemaNode, goType reflect.Type) {
		if name, isRef := strings.CutPrefix(node.Ref, "#/definitions/"); isRef {
			node = top.Definitions[name]
		}
		if goType.Kind() == reflect.Pointer {
			goType = goType.Elem()
		}
		if goType == reflect.TypeFor[json.RawMessage]() || reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]()) && node.Description != "" {
			return
		}
		if node.Type != types[goType.Kind()] {
			t.Fatalf("%s is %q in seatrial.schema.json, and %s in Go", path, node.Type, goType)
		}
		switch goType.Kind() {
		case reflect.Slice:
			match(path+"[]", *node.Items, goType.Elem())
		case reflect.Map:
			var values schemaNode
			_ = json.Unmarshal(node.AdditionalProperties, &values)
			match(path+".*", values, goType.Elem())
		case reflect.Struct:
			count := 0
			for name, member := range jsontag.Fields(goType) {
				match(path+"."+name, node.Properties[name], member)
				count++
			}
			if count != len(node.Properties) || string(node.AdditionalProperties) != "false" {
				t.Errorf("the schema allows keys in %s that Go does not", path)
			}
		}
	}
	match("the config", top, reflect.TypeFor[Config]())
}

func FuzzDecodeStrictly(f *testing.F) {
	for _, seed := range []string{config, config + "previous: {helm: {sets: [a]}}\n", "env: {a.b: 1}", "[]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var first, second Config
		if DecodeStrictly([]byte(text), &first) != nil {
			return
		}
		encoded := must(json.Marshal(first))
		if err := json.Unmarshal(encoded, &second); err != nil || string(must(json.Marshal(second))) != string(encoded) {
			t.Errorf("%s does not survive being saved: %v", encoded, err)
		}
	})
}

func FuzzManifests(f *testing.F) {
	for _, seed := range []string{shop, install, `{"kind": "List", "items": [` + asJSON + `, 1]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		manifests, _ := manifestsIn([]byte(text), "file")
		for _, m := range manifests {
			if m.GetKind() == "" || m.GetName() == "" || !json.Valid(m.encoded()) {
				t.Errorf("%v was taken for an object", m.Object)
			}
		}
	})
}
