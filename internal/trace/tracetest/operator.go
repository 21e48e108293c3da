package tracetest

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// This file has what a scripted operator can do.

// Put has the operator create or replace an [Object].
func (c *Cluster) Put(kindAndName, body string, values ...any) {
	c.put(Object(kindAndName, body, values...))
}

// PutOnce is Put by an operator that never updates.
func (c *Cluster) PutOnce(kindAndName, body string, values ...any) {
	if c.Get(kindAndName) == nil {
		c.Put(kindAndName, body, values...)
	}
}

// Sync is Put by an operator that keeps what others wrote, and sends nothing at rest. A null removes.
func (c *Cluster) Sync(kindAndName, body string, values ...any) {
	c.sync(Object(kindAndName, body, values...))
}

// Own is Sync of a child that goes with its owner. It does nothing for an owner that is gone or going.
func (c *Cluster) Own(owner, kindAndName, body string, values ...any) {
	if c.Get(owner) != nil && !c.Deleting(owner) {
		c.sync(c.ownedBy(owner, Object(kindAndName, body, values...)))
	}
}

func (c *Cluster) sync(object field.Object) {
	old := c.Get(nameOf(refOf(object)))
	if object = merged(field.With(old, field.Keys("kind"), object["kind"]), JSON(object)); !reflect.DeepEqual(old, object) {
		c.put(object)
	}
}

func (c *Cluster) put(object field.Object) {
	r := trace.Request{Verb: "update"}
	if c.Get(nameOf(refOf(object))) == nil {
		r.Verb = "create"
	}
	c.send(about(refOf(object), r), func() bool { return c.Write(trace.Operator, object) })
}

// Remove has the operator delete an object, if it exists.
func (c *Cluster) Remove(kindAndName string) {
	if object := c.Get(kindAndName); object != nil {
		c.send(about(refOf(object), trace.Request{Verb: "delete"}), func() bool { return c.delete(trace.Operator, kindAndName) })
	}
}

// Status has the operator write the resource's status, if it exists.
func (c *Cluster) Status(body string, values ...any) { c.StatusOf(Shop.String(), body, values...) }

// StatusOf is Status for any resource.
func (c *Cluster) StatusOf(kindAndName, body string, values ...any) {
	if c.Get(kindAndName) == nil {
		return
	}
	resource := field.With(c.Get(kindAndName), field.Keys("status"), Store(body, values...)["spec"])
	c.send(about(refOf(resource), trace.Request{Verb: "update", Subresource: "status"}), func() bool {
		if reflect.DeepEqual(c.objects[kindAndName], resource) {
			return false
		}
		c.objects[kindAndName] = resource
		c.version(trace.Version{Writer: trace.Operator, Status: true}, resource)
		return true
	})
}

// Request adds a request that writes no version.
func (c *Cluster) Request(r trace.Request) {
	c.requests++
	r.ID = c.requests
	c.Record.Requests = append(c.Record.Requests, r)
}

// Invalid has the API server reject the operator's update of an object for one of its fields.
func (c *Cluster) Invalid(kindAndName, path, why string) {
	ref, cause := RefTo(kindAndName), metav1.CauseTypeFieldValueInvalid
	if strings.HasPrefix(why, "Forbidden") {
		cause = metav1.CauseTypeForbidden
	}
	c.Request(about(ref, trace.Request{
		Verb: "update", Code: http.StatusUnprocessableEntity, Error: fmt.Sprintf("%s %q is invalid: %s: %s", ref.Kind, ref.Name, path, why),
		Causes: []metav1.StatusCause{{Type: cause, Field: path, Message: why}},
	}))
}

// Conflict has the operator's update of an object come from a stale cache.
func (c *Cluster) Conflict(kindAndName string) {
	c.Request(about(RefTo(kindAndName), trace.Request{Verb: "update", Code: http.StatusConflict, Error: "the object has been modified"}))
}

// Event has the operator send an event about an object. One process sends each only once, as a recorder holds back repeats.
func (c *Cluster) Event(kindAndName, eventType, reason, message string) {
	if key := fmt.Sprint("event ", kindAndName, reason, message); !c.Memory[key] {
		c.Memory[key] = true
		ref := RefTo(kindAndName)
		c.Put(fmt.Sprint("Event ", ref.Name, ".", c.requests), "type: ?, reason: ?, message: ?, involvedObject: ?", eventType, reason, message, ref)
	}
}

// Warn is a Warning event about the resource under test.
func (c *Cluster) Warn(reason, message string) {
	c.Event(Shop.String(), corev1.EventTypeWarning, reason, message)
}

// Dial has the operator fail to reach an address.
func (c *Cluster) Dial(address string) {
	if !slices.Contains(c.Record.Dials, address) {
		c.Record.Dials = append(c.Record.Dials, address)
	}
}

// Fail logs a reconcile's error, and those of its first retries, as controller-runtime does.
func (c *Cluster) Fail(message string) {
	for range 3 {
		c.Log(fmt.Sprintf("ERROR\tReconciler error\t{\"error\": %q}", message))
	}
}

// Deny has the operator's role forbid a request, such as "list" of "ingresses.networking.k8s.io".
func (c *Cluster) Deny(verb, permission string) *trace.Denial {
	r := trace.Request{Verb: verb, Code: http.StatusForbidden, Error: permission + " is forbidden"}
	r.Resource, r.Group, _ = strings.Cut(permission, ".")
	r.Resource, r.Subresource, _ = strings.Cut(r.Resource, "/")
	c.Request(r)
	c.Record.Denials = append(c.Record.Denials, trace.Denial{Request: c.Record.Requests[len(c.Record.Requests)-1]})
	return &c.Record.Denials[len(c.Record.Denials)-1]
}

// Log adds the lines of a text to the operator's log.
func (c *Cluster) Log(text string) { c.Record.Log = append(c.Record.Log, strings.Split(text, "\n")...) }

func about(ref scenario.Ref, r trace.Request) trace.Request {
	plural, _ := meta.UnsafeGuessKindToResource(ref.GroupKind().WithVersion(""))
	r.Group, r.Kind, r.Resource, r.Namespace, r.Name = ref.GroupKind().Group, ref.Kind, plural.Resource, ref.Namespace, ref.Name
	return r
}
