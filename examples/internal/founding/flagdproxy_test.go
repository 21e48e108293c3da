package founding

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestFlagdProxy(t *testing.T) {
	t.Parallel()
	const marks = `{.metadata.labels.app}/{.metadata.labels.app\.kubernetes\.io/managed-by}/{.metadata.ownerReferences[*]['name','controller']}`
	service, deployment := named("Service", "flagdproxy-system", "flagd-proxy-svc"), named("Deployment", "flagdproxy-system", "flagd-proxy")

	stop := operate(t, "flagdproxy/previous")
	shop := create(t, sample(t, "flagdproxy"))
	await(t, service, marks, "flagd-proxy//flagdproxy-operator")
	identity := at(t, service, "{.metadata.uid} {.spec.clusterIP}")
	stop()

	// The upgrade adopts the old Service, and looks after it.
	stop = operate(t, "flagdproxy")
	awaitReady(t, shop)
	await(t, service, marks, "/flagdproxy-operator/flagdproxy-operator true")
	await(t, service, "{.metadata.uid} {.spec.clusterIP}", identity)
	edit(t, service, "spec: {ports: [{name: grpc, port: 1}]}")
	await(t, service, "{.spec.ports[*].port}", "8015")

	// The proxy lasts as long as any resource does, even if the last goes unseen.
	second := sample(t, "flagdproxy")
	expectLongestName(t, second, 247)
	must(t, admin.Delete(t.Context(), shop))
	edit(t, second, "spec: {port: 9000}")
	awaitReady(t, second)
	await(t, service, "{.metadata.uid} {.spec.clusterIP}", identity)
	stop()
	must(t, admin.Delete(t.Context(), second))
	operate(t, "flagdproxy")
	awaitGone(t, service)
	awaitGone(t, deployment)

	// A stranger's Service is left alone, until it goes.
	theirs := named("Service", "flagdproxy-system", "flagd-proxy-svc")
	must(t, unstructured.SetNestedSlice(theirs.Object, []any{map[string]any{"port": int64(80)}}, "spec", "ports"))
	version := create(t, theirs).GetResourceVersion()
	shop = create(t, sample(t, "flagdproxy"))
	await(t, shop, readyPath, "1 False Refused")
	if message := at(t, shop, "{.status.conditions[0].message}"); !strings.Contains(message, "flagd-proxy-svc exists and was not made by this operator") {
		t.Errorf("the condition says %q", message)
	}
	await(t, theirs, "{.metadata.resourceVersion}", version)
	must(t, admin.Delete(t.Context(), theirs))
	awaitReady(t, shop)
}
