package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func readFile(name string, stdin io.Reader) ([]*unstructured.Unstructured, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		stdin = file
	}
	objects, err := decode(stdin)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return objects, nil
}

// decode reads YAML or JSON documents, and opens the lists that kubectl get prints.
func decode(r io.Reader) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	add := func(obj runtime.Object) error {
		u := obj.(*unstructured.Unstructured)
		if u.GetKind() == "" || u.GetAPIVersion() == "" || u.GetName() == "" {
			return fmt.Errorf("object %d lacks apiVersion, kind or metadata.name", len(objects)+1)
		}
		objects = append(objects, u)
		return nil
	}
	text := bufio.NewReader(r)
	if start, _ := text.Peek(3); string(start) == "\ufeff" {
		_, _ = text.Discard(3)
	}
	decoder := yaml.NewYAMLOrJSONDecoder(text, 4096)
	for {
		var raw runtime.RawExtension
		u := &unstructured.Unstructured{}
		err := decoder.Decode(&raw)
		if err == nil && len(raw.Raw) > 0 {
			err = json.Unmarshal(raw.Raw, &u.Object) // keeps large integers exact
		}
		switch {
		case errors.Is(err, io.EOF) && len(objects) == 0:
			return nil, errors.New("there is no object in it")
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil || u.Object == nil:
		case u.IsList() && strings.HasSuffix(u.GetKind(), "List"):
			err = u.EachListItem(add)
		default:
			err = add(u)
		}
		if err != nil {
			return nil, err
		}
	}
}

// resolve turns TYPE/NAME into an object with only its kind and name.
func resolve(mapper meta.RESTMapper, arg string) (*unstructured.Unstructured, error) {
	resource, name, _ := strings.Cut(arg, "/")
	if resource == "" || name == "" {
		return nil, fmt.Errorf("%q is not of the form TYPE/NAME", arg)
	}
	// "deployments.v1.apps" has a version, and "widgets.example.org" only seems to.
	versioned, plain := schema.ParseResourceArg(strings.ToLower(resource))
	gvk, err := mapper.KindFor(plain.WithVersion(""))
	if err != nil && versioned != nil {
		gvk, err = mapper.KindFor(*versioned)
	}
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("the server has no resource type %q", resource)
	}
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(gvk)
	u.SetName(name)
	return u, err
}

func nameOf(u *unstructured.Unstructured) string {
	return strings.ToLower(u.GroupVersionKind().GroupKind().String()) + "/" + u.GetName()
}
