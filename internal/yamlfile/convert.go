package yamlfile

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// A converter turns a document's tree into JSON values. The parser's own decoding differs from
// kubectl's: it reads yes as a string and a date as a time, and has other rules for keys.
type converter struct {
	firstLine int
	// lastKeyWins allows a key to be doubled.
	lastKeyWins bool
}

func (c converter) fail(at *yaml.Node, problem, fix string) error {
	return syntaxError{c.firstLine + at.Line - 1, problem, fix}
}

func (c converter) value(node *yaml.Node) (_ any, err error) {
	switch node.Kind {
	case yaml.AliasNode:
		return c.value(node.Alias)
	case yaml.MappingNode:
		return c.mapping(node)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			if items[i], err = c.value(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return c.scalar(node)
	}
}

func (c converter) mapping(node *yaml.Node) (map[string]any, error) {
	object, written := map[string]any{}, map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		value, err := c.value(pair[1])
		if err != nil {
			return nil, err
		}
		if pair[0].ShortTag() == "!!merge" {
			if !merge(object, value) {
				return nil, c.fail(pair[0], "<< merges only mappings", "give it an alias of one, or a list of them")
			}
			continue
		}
		key, err := c.key(pair[0])
		if err != nil {
			return nil, err
		}
		if written[key] && !c.lastKeyWins {
			return nil, c.fail(pair[0], fmt.Sprintf("key %q already set in map", key), `remove one, or put a line "---" between objects`)
		}
		object[key], written[key] = value, true
	}
	return object, nil
}

// merge applies the value of a key "<<". As in kubectl, it overrides the keys before it, and the first of a list wins.
func merge(into map[string]any, value any) (ok bool) {
	sources, isList := value.([]any)
	if !isList {
		sources = []any{value}
	}
	for _, source := range slices.Backward(sources) {
		from, ok := source.(map[string]any)
		if !ok {
			return false
		}
		maps.Copy(into, from)
	}
	return true
}

func (c converter) key(node *yaml.Node) (string, error) {
	value, err := c.value(node)
	if err != nil {
		return "", err
	}
	switch value := value.(type) {
	case string:
		return value, nil
	case float64:
		return strconv.FormatFloat(value, 'g', -1, 32), nil
	case bool, int, int64:
		return fmt.Sprint(value), nil
	default:
		return "", c.fail(node, "invalid map key", "quote the key, or a value that begins with ? or {")
	}
}

// booleans are those that YAML 1.1, and so Kubernetes, has beside true and false.
var booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func (c converter) scalar(node *yaml.Node) (value any, _ error) {
	tag, unquoted := node.ShortTag(), node.Style == 0
	if truth, found := booleans[node.Value]; found && (unquoted || tag == "!!bool") {
		return truth, nil
	}
	if tag == "!!str" || tag == "!!timestamp" {
		return node.Value, nil
	}
	if node.Decode(&value) != nil {
		return nil, c.fail(node, "the value does not fit its tag", "quote a value that begins with !")
	}
	if number, ok := value.(float64); ok && (math.IsNaN(number) || math.IsInf(number, 0)) {
		return nil, c.fail(node, "JSON has no such number", "put it in quotes")
	}
	return value, nil
}
