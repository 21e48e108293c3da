package child_test

import (
	"cmp"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/kit/child"
	"github.com/seatrial/seatrial/kit/internal/hazard"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

// A fixture is a Syncer with one owner. Its cache can be made to stand still.
type fixture struct {
	*testing.T
	*hazard.Process
	syncer *child.Syncer
	admin  client.Client
	owner  *corev1.ServiceAccount
	frozen atomic.Bool
	thaw   chan struct{}
}

func newFixture(t *testing.T, options child.Options, stripManagedFields bool) *fixture {
	f := &fixture{T: t, admin: testcluster.Client(t), thaw: make(chan struct{})}
	f.owner = &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: testcluster.Namespace(t, f.admin), Name: "owner"}}
	f.must(f.admin.Create(t.Context(), f.owner))
	f.Process = hazard.StartProcess(t, cache.Options{DefaultTransform: func(obj any) (any, error) {
		if f.frozen.Load() {
			<-f.thaw
		}
		if stripManagedFields {
			return cache.TransformStripManagedFields()(obj)
		}
		return obj, nil
	}})
	t.Cleanup(func() { close(f.thaw) })
	options.Name, options.Owner = hazard.Operator, &corev1.ServiceAccount{}
	if options.Kinds == nil {
		options.Kinds = hazard.Kinds()
	}
	var err error
	f.syncer, err = child.New(t.Context(), f.Process, options)
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	testcluster.Must(f.T, err)
}

// sync expects the given actions, and returns the error.
func (f *fixture) sync(actions string, children ...any) error {
	f.Helper()
	changes, err := f.syncer.Sync(f.Context(), f.owner, children...)
	var got []string
	for _, c := range changes {
		got = append(got, string(c.Action))
	}
	if strings.Join(got, " ") != actions {
		f.Fatalf("changes:\n%s\nerror: %v\nwant %s", changes, err, actions)
	}
	return err
}

// read fills obj from the API server, and waits for the cache to have that version.
func (f *fixture) read(obj client.Object) {
	f.Helper()
	key := client.ObjectKey{Namespace: cmp.Or(obj.GetNamespace(), f.owner.Namespace), Name: obj.GetName()}
	testcluster.Eventually(f.T, func() error {
		cached := obj.DeepCopyObject().(client.Object)
		err := errors.Join(f.admin.Get(f.Context(), key, obj), f.GetCache().Get(f.Context(), key, cached))
		if err == nil && cached.GetResourceVersion() != obj.GetResourceVersion() {
			err = errors.New("the cache lags")
		}
		return err
	})
}

func (f *fixture) edit(obj client.Object, manager, patch string) {
	f.Helper()
	f.read(obj)
	f.must(f.admin.Patch(f.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner(manager)))
	f.read(obj)
}

func settings(value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"a": value}}
}

func keys(password string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "keys"}, StringData: map[string]string{"password": password}}
}
