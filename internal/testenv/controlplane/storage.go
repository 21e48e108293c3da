package controlplane

import (
	"math/rand/v2"
	"net"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"

	"github.com/seatrial/seatrial/internal/testenv/intercept"
	"github.com/seatrial/seatrial/internal/testenv/memstore"
)

const etcdSocket = "etcd.sock"

func startStorage() (*memstore.DB, error) {
	// Operators copy resource versions into labels, and such a label is only recognised as noise if two new clusters disagree on it.
	db := memstore.New(rand.Uint64N(200))
	listener, err := net.Listen("unix", etcdSocket)
	if err != nil {
		return nil, err
	}
	go func() { _ = db.ServeEtcd(listener) }() // it ends with the process
	return db, nil
}

// PingStorage does not return if the storage is stuck.
func (c *ControlPlane) PingStorage() { c.storage.Revision() }

// storageOptions puts each resource in memory, behind the interceptor.
type storageOptions struct {
	generic.RESTOptionsGetter
	db          *memstore.DB
	interceptor *intercept.Interceptor
}

func (o storageOptions) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	options, err := o.RESTOptionsGetter.GetRESTOptions(resource, example)
	options.CountMetricPollPeriod = 0 // only priority and fairness reads the counts
	options.Decorator = func(config *storagebackend.ConfigForResource, prefix string, _ func(runtime.Object) (string, error),
		newObject, _ func() runtime.Object, _ storage.AttrFunc, _ storage.IndexerFuncs, _ *cache.Indexers,
	) (storage.Interface, factory.DestroyFunc, error) {
		store := o.db.Open(prefix, config.Codec, newObject)
		return o.interceptor.Storage(store), store.Close, nil
	}
	return options, err
}
