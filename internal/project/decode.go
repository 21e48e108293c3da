package project

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	sigsjson "sigs.k8s.io/json"

	"github.com/seatrial/seatrial/internal/jsontag"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/yamlfile"
)

// ReadStrictly is [DecodeStrictly] for a file.
func ReadStrictly(file string, into any) error {
	text, err := yamlfile.Read(file)
	if err != nil {
		return err
	}
	if err := DecodeStrictly(text, into); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// DecodeStrictly reads YAML into a struct. A key that is unknown, doubled or in the wrong case is an error.
func DecodeStrictly(text []byte, into any) error {
	documents, err := yamlfile.Split(text)
	if err != nil {
		return err
	}
	if len(documents) != 1 {
		return fmt.Errorf("it has %d YAML documents, and must have one", len(documents))
	}
	strict, err := sigsjson.UnmarshalStrict(documents[0].JSON, into)
	if mistyped, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		key := mistyped.Field[strings.LastIndex(mistyped.Field, ".")+1:]
		return fmt.Errorf("%s%s has a YAML %s where it needs %s", lineOf(text, key), cmp.Or(key, "the file"), mistyped.Value, shapeOf(mistyped.Type))
	}
	if errors.Is(err, protocol.ErrNoSelector) {
		return fmt.Errorf("%s%w", lineOf(text, "pods"), err)
	}
	if len(strict) == 0 {
		return err
	}
	var path []string
	if unknown, is := errors.AsType[sigsjson.FieldError](strict[0]); is {
		path = strings.Split(unknown.FieldPath(), ".")
	}
	if len(path) == 0 {
		return errors.Join(strict...)
	}
	return fmt.Errorf("%s%w; %s", lineOf(text, path[len(path)-1]), strict[0], adviceOn(path, reflect.TypeOf(into)))
}

// adviceOn names the keys that are valid in place of the last one of path.
func adviceOn(path []string, top reflect.Type) string {
	parents, key := path[:len(path)-1], path[len(path)-1]
	within, where := top, "at the top"
	for _, parent := range parents {
		parent, _, _ = strings.Cut(parent, "[")
		if member := jsontag.FieldType(within, parent); member != nil {
			within, where = member, "under "+parent
		}
		if within.Kind() == reflect.Slice {
			within = within.Elem()
		}
	}
	var keys []string
	for name := range jsontag.Fields(within) {
		keys = append(keys, name)
	}
	return fmt.Sprintf("%sthe keys %s are %s", didYouMean(key, keys), where, strings.Join(keys, ", "))
}

// didYouMean is a question to put before the list of choices, or empty if none is near.
func didYouMean(word string, choices []string) string {
	if meant, found := plan.Misspelt(word, choices); found {
		return fmt.Sprintf("did you mean %q? If not, ", meant)
	}
	return ""
}

// lineOf is "line N: " for a key that occurs only once in text. The JSON decoder, which finds the error, knows no lines.
func lineOf(text []byte, key string) string {
	found := regexp.MustCompile(`(?m)^[ \t-]*"?`+regexp.QuoteMeta(strings.ToValidUTF8(key, "?"))+`"?:`).FindAllIndex(text, 2)
	if len(found) != 1 {
		return ""
	}
	return fmt.Sprintf("line %d: ", 1+bytes.Count(text[:found[0][0]], []byte("\n")))
}

// LineOf is "line N: " for a path of keys and indexes in a YAML text, or for as much of it as is there.
func LineOf(text []byte, path ...any) string {
	var document yaml.Node
	if yaml.Unmarshal(text, &document) != nil || len(document.Content) == 0 {
		return ""
	}
	node := document.Content[0]
	for _, segment := range path {
		next, isIndex := segment.(int)
		if !isIndex {
			next = 1 + slices.IndexFunc(node.Content, func(key *yaml.Node) bool { return key.Value == segment })
		}
		if next >= len(node.Content) || next == 0 && !isIndex {
			break
		}
		node = node.Content[next]
	}
	return fmt.Sprintf("line %d: ", node.Line)
}

func shapeOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string: put the value in quotes"
	case reflect.Slice:
		return "a list: write [a, b]"
	case reflect.Map, reflect.Struct:
		return "keys with values: write {key: value}"
	default:
		return "a plain " + t.Kind().String() + ", without quotes"
	}
}
