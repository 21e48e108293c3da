// Package tracetest makes traces without a cluster. A test scripts the
// operator as a function, which [Run] calls once for each step of a scenario.
package tracetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Shop is the resource under test.
var Shop = scenario.Ref{APIVersion: "example.com/v1", Kind: "Store", Name: "shop"}

var apiVersions = map[string]string{
	"Store": Shop.APIVersion, "Template": Shop.APIVersion, "Ingress": "networking.k8s.io/v1", "Job": "batch/v1",
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "ReplicaSet": "apps/v1", "Prometheus": "monitoring.coreos.com/v1",
}

// Object makes the object "Kind name" or "Kind namespace/name" from the inside
// of a YAML flow mapping, in which each "?" stands for one of the values.
func Object(kindAndName, body string, values ...any) field.Object {
	for _, value := range values {
		body = strings.Replace(body, "?", string(JSON(value)), 1)
	}
	kind, name, _ := strings.Cut(kindAndName, " ")
	object := decode(must(yaml.YAMLToJSONStrict([]byte("{" + body + "}"))))
	object["apiVersion"], object["kind"] = cmp.Or(apiVersions[kind], "v1"), kind
	if namespace, rest, found := strings.Cut(name, "/"); found {
		object, name = field.With(object, field.Keys("metadata", "namespace"), namespace), rest
	}
	return field.With(object, field.Keys("metadata", "name"), name)
}

// Store makes the resource under test with the given spec.
func Store(spec string, values ...any) field.Object {
	return Object("Store shop", "spec: {"+spec+"}", values...)
}

// JSON encodes a value.
func JSON(value any) json.RawMessage { return must(json.Marshal(value)) }

// Apply is the step that applies one object.
func Apply(object field.Object) scenario.Step {
	return scenario.Step{Verb: scenario.Apply, Objects: []json.RawMessage{JSON(object)}}
}

// RefTo is the reference to "Kind name".
func RefTo(kindAndName string) scenario.Ref { return refOf(Object(kindAndName, "")) }

// Random is a text like the ending of a generated name.
func Random() string { return rand.String(8) }

func refOf(object field.Object) scenario.Ref {
	u := unstructured.Unstructured{Object: object}
	return scenario.Ref{APIVersion: u.GetAPIVersion(), Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}
}

// nameOf is how a script calls an object.
func nameOf(ref scenario.Ref) string {
	return ref.Kind + " " + strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/")
}

func merged(object field.Object, patch []byte) field.Object {
	return decode(must(jsonpatch.MergePatch(JSON(object), patch)))
}

func decode(document []byte) (object field.Object) {
	err := utiljson.Unmarshal(document, &object)
	return must(object, err)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprint("tracetest: ", err))
	}
	return value
}
