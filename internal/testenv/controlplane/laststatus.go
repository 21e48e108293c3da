package controlplane

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/testenv/inprocess"
	"github.com/seatrial/seatrial/internal/testenv/intercept"
)

// lastStatus is the transport of a controller that writes a status after each pod that comes or goes. While pods are
// fast-forwarded, it sends only the last of them, once the cluster is idle. Any watcher may miss the states in between.
// A status that is out of date by then either meets a conflict, or has the controller look again.
type lastStatus struct {
	next        http.RoundTripper
	interceptor *intercept.Interceptor

	mu      sync.Mutex
	pending map[string]*http.Request
}

func (l *lastStatus) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodPut || !strings.HasSuffix(r.URL.Path, "/status") || !l.interceptor.IsFastForwarding() {
		return l.next.RoundTrip(r)
	}
	defer func() { _ = r.Body.Close() }()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	later := r.Clone(context.WithoutCancel(r.Context()))
	later.Body = io.NopCloser(bytes.NewReader(body))

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending == nil {
		l.pending = map[string]*http.Request{}
		go l.sendWhenIdle(l.interceptor.Busy())
	}
	l.pending[r.URL.Path] = later
	header := http.Header{"Content-Type": r.Header.Values("Content-Type")}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(bytes.NewReader(body)), Request: r}, nil
}

func (l *lastStatus) sendWhenIdle(done func()) {
	defer done()
	const mostPolls = 200 // an operator in a loop never lets the cluster get idle
	for range mostPolls {
		if time.Sleep(time.Millisecond); !inprocess.HasWork() {
			break
		}
	}
	l.mu.Lock()
	requests := l.pending
	l.pending = nil
	l.mu.Unlock()
	for _, r := range requests {
		if response, err := l.next.RoundTrip(r); err == nil {
			_ = response.Body.Close()
		}
	}
}
