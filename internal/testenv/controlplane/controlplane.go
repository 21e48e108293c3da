// Package controlplane runs kube-apiserver and Kubernetes' own
// controllers inside this process. The API server has process-wide state, so a
// process can start only one, and it ends with the process.
package controlplane

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/controller-manager/pkg/informerfactory"

	"github.com/seatrial/seatrial/internal/testenv/intercept"
	"github.com/seatrial/seatrial/internal/testenv/memstore"
	"github.com/seatrial/seatrial/internal/testenv/pki"
	"github.com/seatrial/seatrial/internal/trace"
)

// Services get their addresses from a reserved range: EndpointSlices reject
// loopback, and 10.0.0.0/8 may be the user's real network.
const (
	// ServiceIP is the address of the Service "kubernetes".
	ServiceIP = "240.0.0.1"
)

// Options configure a control plane.
type Options struct {
	// Dir gets the keys. It becomes the working directory, because the path of a socket must be short.
	Dir         string
	Listener    net.Listener
	Interceptor *intercept.Interceptor
	// Webhooks is nil in a cluster with no operator.
	Webhooks Webhooks
	// Lazy leaves out Endpoints, EndpointSlices and the controllers' Events until the operator reads that kind, and the
	// OpenAPI documents until it asks for them. The API server then has no metrics.
	Lazy bool
	// IsLive, if set, tells the pods that run their images.
	IsLive func(*corev1.Pod) bool
}

// Webhooks are those of the operator.
type Webhooks interface {
	webhook.ServiceResolver
	// Serving is closed once they answer. Each process of the operator has a channel of its own.
	Serving() <-chan struct{}
}

// A ControlPlane is a running API server.
type ControlPlane struct {
	Authority *pki.Authority
	// Informers is shared by the API server and the controllers. [ControlPlane.StartControllers] starts those that only the controllers need.
	Informers   informers.SharedInformerFactory
	admin       rest.Config
	interceptor *intercept.Interceptor
	lazy        bool
	storage     *memstore.DB
	webhooks    Webhooks
	isLive      func(*corev1.Pod) bool
	// anyKind has Informers, and informers of the metadata for all other kinds.
	anyKind informerfactory.InformerFactory
}

// Start returns once the API server is ready.
func Start(ctx context.Context, opts Options) (*ControlPlane, error) {
	if err := os.Chdir(opts.Dir); err != nil {
		return nil, err
	}
	authority, err := pki.NewAuthority()
	if err != nil {
		return nil, err
	}
	storage, err := startStorage()
	if err != nil {
		return nil, fmt.Errorf("starting the storage: %w", err)
	}
	plane := &ControlPlane{Authority: authority, interceptor: opts.Interceptor, lazy: opts.Lazy, storage: storage, webhooks: opts.Webhooks, isLive: opts.IsLive}
	stopped, err := plane.startAPIServer(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("starting the API server: %w", err)
	}
	client := plane.Client(trace.Server)
	err = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		select {
		case err := <-stopped:
			return false, fmt.Errorf("it stopped: %w", err)
		default:
		}
		var code int
		client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).StatusCode(&code)
		return code == http.StatusOK, nil
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for the API server: %w", err)
	}
	return plane, nil
}

// Config has admin rights. Its requests are attributed to the given client name.
func (c *ControlPlane) Config(name trace.Client) *rest.Config {
	config := c.admin
	config.UserAgent = intercept.UserAgent(name)
	return &config
}

// Client is a typed client with [ControlPlane.Config].
func (c *ControlPlane) Client(name trace.Client) kubernetes.Interface {
	config := c.Config(name)
	config.ContentType = runtime.ContentTypeProtobuf
	if c.lazy && name != trace.User {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return eventFilter{next, c.interceptor.FirstRead("events")}
		})
	}
	if name == disruptionController { // the StatefulSet controller, unlike this one, goes by the status that it wrote
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return &lastStatus{next: next, interceptor: c.interceptor}
		})
	}
	return kubernetes.NewForConfigOrDie(config)
}
