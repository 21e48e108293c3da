package controlplane

import (
	"context"
	"net/http"
	"strings"
)

// Endpoints, EndpointSlices and the controllers' Events are half of all writes,
// and have no effect unless the operator reads them. So with [Options.Lazy] they
// are written only once the operator has read that kind.

// lateController delays a controller's start until wanted is closed.
type lateController struct {
	controller
	wanted <-chan struct{}
}

func (o lateController) Run(ctx context.Context, workers int) {
	select {
	case <-o.wanted:
		o.controller.Run(ctx, workers)
	case <-ctx.Done():
	}
}

func (c *ControlPlane) onceRead(resource string, built controller) controller {
	if !c.lazy {
		return built
	}
	return lateController{built, c.interceptor.FirstRead(resource)}
}

// eventFilter rejects writes of Events until wanted is closed. An event recorder does not retry a 403.
type eventFilter struct {
	next   http.RoundTripper
	wanted <-chan struct{}
}

func (f eventFilter) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case <-f.wanted:
	default:
		if r.Method != http.MethodGet && isEventPath(r.URL.Path) {
			_ = r.Body.Close()
			return &http.Response{StatusCode: http.StatusForbidden, Header: http.Header{}, Body: http.NoBody, Request: r}, nil
		}
	}
	return f.next.RoundTrip(r)
}

func isEventPath(path string) bool {
	_, inNamespace, _ := strings.Cut(path, "/namespaces/")
	parts := strings.Split(inNamespace, "/")
	return len(parts) > 1 && parts[1] == "events"
}
