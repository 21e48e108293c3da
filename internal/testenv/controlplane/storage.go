package controlplane

import (
	"context"
	"sync"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/kubernetes"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/etcdserver/txn"
	"go.etcd.io/etcd/server/v3/proxy/grpcproxy/adapter"
	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/cacher"
	"k8s.io/apiserver/pkg/storage/etcd3"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/apiserver/pkg/storage/value/encrypt/identity"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
)

// directStorage is the API server's own storage and watch cache, calling etcd as
// a library. The usual way is a gRPC connection for each resource.
type directStorage struct {
	etcd      *etcdserver.EtcdServer
	kv        *directKV
	compactor etcd3.Compactor
}

func newDirectStorage(etcd *etcdserver.EtcdServer) *directStorage {
	const compactionInterval = 30 * time.Second
	d := &directStorage{etcd: etcd, kv: &directKV{KVClient: adapter.KvServerToKvClient(v3rpc.NewKVServer(etcd)), etcd: etcd}}
	d.compactor = etcd3.NewCompactor(d.client().Client, compactionInterval, clock.RealClock{}, nil)
	return d
}

// client is for one resource, since a request for progress wakes every watch of its client.
func (d *directStorage) client() *kubernetes.Client {
	client := &kubernetes.Client{Client: v3client.New(d.etcd)}
	client.KV, client.Kubernetes = clientv3.NewKVFromKVClient(d.kv, client.Client), client
	client.Lease = serializedLeases{client.Lease, &d.kv.writing}
	return client
}

// PingStorage writes a key that no one watches. It does not return if etcd is stuck.
func (c *ControlPlane) PingStorage(ctx context.Context) error {
	put := &pb.RequestOp{Request: &pb.RequestOp_RequestPut{RequestPut: &pb.PutRequest{Key: []byte("ping")}}}
	_, err := c.storage.kv.Txn(ctx, &pb.TxnRequest{Success: []*pb.RequestOp{put}})
	return err
}

// purge deletes a key without decoding its object, which might take a conversion webhook. It returns the new revision, or 0 if there was no such key.
func (d *directStorage) purge(ctx context.Context, key string) (revision uint64, err error) {
	remove := &pb.RequestOp{Request: &pb.RequestOp_RequestDeleteRange{RequestDeleteRange: &pb.DeleteRangeRequest{Key: []byte(key)}}}
	response, err := d.kv.Txn(ctx, &pb.TxnRequest{Success: []*pb.RequestOp{remove}})
	if err != nil || response.Responses[0].GetResponseDeleteRange().GetDeleted() == 0 {
		return 0, err
	}
	return uint64(response.Header.Revision), nil
}

type directOptions struct {
	inner generic.RESTOptionsGetter
	*directStorage
}

func (o directOptions) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	options, err := o.inner.GetRESTOptions(resource, example)
	options.Decorator = o.open
	options.CountMetricPollPeriod = 0 // only priority and fairness reads the counts
	return options, err
}

func (d *directStorage) open(config *storagebackend.ConfigForResource, prefix string, key func(runtime.Object) (string, error),
	newObject, newList func() runtime.Object, attrs storage.AttrFunc, trigger storage.IndexerFuncs, indexers *cache.Indexers,
) (storage.Interface, factory.DestroyFunc, error) {
	client, versioner := d.client(), storage.APIObjectVersioner{}
	raw, err := etcd3.New(client, d.compactor, config.Codec, newObject, newList, config.Prefix, prefix, config.GroupResource,
		identity.NewEncryptCheckTransformer(), config.LeaseManagerConfig, etcd3.NewDefaultDecoder(config.Codec, versioner), versioner)
	if err != nil {
		return nil, nil, err
	}
	closeRaw := func() {
		raw.Close()
		_ = client.Close() // it has no connection
	}
	// As in kube-apiserver, Events have no watch cache. Nor do custom resources here: it would cache
	// every API version, read or not, and endlessly relist one whose conversion webhook is not installed.
	if _, custom := newObject().(runtime.Unstructured); custom || config.GroupResource.Resource == "events" {
		return raw, sync.OnceFunc(closeRaw), nil
	}
	watchCache, err := cacher.NewCacherFromConfig(cacher.Config{
		Storage: raw, Versioner: versioner, GroupResource: config.GroupResource, EventsHistoryWindow: config.EventsHistoryWindow,
		ResourcePrefix: prefix, KeyFunc: key, NewFunc: newObject, NewListFunc: newList, GetAttrsFunc: attrs,
		IndexerFuncs: trigger, Indexers: indexers, Codec: config.Codec,
	})
	if err != nil {
		closeRaw()
		return nil, nil, err
	}
	cached := cacher.NewCacheDelegator(watchCache, raw)
	return cached, sync.OnceFunc(func() {
		cached.Stop()
		watchCache.Stop()
		closeRaw()
	}), nil
}

// A directKV reads and writes etcd's store without raft, which a single member does not need.
type directKV struct {
	pb.KVClient
	etcd *etcdserver.EtcdServer
	// writing makes a transaction's comparison and write atomic, and has reads wait for it, as raft's log would.
	writing sync.RWMutex
}

func (kv *directKV) Range(ctx context.Context, request *pb.RangeRequest, opts ...grpc.CallOption) (*pb.RangeResponse, error) {
	// A write tells its watchers before it can be read. One of them that read the old version might never look again.
	kv.writing.RLock()
	defer kv.writing.RUnlock()
	request.Serializable = true
	return kv.KVClient.Range(ctx, request, opts...)
}

func (kv *directKV) Txn(ctx context.Context, request *pb.TxnRequest, opts ...grpc.CallOption) (*pb.TxnResponse, error) {
	kv.writing.Lock()
	defer kv.writing.Unlock()
	if len(request.Success) != 1 || request.Success[0].GetRequestPut().GetLease() != 0 { // writes with a lease must go through raft
		return kv.KVClient.Txn(ctx, request, opts...)
	}
	// etcd panics if a write's context ends halfway.
	response, _, err := txn.Txn(context.WithoutCancel(ctx), kv.etcd.Logger(), request, true, kv.etcd.KV(), nil, false)
	return response, err
}

// serializedLeases keeps a lease grant from deadlocking with a write that bypasses raft. A grant
// takes the lessor's lock and then the backend's, and a write takes them the other way round.
type serializedLeases struct {
	clientv3.Lease
	writing sync.Locker
}

func (l serializedLeases) Grant(ctx context.Context, ttl int64) (*clientv3.LeaseGrantResponse, error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.Lease.Grant(context.WithoutCancel(ctx), ttl) // raft would carry on after a cancellation, outside the lock
}
