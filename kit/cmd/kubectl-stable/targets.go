package main

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
)

// targets returns the objects that the files or the arguments name.
func targets(c *connection, o options, sources []source) ([]*unstructured.Unstructured, error) {
	namespace, explicit, err := o.config.Namespace()
	if err != nil {
		return nil, err
	}
	objects, err := decode(sources, func() *resource.Builder { return inNamespace(resource.NewBuilder(c), namespace, explicit) })
	if err != nil {
		return nil, err
	}
	for _, name := range o.names {
		obj, err := resolve(c.mapper, name)
		if err != nil {
			return nil, err
		}
		obj.SetNamespace(namespace) // the client ignores it on a kind that has none
		objects = append(objects, obj)
	}
	return objects, nil
}

// inNamespace has kubectl's rule: an object with no namespace gets this one, and one
// with another is an error if -n was given.
func inNamespace(b *resource.Builder, namespace string, explicit bool) *resource.Builder {
	if b = b.NamespaceParam(namespace).DefaultNamespace(); explicit {
		return b.RequireNamespace()
	}
	return b
}

// resolve turns TYPE/NAME into an object with only its kind and name.
func resolve(mapper meta.RESTMapper, arg string) (*unstructured.Unstructured, error) {
	typeName, name, _ := strings.Cut(arg, "/")
	if typeName == "" || name == "" {
		return nil, fmt.Errorf("%q is not of the form TYPE/NAME", arg)
	}
	// "deployments.v1.apps" has a version, and "widgets.example.org" only seems to.
	versioned, plain := schema.ParseResourceArg(strings.ToLower(typeName))
	gvk, err := mapper.KindFor(plain.WithVersion(""))
	if err != nil && versioned != nil {
		gvk, err = mapper.KindFor(*versioned)
	}
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("the server has no resource type %q", typeName)
	}
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(gvk)
	u.SetName(name)
	return u, err
}

func nameOf(u *unstructured.Unstructured) string {
	return strings.ToLower(u.GroupVersionKind().GroupKind().String()) + "/" + u.GetName()
}
