package testcluster

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AwaitCollector waits until obj, which was deleted, is gone or has none of the garbage
// collector's finalizers. It refreshes obj.
func AwaitCollector(t testing.TB, c client.Client, obj client.Object) {
	t.Helper()
	Eventually(t, func() error {
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(obj), obj); err != nil {
			return client.IgnoreNotFound(err)
		}
		if f := obj.GetFinalizers(); slices.Contains(f, metav1.FinalizerOrphanDependents) || slices.Contains(f, metav1.FinalizerDeleteDependents) {
			return fmt.Errorf("%s has the finalizers %v", obj.GetName(), f)
		}
		return nil
	})
}
