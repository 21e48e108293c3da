package tracetest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// This file stands in for Kubernetes' own controllers. Every deletion is in the background.

const controller trace.Client = "controller"

var finalizersField = field.Keys("metadata", "finalizers")

// Deleting reports whether an object is kept only by its finalizers.
func (c *Cluster) Deleting(kindAndName string) bool {
	return c.Field(kindAndName, "metadata.deletionTimestamp") != nil
}

func (c *Cluster) delete(writer trace.Client, name string) (changed bool) {
	object := c.Get(name)
	if object == nil {
		return false
	}
	if finalizers, _ := c.Field(name, "metadata.finalizers").([]any); len(finalizers) > 0 {
		return c.Write(writer, field.With(object, field.Keys("metadata", "deletionTimestamp"), "2020-01-01T00:00:00Z"))
	}
	delete(c.objects, name)
	c.version(trace.Version{Writer: writer, Deleted: true}, object)
	return true
}

// collect deletes what has lost its last finalizer, or its last owner.
func (c *Cluster) collect() {
	for again := true; again; {
		again = false
		for _, name := range slices.Sorted(maps.Keys(c.objects)) {
			if c.Deleting(name) || c.orphaned(name) {
				again = c.delete(controller, name) || again
			}
		}
	}
}

// orphaned leaves alone what a script gave an owner with no UID.
func (c *Cluster) orphaned(name string) bool {
	owners := (&unstructured.Unstructured{Object: c.Get(name)}).GetOwnerReferences()
	return len(owners) > 0 && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool {
		for other := range c.objects {
			if c.uids[other] == owner.UID {
				return true
			}
		}
		return owner.UID == ""
	})
}

func (c *Cluster) ownedBy(owner string, object field.Object) field.Object {
	ref := refOf(c.Get(owner))
	reference := field.Object{"apiVersion": ref.APIVersion, "kind": ref.Kind, "name": ref.Name, "uid": string(c.uids[owner]), "controller": true}
	return field.With(object, field.Keys("metadata", "ownerReferences"), []any{reference})
}

// Roll gives a workload the pods of its template. Like the real one, a StatefulSet never replaces a pod that is pending.
func (c *Cluster) Roll(workload string) {
	template, _ := c.Field(workload, "spec.template").(field.Object)
	if template == nil {
		return
	}
	kind, name, _ := strings.Cut(workload, " ")
	replicas, _ := c.Field(workload, "spec.replicas").(int64)
	phase := "Running"
	if strings.Contains(string(JSON(template)), scenario.Unobtainable) {
		phase = "Pending"
	}
	for i := range max(replicas, 1) {
		pod := fmt.Sprintf("Pod %s-%d", name, i)
		if reflect.DeepEqual(c.Field(pod, "status.template"), template) || kind == "StatefulSet" && c.Field(pod, "status.phase") == "Pending" {
			continue
		}
		c.delete(controller, pod)
		c.Write(controller, c.ownedBy(workload, merged(template, JSON(Object(pod, "status: {phase: ?, template: ?}", phase, template)))))
	}
}

// withTokenVolume does what the ServiceAccount admission plugin does to a new pod.
func withTokenVolume(pod field.Object) field.Object {
	path := field.Keys("spec", "volumes")
	present, _ := field.Get(pod, path)
	volumes, _ := present.([]any)
	token := field.Object{"name": "kube-api-access-" + Random(), "projected": field.Object{"defaultMode": int64(420)}}
	return field.With(pod, path, append(slices.Clone(volumes), token))
}
