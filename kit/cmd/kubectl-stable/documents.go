package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	strictjson "sigs.k8s.io/json"
)

// kubectl's builder splits a file at "\n---", parses the first document of each part,
// lets the last of two equal keys win, and takes whatever has items for a list. Each
// can lose an object in silence, and a lost object would pass for stable.

const separate = "put a line of --- between objects"

// countDocuments parses the whole text, and counts the documents that are not empty.
func countDocuments(text []byte) (int, error) {
	if values, ok := jsonValues(text); ok { // `{} {}`, as jq prints it, is not YAML
		for i, value := range values {
			repeated, err := strictjson.UnmarshalStrict(value, new(any), strictjson.DisallowDuplicateFields)
			if err := errors.Join(append(repeated, err)...); err != nil {
				return 0, fmt.Errorf("document %d: %w; give each object its own braces", i+1, err)
			}
		}
		return len(values), nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for count := 0; ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return count, nil
		case err != nil && strings.Contains(err.Error(), "<document start>"):
			return 0, fmt.Errorf("%w; %s", err, separate)
		case err != nil:
			return 0, err
		}
		if root := document.Content[0]; root.ShortTag() != "!!null" {
			if err := checkKeys(root, separate); err != nil {
				return 0, err
			}
			count++
		}
	}
}

// jsonValues splits text if it is nothing but JSON objects.
func jsonValues(text []byte) ([]json.RawMessage, bool) {
	var values []json.RawMessage
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil || value[0] != '{' {
			return values, errors.Is(err, io.EOF)
		}
		values = append(values, value)
	}
}

// checkKeys finds two objects that have run into one. A key that is repeated further
// down, as a label often is in a chart's output, loses no object.
func checkKeys(object *yaml.Node, fix string) error {
	if object.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: this is not an object with apiVersion, kind and metadata", object.Line)
	}
	lines := map[string]int{}
	for i := 0; i < len(object.Content); i += 2 {
		key, value := object.Content[i], object.Content[i+1]
		if first, repeated := lines[key.Value]; repeated {
			return fmt.Errorf("line %d: %s is already given on line %d; %s", key.Line, key.Value, first, fix)
		}
		lines[key.Value] = key.Line
		if key.Value != "items" || value.Kind != yaml.SequenceNode {
			continue
		}
		for _, item := range value.Content {
			if item.Kind != yaml.MappingNode {
				continue
			}
			if err := checkKeys(item, "start each of the items with a dash"); err != nil {
				return err
			}
		}
	}
	return nil
}

// A documentCheck sees each document that the builder reads, as JSON. It keeps its
// error, to which the builder would add advice about a flag that we lack.
type documentCheck struct {
	count int
	err   error
}

func (d *documentCheck) ValidateBytes(text []byte) error {
	d.count++
	var document map[string]any
	err := json.Unmarshal(text, &document)
	if err == nil && (document["apiVersion"] == nil || document["kind"] == nil) {
		err = errors.New("it lacks apiVersion or kind")
	}
	if err == nil {
		err = checkItems(document)
	}
	if err != nil {
		d.err = fmt.Errorf("document %d: %w", d.count, err)
	}
	return d.err
}

func checkItems(object map[string]any) error {
	kind, _ := object["kind"].(string)
	if _, has := object["items"]; has && !strings.HasSuffix(kind, "List") {
		return fmt.Errorf("kubectl would take it for a list, since it has items, but its kind is %q; make that List, or name the object as TYPE/NAME", kind)
	}
	items, _ := object["items"].([]any)
	for i, item := range items {
		fields, _ := item.(map[string]any)
		if _, has := fields["items"]; has {
			return fmt.Errorf("item %d has items of its own, which kubectl cannot read; move them up into the %s", i+1, kind)
		}
	}
	return nil
}
