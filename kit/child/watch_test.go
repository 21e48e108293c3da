package child_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

// The reconciler drops every error, so only a watch can call it again.
func TestWatchReachesOtherNamespaces(t *testing.T) {
	t.Run("a stranger's object", func(t *testing.T) { testWatch(t, settings("theirs")) })
	t.Run("an object that cannot be adopted", func(t *testing.T) {
		live := settings("old")
		live.Labels, live.Immutable = map[string]string{"app.kubernetes.io/managed-by": "watcher"}, new(true)
		testWatch(t, live)
	})
}

func testWatch(t *testing.T, live *corev1.ConfigMap) {
	admin := testcluster.Client(t)
	owner := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: testcluster.Namespace(t, admin), Name: "owner"}}
	wanted := settings("ours")
	wanted.Namespace = testcluster.Namespace(t, admin)
	live.Namespace = wanted.Namespace
	testcluster.Must(t, admin.Create(t.Context(), live))
	testcluster.Must(t, admin.Create(t.Context(), owner))

	mgr := must(manager.New(testcluster.Config(t), manager.Options{
		Metrics: metrics.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	}))
	syncer := must(child.New(t.Context(), mgr, child.Options{Name: "watcher", Owner: &corev1.Secret{}, Kinds: []client.Object{&corev1.ConfigMap{}}}))
	var outcome atomic.Value
	testcluster.Must(t, syncer.Watch(builder.ControllerManagedBy(mgr).For(&corev1.Secret{})).Complete(
		reconcile.Func(func(ctx context.Context, r reconcile.Request) (reconcile.Result, error) {
			current := &corev1.Secret{}
			if r.Namespace == owner.Namespace && mgr.GetClient().Get(ctx, r.NamespacedName, current) == nil {
				if changes, _ := syncer.Sync(ctx, current, wanted); len(changes) == 1 && changes[0].Action != child.Unchanged {
					outcome.Store(changes[0].Action)
				}
			}
			return reconcile.Result{}, nil
		})))
	ended := make(chan error)
	go func() { ended <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { testcluster.Must(t, <-ended) })
	await := func(want child.Action) {
		t.Helper()
		testcluster.Eventually(t, func() error {
			if got := outcome.Load(); got != want {
				return fmt.Errorf("the child was %v, want %s", got, want)
			}
			return nil
		})
	}

	await(child.Refused)
	testcluster.Must(t, admin.Delete(t.Context(), live))
	await(child.Created)
	live = &corev1.ConfigMap{}
	testcluster.Must(t, admin.Get(t.Context(), client.ObjectKeyFromObject(wanted), live))
	live.Data["a"] = "edited"
	testcluster.Must(t, admin.Update(t.Context(), live))
	await(child.Updated)
	testcluster.Must(t, admin.Delete(t.Context(), owner))
	await(child.Deleted)
}
