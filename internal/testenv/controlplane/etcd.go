package controlplane

import (
	"context"
	"math/rand/v2"
	"net/url"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"
)

var etcdURL = url.URL{Scheme: "unix", Host: "etcd.sock"}

func startEtcd(ctx context.Context) (*etcdserver.EtcdServer, error) {
	wal.SegmentSizeBytes = 4 << 20 // two segments are allocated up front

	config := embed.NewConfig()
	config.Dir = "etcd"
	config.ListenClientUrls = []url.URL{etcdURL}
	config.ListenPeerUrls = nil
	config.EnableGRPCGateway = false
	config.UnsafeNoFsync = true
	config.TickMs, config.ElectionMs = 20, 100
	config.BackendBatchInterval = time.Second // nothing is kept, so a commit is only a cost
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, err
	}
	select {
	case <-etcd.Server.ReadyNotify():
		return etcd.Server, skipRevisions(ctx, etcd)
	case err := <-etcd.Err():
		return nil, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// skipRevisions makes resource versions differ between test clusters. Operators copy them into
// labels, and such a label is only recognised as noise if two new clusters disagree on it.
func skipRevisions(ctx context.Context, etcd *embed.Etcd) error {
	for range rand.IntN(200) {
		if _, err := etcd.Server.Put(ctx, &etcdserverpb.PutRequest{Key: []byte("skipped")}); err != nil {
			return err
		}
	}
	return nil
}
