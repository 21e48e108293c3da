package controlplane

import (
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

func TestALeaseIsGrantedAmidWrites(t *testing.T) {
	t.Chdir(t.TempDir())
	etcd, err := startEtcd(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	client, granted := newNearStorage(etcd).client(), make(chan struct{})
	done := make(chan error, 2)
	go func() {
		defer close(granted)
		var err error
		for i := 0; i < 500 && err == nil; i++ {
			_, err = client.Grant(t.Context(), 3600)
		}
		done <- err
	}()
	go func() {
		for {
			_, err := client.Txn(t.Context()).Then(clientv3.OpPut("key", "value")).Commit()
			select {
			case <-granted:
				done <- err
				return
			default:
			}
		}
	}()
	for range cap(done) {
		select {
		case err := <-done:
			if err != nil {
				t.Fatal(err)
			}
		case <-time.After(2 * time.Minute):
			t.Fatal("a write and a grant wait for each other")
		}
	}
	etcd.Stop()
}
