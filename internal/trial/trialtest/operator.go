package trialtest

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// This file has what a scripted operator can do.

// Put has the operator create or replace an [Object].
func (w *World) Put(kindAndName, body string, values ...any) {
	w.put(Object(kindAndName, body, values...))
}

// PutOnce is Put by an operator that never updates.
func (w *World) PutOnce(kindAndName, body string, values ...any) {
	if w.Get(kindAndName) == nil {
		w.Put(kindAndName, body, values...)
	}
}

// Sync is Put by an operator that keeps what others wrote, and sends nothing at rest. A null removes.
func (w *World) Sync(kindAndName, body string, values ...any) {
	w.sync(Object(kindAndName, body, values...))
}

// Own is Sync of a child that goes with its owner. It does nothing for an owner that is gone or going.
func (w *World) Own(owner, kindAndName, body string, values ...any) {
	if w.Get(owner) != nil && !w.Deleting(owner) {
		w.sync(w.ownedBy(owner, Object(kindAndName, body, values...)))
	}
}

func (w *World) sync(object field.Object) {
	old := w.Get(nameOf(refOf(object)))
	if object = merged(field.With(old, field.Keys("kind"), object["kind"]), JSON(object)); !reflect.DeepEqual(old, object) {
		w.put(object)
	}
}

func (w *World) put(object field.Object) {
	r := trial.Request{Verb: "update"}
	if w.Get(nameOf(refOf(object))) == nil {
		r.Verb = "create"
	}
	w.send(about(refOf(object), r), func() bool { return w.Write(trial.Operator, object) })
}

// Remove has the operator delete an object, if it exists.
func (w *World) Remove(kindAndName string) {
	if object := w.Get(kindAndName); object != nil {
		w.send(about(refOf(object), trial.Request{Verb: "delete"}), func() bool { return w.delete(trial.Operator, kindAndName) })
	}
}

// Status has the operator write the resource's status, if it exists.
func (w *World) Status(body string, values ...any) { w.StatusOf(Shop.String(), body, values...) }

// StatusOf is Status for any resource.
func (w *World) StatusOf(kindAndName, body string, values ...any) {
	if w.Get(kindAndName) == nil {
		return
	}
	resource := field.With(w.Get(kindAndName), field.Keys("status"), Store(body, values...)["spec"])
	w.send(about(refOf(resource), trial.Request{Verb: "update", Subresource: "status"}), func() bool {
		w.objects[kindAndName] = resource
		w.version(trial.Version{Writer: trial.Operator, Status: true}, resource)
		return true
	})
}

// Invalid has the API server reject a write of the operator's.
func (w *World) Invalid(kindAndName, message string) {
	r := trial.Request{Verb: "update", Code: http.StatusUnprocessableEntity, Error: message}
	w.Record.Requests = append(w.Record.Requests, about(refOf(Object(kindAndName, "")), r))
}

// Deny has the operator's role forbid a request, such as "list" of "ingresses.networking.k8s.io".
func (w *World) Deny(verb, permission string) *trial.Denial {
	r := trial.Request{Verb: verb, Code: http.StatusForbidden, Error: permission + " is forbidden"}
	r.Resource, r.Group, _ = strings.Cut(permission, ".")
	r.Resource, r.Subresource, _ = strings.Cut(r.Resource, "/")
	w.Record.Requests = append(w.Record.Requests, r)
	w.Record.Denials = append(w.Record.Denials, trial.Denial{Request: r})
	return &w.Record.Denials[len(w.Record.Denials)-1]
}

// Log adds the lines of a text to the operator's log.
func (w *World) Log(text string) { w.Record.Log = append(w.Record.Log, strings.Split(text, "\n")...) }

func about(ref trial.Ref, r trial.Request) trial.Request {
	r.Group, r.Resource, r.Namespace, r.Name = ref.GroupKind().Group, strings.ToLower(ref.Kind)+"s", ref.Namespace, ref.Name
	return r
}
