package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const hashKey = "flawed.example.com/hash"

// apply sends a child unless it is already what it should be, and leaves its hash on it.
func (r *reconciler) apply(ctx context.Context, depot *Depot, child client.Object) error {
	if err := controllerutil.SetControllerReference(depot, child, r.Scheme()); err != nil {
		return err
	}
	annotations := map[string]string{hashKey: hashOf(child)} // only this shows that a field was removed
	maps.Copy(annotations, child.GetAnnotations())
	child.SetAnnotations(annotations)
	wanted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(child)
	if err != nil {
		return err
	}
	delete(wanted, "status")

	found := reflect.New(reflect.TypeOf(child).Elem()).Interface().(client.Object)
	if err := r.Get(ctx, client.ObjectKeyFromObject(child), found); client.IgnoreNotFound(err) != nil {
		return err
	}
	if actual, err := runtime.DefaultUnstructuredConverter.ToUnstructured(found); err != nil {
		return err
	} else if _, isConfig := child.(*corev1.ConfigMap); contains(actual, wanted) && (r.bug != idleWrites || !isConfig) {
		return nil
	}
	if _, isBackup := child.(*batchv1.CronJob); isBackup && r.bug == backupDrift && found.GetAnnotations()[hashKey] == annotations[hashKey] {
		return nil
	}
	kind, err := r.GroupVersionKindFor(child)
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{Object: wanted}
	object.SetGroupVersionKind(kind)
	return r.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("flawed"), client.ForceOwnership)
}

func (r *reconciler) createOnce(ctx context.Context, depot *Depot, child client.Object) error {
	if err := r.Get(ctx, client.ObjectKeyFromObject(child), child.DeepCopyObject().(client.Object)); client.IgnoreNotFound(err) != nil || err == nil {
		return err
	}
	if err := controllerutil.SetControllerReference(depot, child, r.Scheme()); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(r.Create(ctx, child))
}

func hashOf(value any) string {
	encoded, _ := json.Marshal(value)
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

// contains reports whether actual has everything that wanted has.
func contains(actual, wanted any) bool {
	switch wanted := wanted.(type) {
	case nil:
		return true
	case map[string]any:
		members, _ := actual.(map[string]any)
		for key, member := range wanted {
			if !contains(members[key], member) {
				return false
			}
		}
		return true
	case []any:
		items, _ := actual.([]any)
		for i, item := range wanted {
			if i >= len(items) || !contains(items[i], item) {
				return false
			}
		}
		return true
	}
	return actual == wanted
}
