package child_test

import (
	"errors"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

func (f *fixture) remote() *corev1.ConfigMap {
	remote := settings("1")
	remote.Namespace = testcluster.Namespace(f.T, f.admin)
	return remote
}

func (f *fixture) deleteOwner(policy metav1.DeletionPropagation) {
	f.must(f.admin.Delete(f.Context(), f.owner, client.PropagationPolicy(policy)))
	testcluster.AwaitCollector(f.T, f.admin, f.owner)
}

// failHistory answers each request for an earlier version with err.
func (f *fixture) failHistory(err error) {
	f.Intercept(func(r *http.Request) error {
		if r.URL.Query().Get("resourceVersionMatch") == string(metav1.ResourceVersionMatchExact) {
			return err
		}
		return nil
	})
}

func TestDeletionLongAgo(t *testing.T) {
	for name, c := range map[string]struct {
		policy metav1.DeletionPropagation
		local  bool
		want   string
	}{
		"a local child has its reference":   {metav1.DeletePropagationBackground, true, "deleted"},
		"a local child has lost it":         {metav1.DeletePropagationOrphan, true, "kept"},
		"the local child is collected":      {metav1.DeletePropagationForeground, true, "kept"},
		"no local child, in the background": {metav1.DeletePropagationBackground, false, "kept"},
		"no local child, orphaning":         {metav1.DeletePropagationOrphan, false, "kept"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, child.Options{}, false)
			if c.local {
				f.must(f.sync("created created", f.remote(), settings("1")))
				f.awaitCollectorsGraph()
			} else {
				f.must(f.sync("created", f.remote()))
			}
			f.deleteOwner(c.policy)
			f.failHistory(apierrors.NewResourceExpired("compacted"))
			f.must(f.sync(c.want))
			if err := f.admin.Get(t.Context(), client.ObjectKeyFromObject(f.owner), f.owner); !apierrors.IsNotFound(err) {
				t.Errorf("the owner hangs: %v", err)
			}
		})
	}
}

// awaitCollectorsGraph returns once the garbage collector has seen every ConfigMap so
// far. It orphans only the children that it knows of.
func (f *fixture) awaitCollectorsGraph() {
	garbage := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.owner.Namespace, Name: "garbage",
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "missing", UID: "missing"}}}}
	f.must(f.admin.Create(f.Context(), garbage))
	testcluster.Eventually(f.T, func() error {
		if err := f.admin.Get(f.Context(), client.ObjectKeyFromObject(garbage), garbage); err != nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New("the garbage is not collected")
	})
}

func TestOrphaningIsFoundBehindLaterEdits(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	f.must(f.sync("created", f.remote()))
	f.deleteOwner(metav1.DeletePropagationOrphan)
	f.edit(f.owner, "other", `{"metadata": {"labels": {"a": "b"}}}`)
	f.must(f.sync("kept"))
}

func TestHistoryIsAskedAgainAfterAnOutage(t *testing.T) {
	f := newFixture(t, child.Options{}, false)
	f.must(f.sync("created", f.remote()))
	f.deleteOwner(metav1.DeletePropagationBackground)
	f.failHistory(errors.New("lost"))
	if f.sync("") == nil {
		t.Error("no error")
	}
	f.Intercept(nil)
	f.must(f.sync("deleted"))
}
