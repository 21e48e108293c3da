package tracetest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// An Operator is a script: one reconcile of everything in the cluster.
type Operator = func(*Cluster)

// A Cluster is what a scripted operator sees and acts on.
type Cluster struct {
	// Step is the one being run, and Index its place in the scenario.
	Step  scenario.Step
	Index int
	// Previous is set until the upgrade, in a scenario that has one.
	Previous bool
	// Memory is what the operator's process keeps between reconciles. A restart empties it.
	Memory map[string]bool
	// InjectsTokens, once a script sets it, gives each new pod a token volume with a random name.
	InjectsTokens bool
	// Record is what has happened in this step so far.
	Record *trace.Step

	objects map[string]field.Object
	// uids has that of each name's latest life.
	uids            map[string]types.UID
	lives, requests int
	// given has what the user has applied or withheld, and past all objects after each change of the user's.
	given map[string]field.Object
	past  []map[string]field.Object
	// behind is nil unless the operator's cache of some resource, or of all, stands still.
	behind *frozenCache
}

// Run returns the trace of a scenario, up to the first step that does not settle.
func Run(steps scenario.Scenario, operator Operator) *trace.Trace {
	t := &trace.Trace{}
	c := &Cluster{Previous: steps.Upgrades(), Memory: map[string]bool{}, objects: map[string]field.Object{}, uids: map[string]types.UID{}, given: map[string]field.Object{}}
	for i, step := range steps {
		c.Index, c.Step, c.Record = i, step, &trace.Step{End: trace.Settled, Live: step.Live}
		c.Previous = c.Previous && step.Verb != scenario.Upgrade
		if c.Restarted() {
			clear(c.Memory)
		}
		c.act(step)
		if step.Verb == scenario.Apply || step.Verb == scenario.Delete {
			c.past = append(c.past, maps.Clone(c.objects))
		}
		c.collect()
		if c.holdWatches(step.Hold); step.Hold.What != scenario.ExpiredWatch {
			c.reconcile(operator)
		}
		c.collect()
		if t.Steps = append(t.Steps, *c.Record); c.Record.End != trace.Settled {
			break
		}
	}
	return t
}

// Restarted reports whether this step replaces the operator's process.
func (c *Cluster) Restarted() bool {
	return c.Step.Verb == scenario.Upgrade || c.Step.Verb == scenario.Reconcile && cmp.Or(c.Step.Trigger, scenario.Restart) == scenario.Restart
}

// TimerFired reports whether this step waits long enough for a requeue after some seconds.
func (c *Cluster) TimerFired() bool { return c.Step.Long || len(c.Step.Until) > 0 }

func (c *Cluster) act(step scenario.Step) {
	for _, document := range step.Objects {
		object := decode(document)
		if step.Namespace != "" {
			object = field.With(object, field.Keys("metadata", "namespace"), step.Namespace)
		}
		for _, patch := range step.Patches {
			if patch.Target.StandsFor(refOf(object)) {
				object = patched(object, patch.Patch)
			}
		}
		if c.given[nameOf(refOf(object))] = object; slices.Contains(step.Withholds, refOf(object)) {
			continue
		}
		if finalizers := c.Field(nameOf(refOf(object)), "metadata.finalizers"); finalizers != nil {
			object = field.With(object, finalizersField, finalizers)
		}
		c.Write(trace.User, object)
	}
	switch step.Verb {
	case scenario.Delete:
		c.delete(trace.User, nameOf(*step.Target))
	case scenario.Supply:
		c.Write(trace.User, c.given[nameOf(*step.Target)])
	case scenario.Disrupt:
		c.disrupt(step.Disruption)
	case scenario.Tamper:
		for _, patch := range step.Patches {
			for _, name := range c.matching(patch.Target) {
				c.Write(trace.User, patched(c.Get(name), patch.Patch))
			}
		}
	}
	for _, ref := range step.Removes {
		for _, name := range c.matching(ref) {
			c.delete(trace.User, name)
		}
	}
}

func (c *Cluster) matching(ref scenario.Ref) []string {
	prefix, anyEnding := strings.CutSuffix(nameOf(ref), scenario.AnyEnding)
	return slices.DeleteFunc(c.All(ref.Kind), func(name string) bool { return name != prefix && (!anyEnding || !strings.HasPrefix(name, prefix)) })
}

// patched also moves a Secret's stringData to its data.
func patched(object field.Object, patch []byte) field.Object {
	object = merged(object, patch)
	for path, value := range field.Leaves(object["stringData"]) {
		object = field.With(object, field.Keys("data", path.LastKey()), base64.StdEncoding.EncodeToString(fmt.Append(nil, value)))
	}
	delete(object, "stringData")
	return object
}

// Get returns the object "Kind name", or nil.
func (c *Cluster) Get(kindAndName string) field.Object { return c.objects[kindAndName] }

// All returns "Kind name" for each object of a kind, in order.
func (c *Cluster) All(kind string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.objects)), func(name string) bool { return !strings.HasPrefix(name, kind+" ") })
}

// Field returns the value at a dotted path of an object, or nil.
func (c *Cluster) Field(kindAndName, path string) any {
	value, _ := field.Get(c.Get(kindAndName), field.Keys(strings.Split(path, ".")...))
	return value
}

// Spec returns a field of the resource's spec, or nil.
func (c *Cluster) Spec(path string) any { return c.Field(Shop.String(), "spec."+path) }

// Write stores an object as the API server would, and reports whether it changed.
func (c *Cluster) Write(writer trace.Client, object field.Object) bool {
	name := nameOf(refOf(object))
	old := c.Get(name)
	generation, _ := c.Field(name, "metadata.generation").(int64)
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
		c.lives++
		c.uids[name] = types.UID(fmt.Sprintf("%08x-0000-0000-0000-000000000000", c.lives))
	}
	v := trace.Version{Writer: writer, Created: old == nil}
	if c.InjectsTokens && v.Created && object["kind"] == "Pod" {
		v.Sent, object = JSON(object), withTokenVolume(object)
	}
	c.objects[name] = object
	c.version(v, object)
	return true
}

func (c *Cluster) version(v trace.Version, object field.Object) {
	v.Ref, v.Object = refOf(object), JSON(object)
	v.UID = c.uids[nameOf(v.Ref)]
	if v.Writer == trace.Operator {
		v.Request = c.requests + 1
	}
	c.Record.Versions = append(c.Record.Versions, v)
}
