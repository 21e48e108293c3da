package child_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/internal/hazard"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

func TestMarksAreTheStoredFormat(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	remote := f.remote()
	f.must(f.sync("created", remote))
	f.read(remote)
	got := fmt.Sprint(remote.Labels, remote.Annotations["child.seatrial/v1-owner"], " ", len(remote.Annotations["child.seatrial/v1-digest"]), " ",
		remote.ManagedFields[0].Manager, f.owner.Finalizers)
	want := "map[app.kubernetes.io/managed-by:shop-operator]ServiceAccount/" + f.owner.Namespace + "/owner 32 shop-operator/v1[child.seatrial/v1-shop-operator]"
	if got != want {
		t.Errorf("marks are %s, want %s", got, want)
	}
	f.must(f.sync("deleted"))
	if f.read(f.owner); len(f.owner.Finalizers) > 0 {
		t.Errorf("the finalizer outlives the last remote child: %v", f.owner.Finalizers)
	}
}

func TestTypedObjectClaimsOnlyWhatItSets(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	web, service := must(hazard.Typed(hazard.Parse(t, hazard.Deployment))), must(hazard.Typed(hazard.Parse(t, hazard.Service)))
	f.must(f.sync("created created", web, service))
	for _, obj := range []client.Object{web, service} {
		if obj.GetNamespace() != "" || len(obj.GetAnnotations()) > 0 {
			t.Errorf("Sync modified its argument: %v", obj)
		}
		f.read(obj)
		owned := obj.GetManagedFields()[0].FieldsV1.String()
		for _, field := range []string{"f:strategy", "f:resources", "f:targetPort"} {
			if strings.Contains(owned, field) {
				t.Errorf("%s is owned: %s", field, owned)
			}
		}
	}
}

func TestLaggingCache(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	f.must(f.sync("created", settings("1")))
	f.read(settings(""))
	f.frozen.Store(true)
	before := f.Writes.Load()
	f.must(f.sync("updated", settings("2")))
	f.must(f.sync("unchanged", settings("2")))
	f.must(f.sync("updated", settings("1"))) // which is what the cache still shows
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "keys"}}
	f.must(f.sync("created deleted", secret))
	f.must(f.sync("created deleted", settings("1")))
	if writes := f.Writes.Load() - before; writes != 6 {
		t.Errorf("%d writes for 6 changes", writes)
	}
}

func TestChildThatOnlyTheCacheHasIsNotReportedAsDeleted(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	f.must(f.sync("created", settings("1")))
	gone := settings("")
	f.read(gone)
	f.frozen.Store(true)
	f.must(f.admin.Delete(t.Context(), gone))
	f.must(f.sync(""))
}

func TestNamesakeBehindLaggingCacheIsLeftAlone(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	f.must(f.sync("created", settings("1")))
	old, theirs := settings(""), settings("theirs")
	f.read(old)
	f.frozen.Store(true)
	theirs.Namespace = f.owner.Namespace
	f.must(errors.Join(f.admin.Delete(t.Context(), old), f.admin.Create(t.Context(), theirs)))
	err := f.sync("refused", settings("2"))
	if _, ok := errors.AsType[*child.NotOwnedError](err); !ok || errors.Is(err, reconcile.TerminalError(nil)) {
		t.Errorf("the error is %v, want a NotOwnedError that is retried", err)
	}
}

func TestCacheWithoutManagedFields(t *testing.T) {
	f := newFixture(t, child.Options{}, true)
	f.must(f.sync("created", settings("1")))
	f.read(settings(""))
	before := f.Requests.Load()
	if f.must(f.sync("unchanged", settings("1"))); f.Requests.Load() != before {
		t.Error("a request at rest")
	}
	f.edit(settings(""), "other", `{"data": {"a": "2"}}`)
	f.must(f.sync("updated", settings("1")))
	f.read(settings(""))
	f.must(f.sync("deleted"))
}

func TestUnstructuredKind(t *testing.T) {
	kind := &unstructured.Unstructured{}
	kind.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Service"))
	f := newFixture(t, child.Options{Kinds: []client.Object{kind}}, false)
	web := hazard.Parse(t, hazard.Service)
	web.Object["spec"] = map[string]any{"ports": []map[string]int{{"port": 80}}}
	f.must(f.sync("created", web))
	f.must(f.sync("unchanged", web))
	f.must(f.sync("deleted"))
}

func TestRefusalHoldsUpNoOtherChild(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	f.must(f.sync("created", hazard.Parse(t, hazard.Deployment)))
	moved := hazard.Parse(t, hazard.Deployment, "spec: {selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}}")
	err := f.sync("refused created", moved, settings("1"))
	want := "Deployment " + f.owner.Namespace + "/web: spec.selector cannot be changed in place"
	if err == nil || err.Error() != want || !errors.Is(err, reconcile.TerminalError(nil)) {
		t.Errorf("the error is %v, want the terminal error %s", err, want)
	}
	f.edit(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}}, "other", `{"metadata": {"finalizers": ["example.org/hold"]}}`)
	f.must(f.sync("waiting", child.Recreate(moved))) // and nothing is pruned yet
	f.must(f.admin.Patch(t.Context(), &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: "web"}},
		client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))))
	f.must(f.sync("created deleted", child.Recreate(moved)))
	f.must(f.sync("recreated", child.Recreate(hazard.Parse(t, hazard.Deployment))))
}

func TestFailureHoldsUpLaterChildren(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	f.Intercept(func(r *http.Request) error {
		if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/settings") {
			return errors.New("lost")
		}
		return nil
	})
	if err := f.sync("", settings("1"), hazard.Parse(t, hazard.Deployment)); err == nil || errors.Is(err, reconcile.TerminalError(nil)) || f.Writes.Load() > 0 {
		t.Errorf("error %v after %d writes, want one that is retried, and none", err, f.Writes.Load())
	}
}

func TestMistakesAreFoundBeforeAnyWrite(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	for want, mistake := range map[string]any{
		"child 2 of 2: item 2 of 2: a string is neither an object": []any{nil, "web"},
		"has no pod template":                 child.RestartOn(hazard.Parse(t, hazard.Service), settings("1")),
		"is neither a ConfigMap nor a Secret": child.RestartOn(hazard.Parse(t, hazard.Deployment), hazard.Parse(t, hazard.Service)),
		"must be given ahead of Deployment":   []any{child.RestartOn(hazard.Parse(t, hazard.Deployment), keys("a")), keys("a")},
		"is given twice":                      settings("2"),
		"lacks its name":                      &corev1.Service{},
		"is not in Options.Kinds":             &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"}},
	} {
		if err := f.sync("", settings("1"), mistake); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q in it", err, want)
		}
	}
	if f.Writes.Load() > 0 {
		t.Error("something was written")
	}
}

func TestPruning(t *testing.T) {
	for action, options := range map[string]child.Options{"kept": {}, "deleted": {PruneClaims: true}} {
		f := newFixture(t, options, false)
		claim := hazard.Parse(t, `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
		f.must(f.sync("created created", claim, settings("1")))
		backup := settings("")
		f.read(backup)
		backup.Name, backup.ResourceVersion, backup.ManagedFields = "backup", "", nil
		f.must(f.admin.Create(t.Context(), backup))
		f.read(backup)
		f.must(f.sync("deleted " + action)) // and not the copy, for all its marks
	}
}

func TestFormerManagerIsSucceededOnce(t *testing.T) {
	f := newFixture(t, child.Options{FormerManagers: []string{"manager"}}, false)
	f.must(f.sync("created", settings("1")))
	live := settings("")
	f.edit(live, "manager", `{"data": {"b": "another operator's"}}`)
	f.must(f.sync("updated", settings("2")))
	if f.read(live); live.Data["b"] == "" {
		t.Error("the other operator's key is gone")
	}
}

func TestSecretValuesStayOutOfTheDigest(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	digests := map[string]bool{}
	for _, action := range []string{"created", "updated"} {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "keys"}, StringData: map[string]string{"password": action}}
		f.must(f.sync(action, secret))
		f.read(secret)
		digests[secret.Annotations["child.seatrial/v1-digest"]] = true
	}
	if len(digests) != 1 {
		t.Errorf("the digest follows the password: %v", digests)
	}
}

func TestNilSecretValueComesToRest(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "keys"}, Data: map[string][]byte{"password": nil}}
	f.must(f.sync("created", secret))
	f.edit(secret.DeepCopy(), "other", `{"metadata": {"labels": {"a": "b"}}}`)
	before := f.Requests.Load()
	if f.must(f.sync("unchanged", secret)); f.Requests.Load() != before {
		t.Error("a request at rest")
	}
}

func TestMemoryGoesWithTheOwner(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	if f.must(f.sync("created", settings("1"))); f.syncer.Remembered() == 0 {
		t.Fatal("nothing is remembered")
	}
	f.must(f.admin.Delete(t.Context(), f.owner))
	forgotten := func() error {
		if n := f.syncer.Remembered(); n > 0 {
			return fmt.Errorf("%d entries remain", n)
		}
		return nil
	}
	testcluster.Eventually(t, forgotten)
	_, err := f.syncer.Sync(context.Background(), f.owner, settings("1")) // a reconcile that was under way
	f.must(errors.Join(err, forgotten()))
}

// With no schema, a map that has lost its only entry to an editor still shows as ours.
func TestCustomResourceWithoutSchema(t *testing.T) {
	widget := func() *unstructured.Unstructured {
		return hazard.Parse(t, "{apiVersion: example.org/v1, kind: Widget, metadata: {name: w}, spec: {size: {width: 0}, tags: [a], none: []}}")
	}
	f := newFixture(t, child.Options{Kinds: []client.Object{define(t, "Widget", "")}}, false)
	f.must(f.sync("created", widget()))
	f.edit(widget(), "other", `{"spec": {"color": "red"}}`)
	before := f.Requests.Load()
	if f.must(f.sync("unchanged", widget())); f.Requests.Load() != before {
		t.Error("a request at rest")
	}
	f.edit(widget(), "other", `{"spec": {"size": {"width": 1}}}`)
	f.must(f.sync("updated", widget()))
}

func TestStaleOwnerLeavesOrphansAlone(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	const orphan = `{"metadata": {"ownerReferences": null}}`
	live, owner := settings(""), f.owner.DeepCopy()
	f.must(f.sync("created", settings("1")))
	f.edit(live, "collector", orphan)
	f.must(f.sync("updated", settings("1"))) // the owner is alive
	f.edit(live, "collector", orphan)
	check := func(state string) {
		t.Helper()
		before := f.Writes.Load()
		if f.sync("", settings("1")) == nil || f.sync("") == nil || f.Writes.Load() != before {
			t.Errorf("Sync goes on for an owner that is %s", state)
		}
	}
	f.edit(owner, "other", `{"metadata": {"finalizers": ["example.org/hold"]}}`)
	f.must(f.admin.Delete(t.Context(), owner))
	check("being deleted")
	f.must(f.admin.Patch(t.Context(), owner, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))))
	check("gone")
	f.must(f.admin.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: owner.Namespace, Name: owner.Name}}))
	check("replaced")
}

func TestServiceDoesNotCollideWithItself(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	const balanced = "spec: {type: LoadBalancer, externalTrafficPolicy: Local, loadBalancerClass: example.org/a}"
	f.must(f.sync("created", hazard.Parse(t, hazard.Service, balanced)))
	live := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	f.read(live)
	fixed := fmt.Sprintf("spec: {loadBalancerClass: example.org/b, clusterIP: %q, healthCheckNodePort: %d, ports: [{name: http, port: 80, nodePort: %d}]}",
		live.Spec.ClusterIP, live.Spec.HealthCheckNodePort, live.Spec.Ports[0].NodePort)
	err := f.sync("refused", hazard.Parse(t, hazard.Service, balanced, fixed))
	if _, ok := errors.AsType[*child.ImmutableError](err); !ok {
		t.Errorf("the error is %v, want an ImmutableError", err)
	}
	err = f.sync("refused", child.Recreate(hazard.Parse(t, hazard.Service, balanced, fixed, "spec: {ports: [{name: http, port: 80, nodePort: 70000}]}")))
	if _, ok := errors.AsType[*child.ImmutableError](err); ok {
		t.Errorf("a bad port passes for an immutable field: %v", err)
	}
}

func TestClashWithAnothersFieldIsNotImmutable(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	web := func(resources string) *unstructured.Unstructured {
		return hazard.Parse(t, hazard.Deployment, `spec: {template: {spec: {containers: [{name: web, image: "web:1", resources: {`+resources+`}}]}}}`)
	}
	f.must(f.sync("created", web("requests: {cpu: 1}")))
	f.edit(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}}, "other",
		`{"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "web:1", "resources": {"requests": {"cpu": "1"}, "limits": {"cpu": "2"}}}]}}}}`)
	err := f.sync("refused", child.Recreate(web("requests: {cpu: 3}")))
	if _, immutable := errors.AsType[*child.ImmutableError](err); immutable || !apierrors.IsInvalid(err) {
		t.Errorf("the error is %v, want the API server's", err)
	}
}

func TestBindingIsRecreatedForAnotherRole(t *testing.T) {
	kind := hazard.Parse(t, "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding}")
	f := newFixture(t, child.Options{Kinds: []client.Object{kind}}, false)
	for _, action := range []string{"created", "recreated"} {
		f.must(f.sync(action, child.Recreate(hazard.Parse(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: `+action+`}}`))))
	}
}
