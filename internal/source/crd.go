package source

import (
	"bytes"
	"path/filepath"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A crd is the spec of a CustomResourceDefinition, with its lines.
type crd struct {
	file string
	spec *yaml.Node
}

func readCRDs(roots []string) (crds []crd) {
	const kind = "CustomResourceDefinition"
	for _, root := range roots {
		walk(root, []string{".yaml", ".yml", ".json"}, func(path string, content []byte) {
			if !bytes.Contains(content, []byte(kind)) {
				return
			}
			path, _ = filepath.Abs(path)
			decoder := yaml.NewDecoder(bytes.NewReader(content))
			for {
				var document yaml.Node
				if decoder.Decode(&document) != nil || len(document.Content) == 0 { // the end, or a chart's template
					return
				}
				top := document.Content[0]
				for _, object := range append([]*yaml.Node{top}, at(top, "items").Content...) {
					if at(object, "kind").Value == kind {
						crds = append(crds, crd{path, at(object, "spec")})
					}
				}
			}
		})
	}
	return crds
}

func locateInCRDs(crds []crd, kind schema.GroupKind, version string, keys []string) Location {
	for _, c := range crds {
		if at(c.spec, "group").Value != kind.Group || at(c.spec, "names", "kind").Value != kind.Kind {
			continue
		}
		for _, served := range at(c.spec, "versions").Content {
			if at(served, "name").Value == version {
				return Location{c.file, lineOf(at(served, "schema", "openAPIV3Schema"), keys, served.Line)}
			}
		}
	}
	return Location{}
}

// lineOf is the line of the last of the keys that the schema declares, or else line.
func lineOf(node *yaml.Node, keys []string, line int) int {
	for _, key := range keys {
		switch key {
		case "[]":
			node = at(node, "items")
		case "*":
			node = at(node, "additionalProperties")
		default:
			var name *yaml.Node
			if name, node = entry(at(node, "properties"), key); name == nil {
				return line
			}
			line = name.Line
		}
	}
	return line
}

// at returns an empty node for what is not there.
func at(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		_, node = entry(node, key)
	}
	return node
}

func entry(mapping *yaml.Node, key string) (name, value *yaml.Node) {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if name, value = mapping.Content[i], mapping.Content[i+1]; name.Value != key {
			continue
		}
		if value.Alias != nil {
			value = value.Alias
		}
		return name, value
	}
	return nil, &yaml.Node{}
}
