package trialtest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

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
	// uids has that of each name's latest life.
	uids  map[string]types.UID
	lives int
}

// Run records a case, up to the first step that does not settle.
func Run(c trial.Case, operator func(*World)) *trial.Recording {
	recording := &trial.Recording{}
	w := &World{Previous: c.Upgrades(), objects: map[string]field.Object{}, uids: map[string]types.UID{}}
	for i, step := range c {
		w.Index, w.Step, w.Record = i, step, &trial.StepRecord{End: trial.Settled}
		w.Previous = w.Previous && step.Verb != trial.Upgrade
		w.act(step)
		w.collect()
		w.reconcile(operator)
		w.collect()
		if recording.Steps = append(recording.Steps, *w.Record); w.Record.End != trial.Settled {
			break
		}
	}
	return recording
}

func (w *World) act(step trial.Step) {
	for _, document := range step.Objects {
		object := decode(document)
		if step.Namespace != "" {
			object = field.With(object, field.Keys("metadata", "namespace"), step.Namespace)
		}
		if finalizers := w.Field(nameOf(refOf(object)), "metadata.finalizers"); finalizers != nil {
			object = field.With(object, finalizersField, finalizers)
		}
		w.Write(trial.User, object)
	}
	if step.Verb == trial.Delete {
		w.delete(trial.User, nameOf(*step.Target))
	}
	for _, ref := range step.Removes {
		w.delete(trial.User, nameOf(ref))
	}
	for _, patch := range step.Patches {
		if target := w.Get(nameOf(patch.Target)); target != nil {
			w.Write(trial.User, merged(target, patch.Patch))
		}
	}
}

// Get returns the object "Kind name", or nil.
func (w *World) Get(kindAndName string) field.Object { return w.objects[kindAndName] }

// All returns "Kind name" for each object of a kind, in order.
func (w *World) All(kind string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.objects)), func(name string) bool { return !strings.HasPrefix(name, kind+" ") })
}

// Field returns the value at a dotted path of an object, or nil.
func (w *World) Field(kindAndName, path string) any {
	value, _ := field.Get(w.Get(kindAndName), field.Keys(strings.Split(path, ".")...))
	return value
}

// Spec returns a field of the resource's spec, or nil.
func (w *World) Spec(path string) any { return w.Field(Shop.String(), "spec."+path) }

// Write stores an object as the API server would, and reports whether it changed.
func (w *World) Write(writer trial.Client, object field.Object) bool {
	name := nameOf(refOf(object))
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
	if old == nil {
		w.lives++
		w.uids[name] = types.UID(fmt.Sprintf("%08x-0000-0000-0000-000000000000", w.lives))
	}
	w.objects[name] = object
	w.version(trial.Version{Writer: writer, Created: old == nil}, object)
	return true
}

func (w *World) version(v trial.Version, object field.Object) {
	v.Ref, v.Object = refOf(object), JSON(object)
	v.UID = w.uids[nameOf(v.Ref)]
	w.Record.Versions = append(w.Record.Versions, v)
}
