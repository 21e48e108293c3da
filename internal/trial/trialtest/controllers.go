package trialtest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// This file stands in for Kubernetes' own controllers. Every deletion is in the background.

const controller trial.Client = "controller"

var finalizersField = field.Keys("metadata", "finalizers")

// Deleting reports whether an object is kept only by its finalizers.
func (w *World) Deleting(kindAndName string) bool {
	return w.Field(kindAndName, "metadata.deletionTimestamp") != nil
}

func (w *World) delete(writer trial.Client, name string) (changed bool) {
	object := w.Get(name)
	if object == nil {
		return false
	}
	if finalizers, _ := w.Field(name, "metadata.finalizers").([]any); len(finalizers) > 0 {
		return w.Write(writer, field.With(object, field.Keys("metadata", "deletionTimestamp"), "2020-01-01T00:00:00Z"))
	}
	delete(w.objects, name)
	w.version(trial.Version{Writer: writer, Deleted: true}, object)
	return true
}

// collect deletes what has lost its last finalizer, or its last owner.
func (w *World) collect() {
	for again := true; again; {
		again = false
		for _, name := range slices.Sorted(maps.Keys(w.objects)) {
			if w.Deleting(name) || w.orphaned(name) {
				again = w.delete(controller, name) || again
			}
		}
	}
}

// orphaned leaves alone what a script gave an owner with no UID.
func (w *World) orphaned(name string) bool {
	owners := (&unstructured.Unstructured{Object: w.Get(name)}).GetOwnerReferences()
	return len(owners) > 0 && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
		for other := range w.objects {
			if w.uids[other] == owner.UID {
				return true
			}
		}
		return owner.UID == ""
	})
}

func (w *World) ownedBy(owner string, object field.Object) field.Object {
	ref := refOf(w.Get(owner))
	reference := field.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind, "name": ref.Name, "uid": string(w.uids[owner]), "controller": true}
	return field.With(object, field.Keys("metadata", "ownerReferences"), []any{reference})
}

// Roll gives a workload the pods of its template. Like the real one, a StatefulSet never replaces a pod that is pending.
func (w *World) Roll(workload string) {
	template, _ := w.Field(workload, "spec.template").(field.Object)
	if template == nil {
		return
	}
	kind, name, _ := strings.Cut(workload, " ")
	replicas, _ := w.Field(workload, "spec.replicas").(int64)
	phase := "Running"
	if strings.Contains(string(JSON(template)), trial.Unobtainable) {
		phase = "Pending"
	}
	for i := range max(replicas, 1) {
		pod := fmt.Sprintf("Pod %s-%d", name, i)
		if reflect.DeepEqual(w.Field(pod, "status.template"), template) || kind == "StatefulSet" && w.Field(pod, "status.phase") == "Pending" {
			continue
		}
		w.delete(controller, pod)
		w.Write(controller, w.ownedBy(workload, merged(template, JSON(Object(pod, "status: {phase: ?, template: ?}", phase, template)))))
	}
}
