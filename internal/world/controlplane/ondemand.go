package controlplane

import (
	"context"
	"net/http"
	"strings"
)

// Endpoints, EndpointSlices and the controllers' Events are half of all writes,
// and lead to nothing unless the operator reads them. So a frugal control plane
// makes them only from the operator's first look on.

// onDemand delays a controller until someone wants what it makes.
type onDemand struct {
	controller
	wanted <-chan struct{}
}

func (o onDemand) Run(ctx context.Context, workers int) {
	select {
	case <-o.wanted:
		o.controller.Run(ctx, workers)
	case <-ctx.Done():
	}
}

func (c *ControlPlane) onDemand(resource string, built controller) controller {
	if !c.frugal {
		return built
	}
	return onDemand{built, c.gate.FirstRead(resource)}
}

// eventFilter turns Events away until they are wanted. A recorder does not retry a refusal.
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
