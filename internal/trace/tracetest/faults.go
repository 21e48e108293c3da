package tracetest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// reconcile runs the script, and again if a fault cut it short.
func (c *Cluster) reconcile(operator Operator) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case scenario.FaultType:
			if cause == scenario.Kill || cause == scenario.KillBefore || cause == scenario.Stop {
				clear(c.Memory)
			}
			if cause != scenario.Stop && cause != scenario.Delay {
				operator(c)
			}
		default:
			panic(cause)
		}
	}()
	operator(c)
}

// send records a write. If the step's fault is injected at it, the script ends there.
func (c *Cluster) send(r trace.Request, write func() (changed bool)) {
	var injected scenario.FaultType
	if fault := c.Step.Fault; fault != nil && !c.Record.FaultInjected && r.Matches(*fault) && c.passed(*fault) == fault.Nth-1 {
		injected = fault.Type
	}
	if injected == scenario.Lag {
		injected, c.Record.FaultInjected = "", true
		c.freeze(r.Resource, c.objects)
	}
	refused := !slices.Contains([]scenario.FaultType{"", scenario.Kill, scenario.Stop, scenario.LostReply}, injected)
	if r.Code = http.StatusInternalServerError; !refused {
		r.Code, r.Changed = http.StatusOK, write()
	}
	c.Request(r)
	if refused || injected != "" && r.Changed {
		c.Record.FaultInjected = true
		panic(injected)
	}
}

func (c *Cluster) passed(fault scenario.Fault) (n int) {
	for _, r := range c.Record.Requests {
		if r.Changed && r.Matches(fault) {
			n++
		}
	}
	return n
}

// A frozenCache has the objects as they were when it stopped. It is of one resource, or of all.
type frozenCache struct {
	resource string
	objects  map[string]field.Object
}

func (c *Cluster) freeze(resource string, objects map[string]field.Object) {
	c.behind = &frozenCache{resource, maps.Clone(objects)}
	c.Record.WatchesBehind++
}

func (c *Cluster) holdWatches(hold scenario.Hold) {
	switch {
	case hold.What == scenario.OldList && len(c.past) > 1:
		c.freeze(hold.Resource, c.past[len(c.past)-2])
	case hold.What == scenario.ExpiredWatch:
		c.freeze(hold.Resource, c.objects)
	case hold.What != scenario.Watch:
		c.behind = nil
	}
}

// Cache is the cluster as an informer has it, and only for reading. A script that reads the cluster itself is never behind.
func (c *Cluster) Cache() *Cluster {
	if c.behind == nil {
		return c
	}
	isFrozen := func(_ string, object field.Object) bool {
		return c.behind.resource == "" || about(refOf(object), trace.Request{}).Resource == c.behind.resource
	}
	cache := &Cluster{objects: maps.Clone(c.objects)}
	maps.DeleteFunc(cache.objects, isFrozen)
	for name, object := range c.behind.objects {
		if isFrozen(name, object) {
			cache.objects[name] = object
		}
	}
	return cache
}

// disrupt does not ask whose pod it is.
func (c *Cluster) disrupt(what scenario.Disruption) {
	pods := c.All("Pod")
	if c.Record.FaultInjected = len(pods) > 0; len(pods) == 0 {
		return
	}
	switch what {
	case scenario.Evict, scenario.Drain:
		c.delete(trace.User, pods[0])
	case scenario.DeleteAll, scenario.DeleteHalf:
		for i, pod := range pods {
			if what == scenario.DeleteAll || i%2 == 0 {
				c.delete(trace.User, pod)
			}
		}
	case scenario.Fail:
		c.Write(trace.Node, merged(c.Get(pods[0]), []byte(`{"status": {"phase": "Failed", "conditions": null}}`)))
	case scenario.NewAddress:
		c.Write(trace.Node, field.With(c.Get(pods[0]), field.Keys("status", "podIP"), c.nextAddress()))
	}
}

// StartPods plays the kubelet for the pods that have no status, or that are not ready yet.
func (c *Cluster) StartPods() {
	ready := map[bool]string{true: "False", false: "True"}[c.Step.Hold.What == scenario.Pods]
	for _, pod := range c.All("Pod") {
		if c.Field(pod, "status") == nil {
			c.Write(trace.Node, merged(c.Get(pod), JSON(Object(pod, "status: {phase: Running, podIP: ?, conditions: [{type: Ready, status: ?}]}", c.nextAddress(), ready))))
		} else if ready == "True" && c.Field(pod, "status.phase") == "Running" {
			c.Write(trace.Node, merged(c.Get(pod), []byte(`{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)))
		}
	}
}

func (c *Cluster) nextAddress() string {
	c.lives++
	return fmt.Sprint("241.0.0.", c.lives)
}

// SetPodStatus merges the inside of a YAML flow mapping into a pod's status.
func (c *Cluster) SetPodStatus(pod, body string, values ...any) {
	c.Write(trace.Node, merged(c.Get(pod), JSON(Object(pod, "status: {"+body+"}", values...))))
}
