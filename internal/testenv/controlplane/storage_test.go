package controlplane

import (
	"context"
	"net"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/seatrial/seatrial/internal/testenv/intercept"
)

func TestALeaseIsGrantedAmidWrites(t *testing.T) {
	t.Chdir(t.TempDir())
	etcd, err := startEtcd(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	client, granted := newDirectStorage(etcd).client(), make(chan struct{})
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

// A lease that is granted through etcd's socket would bypass serializedLeases.
func TestTheAPIServerTakesNoLeaseOfItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	// The server's end would end the process.
	if _, err := Start(context.WithoutCancel(t.Context()), Options{Dir: ".", Listener: listener, Interceptor: intercept.New()}); err != nil {
		t.Fatal(err)
	}
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{etcdURL.String()}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = client.Close() }()
	time.Sleep(2 * time.Second) // its hooks go on after it is ready
	if granted, err := client.Leases(t.Context()); err != nil || len(granted.Leases) > 0 {
		t.Errorf("got %v and %v", granted, err)
	}
}
