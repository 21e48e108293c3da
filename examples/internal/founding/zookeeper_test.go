package founding

import (
	"fmt"
	"testing"
)

func TestZookeeper(t *testing.T) {
	t.Parallel()
	operate(t, "zookeeper")
	keeper := create(t, sample(t, "zookeeper"))
	namespace := keeper.GetNamespace()
	awaitReady(t, keeper)

	t.Run("domainName on a running ensemble", func(t *testing.T) {
		const hostname = `{.metadata.annotations.external-dns\.alpha\.kubernetes\.io/hostname}`
		headless := named("Service", namespace, "keeper-headless")
		edit(t, keeper, "spec: {domainName: example.org}")
		await(t, headless, hostname, "keeper-headless.example.org.")
		edit(t, keeper, "spec: {domainName: null}")
		await(t, headless, hostname, "")
	})
	t.Run("annotations follow the spec, and others' stay", func(t *testing.T) {
		for field, suffix := range map[string]string{"clientService": "client", "headlessService": "headless", "adminServerService": "admin-server"} {
			service := named("Service", namespace, "keeper-"+suffix)
			edit(t, service, "metadata: {annotations: {theirs: kept}}")
			for _, value := range [][2]string{{"a", "a"}, {"b", "b"}, {"null", ""}} {
				edit(t, keeper, fmt.Sprintf("spec: {%s: {annotations: {mine: %s}}}", field, value[0]))
				await(t, service, "{.metadata.annotations.theirs}/{.metadata.annotations.mine}", "kept/"+value[1])
			}
		}
	})
	t.Run("external both ways", func(t *testing.T) {
		service := named("Service", namespace, "keeper-admin-server")
		edit(t, keeper, "spec: {adminServerService: {external: true}}")
		await(t, service, "{.spec.type}", "LoadBalancer")
		awaitReady(t, keeper)
		edit(t, keeper, "spec: {adminServerService: {external: false}}")
		await(t, service, "{.spec.type}{.spec.ports[0].nodePort}", "ClusterIP")
	})
	t.Run("a new configuration replaces the pods", func(t *testing.T) {
		pod := named("Pod", namespace, "keeper-0")
		await(t, pod, "{.status.phase}", "Running")
		old := pod.GetUID()
		edit(t, keeper, "spec: {config: {maxClientCnxns: 0}}")
		awaitReady(t, keeper)
		if await(t, pod, "{.status.phase}", "Running"); pod.GetUID() == old {
			t.Error("the pod is the same")
		}
	})
	t.Run("a rollback heals", func(t *testing.T) {
		edit(t, keeper, "spec: {image: does-not-exist}")
		await(t, named("Pod", namespace, "keeper-2"), "{.status.containerStatuses[*].state.waiting.reason}", "ImagePullBackOff")
		edit(t, keeper, "spec: {image: null}")
		awaitReady(t, keeper)
	})
	t.Run("what cannot be done is refused", func(t *testing.T) {
		expectRefused(t, tryEdit(t, keeper, "spec: {storage: 2Gi}"), "immutable")
		expectRefused(t, tryEdit(t, keeper, "spec: {replicas: 5}"), "immutable")
		edit(t, keeper, `spec: {clientService: {annotations: {"not a key": a}}}`)
		await(t, keeper, readyPath, fmt.Sprint(keeper.GetGeneration(), " False Refused"))
		expectLongestName(t, sample(t, "zookeeper"), 50)
	})
}
