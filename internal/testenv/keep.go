package testenv

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// keep gives the user access to the cluster, in the state that the scenario left.
func (tc *testCluster) keep(mask func(string) string) (*trace.Kept, error) {
	tc.interceptor.End()
	log, err := os.Create(tc.logFile())
	if err == nil {
		err = tc.keptLog.open(log, mask)
	}
	if err != nil {
		return nil, err
	}
	// The listener was made by the parent, and so is on the host's loopback even if this process is not.
	listener, err := net.FileListener(os.NewFile(protocol.ListenerFD, "listener"))
	if err != nil {
		return nil, err
	}
	go forward(listener, strings.TrimPrefix(tc.Config(trace.User).Host, "https://"))

	kept := &trace.Kept{Kubeconfig: filepath.Join(tc.setup.Dir, "kubeconfig"), Log: tc.logFile()}
	if process := tc.process.Load(); process != nil {
		if _, exited := process.Exited(); !exited {
			kept.PID = process.PID()
		}
	}
	kubeconfig, err := tc.kubeconfig("https://"+listener.Addr().String(), tc.namespace)
	if err != nil {
		return nil, err
	}
	return kept, os.WriteFile(kept.Kubeconfig, kubeconfig, 0o600)
}

// serveSuite is for a cluster that is kept for the user's own tests. Those may read any kind, and expect a kubelet to restart the operator.
func (tc *testCluster) serveSuite(ctx context.Context) {
	const backOff = time.Second
	tc.interceptor.ReadAll()
	for range time.Tick(backOff) {
		if tc.operatorExited() {
			_ = tc.restartOperator(ctx) // its log says why it does not start
		}
	}
}

func (tc *testCluster) logFile() string { return filepath.Join(tc.setup.Dir, "operator.log") }

// forward is a plain TCP proxy, so the API server itself authenticates the client.
func forward(listener net.Listener, address string) {
	for {
		outer, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { _ = outer.Close() }()
			inner, err := net.Dial("tcp", address)
			if err != nil {
				return
			}
			go func() {
				_, _ = io.Copy(inner, outer)
				_ = inner.Close()
			}()
			_, _ = io.Copy(outer, inner)
		}()
	}
}
