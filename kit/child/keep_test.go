package child_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/internal/hazard"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

func (f *fixture) dataHolders() (objects []*unstructured.Unstructured) {
	for _, text := range hazard.DataHolders(f.owner.Namespace) {
		objects = append(objects, hazard.Parse(f.T, text))
	}
	return objects
}

func TestEachOptionPrunesItsOwnKind(t *testing.T) {
	for name, c := range map[string]struct {
		options child.Options
		want    string // of the CRD, the Namespace, the volume and the claim
	}{
		"claims":     {child.Options{PruneClaims: true}, "kept kept kept deleted"},
		"volumes":    {child.Options{PruneVolumes: true}, "kept kept deleted kept"},
		"namespaces": {child.Options{PruneNamespaces: true, PruneClaims: true}, "kept deleted kept deleted"},
		"CRDs":       {child.Options{PruneCRDs: true}, "deleted kept kept kept"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.options, false)
			f.must(f.sync("created created created created", f.dataHolders()))
			f.must(f.sync(c.want))
		})
	}
}

func TestNamespacesAreNotPrunedAroundKeptClaims(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	_, err := child.New(t.Context(), f.Process, child.Options{Name: "other", Owner: f.owner, PruneNamespaces: true})
	if err == nil || !strings.Contains(err.Error(), "needs Options.PruneClaims") {
		t.Errorf("the error is %v", err)
	}
}

// Under an owner of cluster scope, all four kinds can carry a reference.
func TestReferencesFollowTheOptions(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	owner := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: f.owner.Namespace}}
	f.must(f.admin.Create(t.Context(), owner))
	holders := f.dataHolders()
	holders[0].SetNamespace(f.owner.Namespace)
	for _, prune := range []bool{false, true, false} {
		process := newFixture(t, child.Options{}, false).Process
		syncer := must(child.New(t.Context(), process, child.Options{
			Name: "global", Owner: &rbacv1.ClusterRole{}, Kinds: hazard.Kinds(),
			PruneClaims: prune, PruneVolumes: prune, PruneNamespaces: prune, PruneCRDs: prune,
		}))
		for _, c := range must(syncer.Sync(t.Context(), owner, holders)) {
			if metav1.IsControlledBy(c.Object, owner) != prune {
				t.Errorf("with pruning %t, %s has the references %v", prune, c, c.Object.GetOwnerReferences())
			}
		}
	}
}

func TestKeptClaimServesTheNextOwnerOfThatName(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	claim := f.dataHolders()[0]
	f.must(f.sync("created", claim))
	f.must(f.admin.Delete(t.Context(), f.owner))
	f.owner = &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: f.owner.Name}}
	f.must(f.admin.Create(t.Context(), f.owner))
	f.must(f.sync("unchanged", claim))
}

func TestClaimIsDetachedBeforeItIsAdopted(t *testing.T) {
	for name, ahead := range map[string]func(*fixture) any{
		"in its turn":     func(*fixture) any { return nil },
		"after a mistake": func(*fixture) any { return &corev1.Service{} },
		"after a failure": func(f *fixture) any {
			f.Intercept(func(r *http.Request) error {
				if strings.HasSuffix(r.URL.Path, "/settings") {
					return errors.New("lost")
				}
				return nil
			})
			return settings("1")
		},
		"while the owner is being deleted": func(f *fixture) any {
			f.edit(f.owner, "other", `{"metadata": {"finalizers": ["example.org/hold"]}}`)
			f.must(f.admin.Delete(f.Context(), f.owner))
			f.read(f.owner)
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, child.Options{}, false)
			claims := map[string]*unstructured.Unstructured{"data": f.dataHolders()[0], "users": f.dataHolders()[0]}
			read := func(name string) *corev1.PersistentVolumeClaim {
				live := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}}
				f.read(live)
				return live
			}
			for name, claim := range claims {
				claim.SetNamespace(f.owner.Namespace)
				claim.SetName(name)
				claim.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(f.owner, corev1.SchemeGroupVersion.WithKind("ServiceAccount"))})
				f.must(f.admin.Create(t.Context(), claim, client.FieldOwner("other")))
				read(name)
			}
			_, err := f.syncer.Sync(t.Context(), f.owner, []any{ahead(f), f.dataHolders()[0]})
			if references := read("data").OwnerReferences; len(references) > 0 {
				t.Errorf("the wanted claim has the references %v; the error is %v", references, err)
			}
			if len(read("users").OwnerReferences) == 0 {
				t.Error("a claim that is no child has lost its reference")
			}
		})
	}
}

func TestRecreatingAClaimNeedsTheOption(t *testing.T) {
	for _, prune := range []bool{false, true} {
		f := newFixture(t, child.Options{PruneClaims: prune}, false)
		claim := f.dataHolders()[0]
		f.must(f.sync("created", claim))
		f.must(unstructured.SetNestedStringSlice(claim.Object, []string{"ReadWriteMany"}, "spec", "accessModes"))
		testcluster.Eventually(t, func() error { // the claim's controllers write too
			changes, err := f.syncer.Sync(t.Context(), f.owner, child.Recreate(claim))
			_, immutable := errors.AsType[*child.ImmutableError](err)
			if refused := immutable && strings.Contains(err.Error(), "Options.PruneClaims"); refused == prune || prune && (err != nil || changes[0].Action == child.Waiting) {
				return fmt.Errorf("with pruning %t: %s, %w", prune, changes, err)
			}
			return nil
		})
		live := &corev1.PersistentVolumeClaim{}
		f.must(f.admin.Get(t.Context(), client.ObjectKey{Namespace: f.owner.Namespace, Name: claim.GetName()}, live))
		if recreated := live.Spec.AccessModes[0] == corev1.ReadWriteMany; recreated != prune {
			t.Errorf("with pruning %t, the access modes are %v", prune, live.Spec.AccessModes)
		}
	}
}
