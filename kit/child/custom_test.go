package child_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/internal/hazard"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

// define installs a kind with no schema in example.org/v1, and returns an empty object of it.
func define(t *testing.T, kind, subresources string) *unstructured.Unstructured {
	admin := testcluster.Client(t)
	testcluster.Must(t, client.IgnoreAlreadyExists(admin.Create(t.Context(), hazard.Parse(t, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1,
  kind: CustomResourceDefinition, metadata: {name: %[1]ss.example.org}, spec: {group: example.org, scope: Namespaced, names: {kind: %[2]s, plural: %[1]ss},
  versions: [{name: v1, served: true, storage: true, subresources: {%[3]s},
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, strings.ToLower(kind), kind, subresources)))))
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(schema.GroupVersionKind{Group: "example.org", Version: "v1", Kind: kind})
	testcluster.Eventually(t, func() error { _, err := admin.IsObjectNamespaced(empty); return err })
	return empty
}

func TestOnlyAKindThatScalesKeepsItsReplicas(t *testing.T) {
	for kind, subresources := range map[string]string{
		"Fleet":  "scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}",
		"Bucket": "",
	} {
		f := newFixture(t, child.Options{Kinds: []client.Object{define(t, kind, subresources)}}, false)
		base := "{apiVersion: example.org/v1, kind: " + kind + ", metadata: {name: a}, spec: {size: 1}}"
		f.must(f.sync("created", hazard.Parse(t, base, "spec: {replicas: 3}")))
		live := hazard.Parse(t, base)
		f.must(f.sync("updated", live))
		f.read(live)
		if _, kept, _ := unstructured.NestedInt64(live.Object, "spec", "replicas"); kept != (subresources != "") {
			t.Errorf("the %s has the spec %v", kind, live.Object["spec"])
		}
	}
}

func TestTheManualsRoleIsEnough(t *testing.T) {
	_, role, _ := strings.Cut(string(must(os.ReadFile("../../docs/kit.md"))), "```yaml\n")
	role, _, _ = strings.Cut(role, "```")
	kind := define(t, "Shop", "status: {}")
	f := newFixture(t, child.Options{}, false)
	shop := hazard.Parse(t, "{apiVersion: example.org/v1, kind: Shop, metadata: {name: a, namespace: "+f.owner.Namespace+"}}")
	f.must(f.admin.Create(t.Context(), shop))
	for _, text := range []string{role, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: shop-operator},
  roleRef: {kind: ClusterRole, name: shop-operator}, subjects: [{kind: User, name: shop-operator}]}`} {
		f.must(client.IgnoreAlreadyExists(f.admin.Create(t.Context(), hazard.Parse(t, text))))
	}
	config := testcluster.Config(t)
	config.Impersonate.UserName = "shop-operator"
	c := must(cluster.New(config))
	testcluster.Eventually(t, func() error { return c.GetAPIReader().Get(t.Context(), client.ObjectKeyFromObject(shop), shop) })
	syncer := must(child.New(t.Context(), c, child.Options{Name: "shop-operator", Owner: kind, Kinds: []client.Object{&corev1.ConfigMap{}}}))
	ended := make(chan error)
	go func() { ended <- c.Start(t.Context()) }()
	t.Cleanup(func() { f.must(<-ended) })
	c.GetCache().WaitForCacheSync(t.Context())

	_, err := syncer.Sync(t.Context(), shop, settings("1"), f.remote())
	f.must(err)
	f.must(c.GetClient().Status().Update(t.Context(), shop))
	f.must(f.admin.Delete(t.Context(), shop))
	f.must(f.admin.Get(t.Context(), client.ObjectKeyFromObject(shop), shop))
	if changes, err := syncer.Sync(t.Context(), shop); err != nil || len(changes) != 1 || changes[0].Action != child.Deleted {
		t.Errorf("on deletion: %s, %v", changes, err)
	}
}
