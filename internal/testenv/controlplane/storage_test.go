package controlplane

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/seatrial/seatrial/internal/testenv/intercept"
)

func startStorage(t *testing.T) *directStorage {
	t.Chdir(t.TempDir())
	etcd, err := startEtcd(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	storage := newDirectStorage(etcd)
	t.Cleanup(func() {
		storage.compactor.(interface{ Stop() }).Stop() // it would write to the stopped store
		if !t.Failed() {                               // after a deadlock, etcd would never stop
			etcd.Stop()
		}
	})
	return storage
}

func TestALeaseIsGrantedAmidWrites(t *testing.T) {
	client, granted := startStorage(t).client(), make(chan struct{})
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
}

func TestAReadShowsWhatAWatchHasTold(t *testing.T) {
	const watchers, writes = 200, 50 // the first watcher reads while the write still tells the others
	storage := startStorage(t)
	client := storage.client()
	var reading sync.WaitGroup
	var stale atomic.Int32
	for range watchers {
		stream := storage.etcd.Watchable().NewWatchStream()
		defer stream.Close()
		if _, err := stream.Watch(t.Context(), clientv3.AutoWatchID, []byte("key"), nil, 0); err != nil {
			t.Fatal(err)
		}
		go func() {
			for told := range stream.Chan() {
				if read, err := client.KV.Get(t.Context(), "key"); err != nil || read.Header.Revision < told.Revision {
					stale.Add(1)
				}
				reading.Done()
			}
		}()
	}
	for range writes {
		reading.Add(watchers)
		if _, err := client.Txn(t.Context()).Then(clientv3.OpPut("key", "value")).Commit(); err != nil {
			t.Fatal(err)
		}
		reading.Wait()
	}
	if stale.Load() > 0 {
		t.Errorf("%d reads were older than the event before them", stale.Load())
	}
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
