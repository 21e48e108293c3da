// Package trialtest makes recordings without a cluster. A test scripts the
// operator as a function, which [Run] calls once for each step of a case.
package trialtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// Shop is the resource under test.
var Shop = trial.Ref{APIVersion: "example.com/v1", Kind: "Store", Name: "shop"}

var apiVersions = map[string]string{
	"Store": Shop.APIVersion, "Job": "batch/v1",
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "ReplicaSet": "apps/v1",
}

// Object makes the object "Kind name" from the inside of a YAML flow mapping,
// in which each "?" stands for one of the values.
func Object(kindAndName, body string, values ...any) field.Object {
	for _, value := range values {
		body = strings.Replace(body, "?", string(JSON(value)), 1)
	}
	kind, name, _ := strings.Cut(kindAndName, " ")
	object := decode(must(yaml.YAMLToJSONStrict([]byte("{" + body + "}"))))
	object["apiVersion"], object["kind"] = cmp.Or(apiVersions[kind], "v1"), kind
	return field.With(object, field.Keys("metadata", "name"), name)
}

// Store makes the resource under test with the given spec.
func Store(spec string, values ...any) field.Object {
	return Object("Store shop", "spec: {"+spec+"}", values...)
}

// JSON encodes a value.
func JSON(value any) json.RawMessage { return must(json.Marshal(value)) }

// Apply is the step that applies one object.
func Apply(object field.Object) trial.Step {
	return trial.Step{Verb: trial.Apply, Objects: []json.RawMessage{JSON(object)}}
}

// A World is what a scripted operator sees and acts on.
type World struct {
	// Step is the one being run, and Index its place in the case.
	Step  trial.Step
	Index int
	// Previous is set until an upgrade, in a case that has one.
	Previous bool
	// Record is the step's record so far.
	Record  *trial.StepRecord
	objects map[string]field.Object
}

// Run records a case, up to the first step that does not settle.
func Run(c trial.Case, operator func(*World)) *trial.Recording {
	recording := &trial.Recording{}
	w := &World{Previous: c.Upgrades(), objects: map[string]field.Object{}}
	for i, step := range c {
		w.Index, w.Step, w.Record = i, step, &trial.StepRecord{End: trial.Settled}
		w.Previous = w.Previous && step.Verb != trial.Upgrade
		for _, object := range step.Objects {
			w.Write(trial.User, decode(object))
		}
		for _, patch := range step.Patches {
			if target := w.Get(patch.Target.String()); target != nil {
				w.Write(trial.User, decode(must(jsonpatch.MergePatch(JSON(target), patch.Patch))))
			}
		}
		operator(w)
		if recording.Steps = append(recording.Steps, *w.Record); w.Record.End != trial.Settled {
			break
		}
	}
	return recording
}

// Get returns the object "Kind name", or nil.
func (w *World) Get(kindAndName string) field.Object { return w.objects[kindAndName] }

// Field returns the value at a dotted path of an object, or nil.
func (w *World) Field(kindAndName, path string) any {
	value, _ := field.Get(w.Get(kindAndName), field.Keys(strings.Split(path, ".")...))
	return value
}

// Spec returns a field of the resource's spec, or nil.
func (w *World) Spec(path string) any { return w.Field(Shop.String(), "spec."+path) }

// Put has the operator create or replace an [Object].
func (w *World) Put(kindAndName, body string, values ...any) {
	object := Object(kindAndName, body, values...)
	w.request(refOf(object), trial.Request{Code: http.StatusOK, Changed: w.Write(trial.Operator, object)})
}

// PutOnce is Put by an operator that never updates.
func (w *World) PutOnce(kindAndName, body string, values ...any) {
	if w.Get(kindAndName) == nil {
		w.Put(kindAndName, body, values...)
	}
}

// Remove has the operator delete an object, if it exists.
func (w *World) Remove(kindAndName string) {
	if object := w.Get(kindAndName); object != nil {
		delete(w.objects, kindAndName)
		w.version(trial.Version{Writer: trial.Operator, Deleted: true}, object)
	}
}

// Status has the operator write the resource's status.
func (w *World) Status(body string, values ...any) {
	resource := field.With(w.Get(Shop.String()), field.Keys("status"), Store(body, values...)["spec"])
	w.objects[Shop.String()] = resource
	w.version(trial.Version{Writer: trial.Operator, Status: true}, resource)
	w.request(Shop, trial.Request{Subresource: "status", Code: http.StatusOK, Changed: true})
}

// Invalid has the API server reject a write of the operator's.
func (w *World) Invalid(kindAndName, message string) {
	w.request(refOf(Object(kindAndName, "")), trial.Request{Code: http.StatusUnprocessableEntity, Error: message})
}

// Log adds the lines of a text to the operator's log.
func (w *World) Log(text string) { w.Record.Log = append(w.Record.Log, strings.Split(text, "\n")...) }

// Write stores an object as the API server would, and reports whether it changed.
func (w *World) Write(writer trial.Client, object field.Object) bool {
	name := refOf(object).String()
	old := w.Get(name)
	generation, _ := w.Field(name, "metadata.generation").(int64)
	if old == nil || !reflect.DeepEqual(old["spec"], object["spec"]) {
		generation++
	}
	object = field.With(object, field.Keys("metadata", "generation"), generation)
	if object["status"] == nil && old["status"] != nil {
		object["status"] = old["status"]
	}
	if reflect.DeepEqual(old, object) {
		return false
	}
	w.objects[name] = object
	w.version(trial.Version{Writer: writer, Created: old == nil}, object)
	return true
}

func (w *World) version(v trial.Version, object field.Object) {
	v.Ref, v.Object = refOf(object), JSON(object)
	v.UID = types.UID(v.Ref.String())
	w.Record.Versions = append(w.Record.Versions, v)
}

func (w *World) request(ref trial.Ref, r trial.Request) {
	r.Verb, r.Group, r.Resource, r.Name = "update", ref.GroupKind().Group, strings.ToLower(ref.Kind)+"s", ref.Name
	w.Record.Requests = append(w.Record.Requests, r)
}

func refOf(object field.Object) trial.Ref {
	u := unstructured.Unstructured{Object: object}
	return trial.Ref{APIVersion: u.GetAPIVersion(), Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}
}

func decode(document []byte) (object field.Object) {
	err := utiljson.Unmarshal(document, &object)
	return must(object, err)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprint("trialtest: ", err))
	}
	return value
}
