package memstore

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/kubernetes"
	"k8s.io/apimachinery/pkg/api/apitesting"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apiserver/pkg/apis/example"
	examplev1 "k8s.io/apiserver/pkg/apis/example/v1"
	"k8s.io/apiserver/pkg/storage"
	suite "k8s.io/apiserver/pkg/storage/testing"
)

func podStore(t *testing.T) *Store {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, metav1.SchemeGroupVersion)
	if err := errors.Join(example.AddToScheme(scheme), examplev1.AddToScheme(scheme)); err != nil {
		t.Fatal(err)
	}
	codec := apitesting.TestCodec(serializer.NewCodecFactory(scheme), examplev1.SchemeGroupVersion)
	s := New(0).Open("/pods/", codec, func() runtime.Object { return &example.Pod{} })
	t.Cleanup(s.Close)
	return s
}

func compact(s *Store) suite.Compaction {
	return func(ctx context.Context, t *testing.T, resourceVersion string) {
		writeElsewhere(s)(ctx, t) // the tests count the write with which etcd's compactor keeps its place
		revision, err := versioner.ParseResourceVersion(resourceVersion)
		if err != nil {
			t.Fatal(err)
		}
		s.table.db.mu.Lock()
		defer s.table.db.mu.Unlock()
		s.table.compactLocked(revision)
	}
}

func writeElsewhere(s *Store) suite.IncreaseRVFunc {
	return func(context.Context, *testing.T) int64 {
		other := s.table.db.table("other")
		before, _ := other.get("key")
		return int64(other.swap("key", before, &entry{}))
	}
}

// Left out are the tests of what this store does not have: encryption at rest, corrupt objects, size estimates and etcd's progress notifications.
func TestKubernetesOwnStorageTests(t *testing.T) {
	type test = func(context.Context, *testing.T, *Store)
	plain := func(run func(context.Context, *testing.T, storage.Interface)) test {
		return func(ctx context.Context, t *testing.T, s *Store) { run(ctx, t, s) }
	}
	paging := func(run func(context.Context, *testing.T, storage.Interface, suite.CallsValidation)) test {
		return func(ctx context.Context, t *testing.T, s *Store) { run(ctx, t, s, nil) }
	}
	compacting := func(run func(context.Context, *testing.T, storage.Interface, suite.Compaction)) test {
		return func(ctx context.Context, t *testing.T, s *Store) { run(ctx, t, s, compact(s)) }
	}
	for name, run := range map[string]test{
		"create": func(ctx context.Context, t *testing.T, s *Store) {
			suite.RunTestCreate(ctx, t, s, func(_ context.Context, t *testing.T, key string) {
				e, _ := s.table.get(key)
				if stored, err := runtime.Decode(s.codec, e.data); err != nil || stored.(*example.Pod).ResourceVersion != "" {
					t.Errorf("stored is %v, with %v", stored, err)
				}
			})
		},
		"create with a TTL":                  plain(suite.RunTestCreateWithTTL),
		"create what exists":                 plain(suite.RunTestCreateWithKeyExist),
		"get":                                plain(suite.RunTestGet),
		"keys":                               plain(suite.RunTestKeySchema),
		"delete":                             plain(suite.RunTestUnconditionalDelete),
		"delete on a condition":              plain(suite.RunTestConditionalDelete),
		"delete with a suggestion":           plain(suite.RunTestDeleteWithSuggestion),
		"delete with an old suggestion":      plain(suite.RunTestDeleteWithSuggestionAndConflict),
		"delete in a conflict":               plain(suite.RunTestDeleteWithConflict),
		"delete what is gone":                plain(suite.RunTestDeleteWithSuggestionOfDeletedObject),
		"delete with a precondition":         plain(suite.RunTestPreconditionalDeleteWithSuggestion),
		"update with a TTL":                  plain(suite.RunTestGuaranteedUpdateWithTTL),
		"update in a conflict":               plain(suite.RunTestGuaranteedUpdateWithConflict),
		"list in pages":                      plain(suite.RunTestListPaging),
		"list under a prefix":                plain(suite.RunTestGetListRecursivePrefix),
		"list a namespace":                   plain(suite.RunTestNamespaceScopedList),
		"continue a list":                    paging(suite.RunTestListContinuation),
		"continue a filtered list":           paging(suite.RunTestListContinuationWithFilter),
		"page to a rare object":              paging(suite.RunTestListPaginationRareObject),
		"continue after a compaction":        compacting(suite.RunTestListInconsistentContinuation),
		"watch from zero":                    compacting(suite.RunTestWatchFromZero),
		"watch":                              plain(suite.RunTestWatch),
		"watch a delete":                     plain(suite.RunTestDeleteTriggerWatch),
		"watch from a version":               plain(suite.RunTestWatchFromNonZero),
		"watch slowly":                       plain(suite.RunTestDelayedWatchDelivery),
		"cancel a watch":                     plain(suite.RunTestWatchContextCancel),
		"a watch times out":                  plain(suite.RunTestWatcherTimeout),
		"a delete has the newest version":    plain(suite.RunTestWatchDeleteEventObjectHaveLatestRV),
		"a watch says when it has begun":     plain(suite.RunTestWatchInitializationSignal),
		"watch the cluster":                  plain(suite.RunTestClusterScopedWatch),
		"watch a namespace":                  plain(suite.RunTestNamespaceScopedWatch),
		"initial events, as they used to be": plain(suite.RunSendInitialEventsBackwardCompatibility),
		"initial events":                     plain(suite.RunWatchSemantics),
		"initial events, and later ones":     plain(suite.RunWatchSemanticInitialEventsExtended),
		"initial events of one object":       plain(suite.RunWatchListMatchSingle),
		"list": func(ctx context.Context, t *testing.T, s *Store) {
			suite.RunTestList(ctx, t, s, compact(s), false, nil)
		},
		"list consistently": func(ctx context.Context, t *testing.T, s *Store) {
			suite.RunTestConsistentList(ctx, t, s, writeElsewhere(s), false, true, false)
		},
		"list one key": func(ctx context.Context, t *testing.T, s *Store) {
			suite.RunTestGetListNonRecursive(ctx, t, writeElsewhere(s), s)
		},
		"compact": func(ctx context.Context, t *testing.T, s *Store) {
			suite.RunTestCompactRevision(ctx, t, s, writeElsewhere(s), compact(s))
		},
	} {
		t.Run(name, func(t *testing.T) { run(t.Context(), t, podStore(t)) })
	}
}

func TestAnUpdateThatChangesNothingKeepsItsVersion(t *testing.T) {
	s, pod := podStore(t), &example.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
	if err := s.Create(t.Context(), "/pods/a", pod, pod, 0); err != nil {
		t.Fatal(err)
	}
	moveTo := func(node string) (version string, err error) {
		var out example.Pod
		err = s.GuaranteedUpdate(t.Context(), "/pods/a", &out, false, nil, storage.SimpleUpdate(func(current runtime.Object) (runtime.Object, error) {
			current.(*example.Pod).Spec.NodeName = node
			return current, nil
		}), nil)
		return out.ResourceVersion, err
	}
	if version, err := moveTo(""); err != nil || version != pod.ResourceVersion {
		t.Errorf("with no change it went from %s to %s: %v", pod.ResourceVersion, version, err)
	}
	if _, err := moveTo(strings.Repeat("x", maxObjectSize)); !errors.Is(err, rpctypes.ErrRequestTooLarge) {
		t.Errorf("an object that etcd would refuse gives %v", err)
	}
	if version, err := moveTo("node"); err != nil || version == pod.ResourceVersion {
		t.Errorf("a change left it at %s: %v", version, err)
	}
}

func TestEtcdsClientWritesOnlyOverWhatItHasRead(t *testing.T) {
	t.Chdir(t.TempDir())
	listener, err := net.Listen("unix", "etcd.sock")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	go func() { _ = New(0).ServeEtcd(listener) }()
	client, err := kubernetes.New(clientv3.Config{Endpoints: []string{"unix://etcd.sock"}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = client.Close() }()
	put := func(value string, over int64) kubernetes.PutResponse {
		response, err := client.OptimisticPut(t.Context(), "ports", []byte(value), over, kubernetes.PutOptions{GetOnFailure: true})
		if err != nil {
			t.Fatal(err)
		}
		return response
	}
	first := put("first", 0)
	if blind := put("blind", 0); !first.Succeeded || blind.Succeeded || string(blind.KV.Value) != "first" {
		t.Errorf("got %+v, and then %+v", first, blind)
	}
	second := put("second", first.Revision)
	if read, err := client.Kubernetes.Get(t.Context(), "ports", kubernetes.GetOptions{}); err != nil || string(read.KV.Value) != "second" || read.KV.ModRevision != second.Revision {
		t.Errorf("got %+v: %v", read, err)
	}
}
