package founding

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestTenant(t *testing.T) {
	t.Parallel()
	operate(t, "tenant")
	photos := create(t, sample(t, "tenant"))
	namespace := photos.GetNamespace()
	awaitReady(t, photos)

	t.Run("absent against 0 seconds", func(t *testing.T) {
		zone := func(seconds string) string {
			return "spec: {zones: [{name: east, servers: 2, tolerations: [{key: storage, operator: Exists, effect: NoExecute" + seconds + "}]}]}"
		}
		for _, c := range [][2]string{{"", ""}, {", tolerationSeconds: {seconds: 0}", "0"}, {", tolerationSeconds: {seconds: 60}", "60"}, {"", ""}} {
			edit(t, photos, zone(c[0]))
			awaitReady(t, photos)
			await(t, named("Pod", namespace, "photos-east-0"), `{.spec.tolerations[?(@.key=="storage")]['effect','tolerationSeconds']}`, strings.TrimSpace("NoExecute "+c[1]))
		}
		expectRefused(t, tryEdit(t, photos, zone(", tolerationSeconds: {}")), "seconds: Required")
	})
	t.Run("the agent's old generation is never Ready", func(t *testing.T) {
		edit(t, photos, "spec: {agent: {image: does-not-exist}}")
		tenants := &unstructured.UnstructuredList{}
		tenants.SetGroupVersionKind(photos.GroupVersionKind())
		versions, err := admin.Watch(t.Context(), tenants, &client.ListOptions{
			Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: photos.GetResourceVersion(), TimeoutSeconds: new(int64(60))},
		})
		must(t, err)
		defer versions.Stop()
		for message := ""; message != "DaemonSet photos-agent is progressing: pods updated (have 1, want 3)"; {
			version, ok := (<-versions.ResultChan()).Object.(object)
			if !ok {
				t.Fatalf("the watch ended at %q", message)
			}
			if ready := at(t, version, readyPath); ready != fmt.Sprint(photos.GetGeneration(), " False Progressing") {
				t.Fatalf("Ready is %s", ready)
			}
			message = at(t, version, "{.status.conditions[0].message}")
		}
		edit(t, photos, "spec: {agent: {image: storage-agent:1.0}}")
		awaitReady(t, photos)
	})
	t.Run("zones come and go", func(t *testing.T) {
		expectRefused(t, tryEdit(t, photos, "spec: {zones: [{name: east, servers: 2, storage: 2Gi}]}"), "immutable")
		edit(t, photos, "spec: {zones: [{name: west, servers: 0}]}")
		awaitGone(t, named("StatefulSet", namespace, "photos-east"))
		await(t, named("StatefulSet", namespace, "photos-west"), "{.spec.replicas}", "0")
	})
	t.Run("the longest names work", func(t *testing.T) {
		long := sample(t, "tenant")
		must(t, unstructured.SetNestedSlice(long.Object, []any{map[string]any{"name": strings.Repeat("z", 15), "servers": int64(1)}}, "spec", "zones"))
		expectLongestName(t, long, 36)
	})
}
