// Package controlplane runs etcd, kube-apiserver and Kubernetes' own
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

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/world/gate"
	"github.com/seatrial/seatrial/internal/world/inprocess"
	"github.com/seatrial/seatrial/internal/world/pki"
)

// Services get their addresses from a reserved range: EndpointSlices reject
// loopback, and 10.0.0.0/8 may be the user's real network.
const (
	serviceRange = "240.0.0.0/16"
	// ServiceIP is the address of the Service "kubernetes".
	ServiceIP = "240.0.0.1"
)

// Options configure a control plane.
type Options struct {
	// Dir gets the data and the keys. It becomes the working directory, because the path of a socket must be short.
	Dir      string
	Listener net.Listener
	Gate     *gate.Gate
	// Webhooks finds the server behind a Service.
	Webhooks webhook.ServiceResolver
	// Frugal leaves out what the operator never reads.
	Frugal bool
}

// A ControlPlane is a running API server.
type ControlPlane struct {
	Authority *pki.Authority
	// Informers is shared by the controllers. [ControlPlane.StartControllers] starts it.
	Informers informers.SharedInformerFactory
	admin     rest.Config
	gate      *gate.Gate
	frugal    bool
	storage   *nearStorage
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
	etcd, err := startEtcd(ctx)
	if err != nil {
		return nil, fmt.Errorf("starting etcd: %w", err)
	}
	storage := newNearStorage(etcd)
	server, err := startAPIServer(ctx, opts, authority, storage)
	if err != nil {
		return nil, fmt.Errorf("starting the API server: %w", err)
	}
	plane := &ControlPlane{Authority: authority, gate: opts.Gate, frugal: opts.Frugal, storage: storage, admin: rest.Config{
		Host:        "https://" + opts.Listener.Addr().String(),
		BearerToken: server.adminToken,
		Transport:   inprocess.Transport{Server: server.handler},
		QPS:         -1,
	}}
	client := plane.Client("informers")
	plane.Informers = informers.NewSharedInformerFactory(client, 0)
	err = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		select {
		case err := <-server.stopped:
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

// Config may do anything, and is known to the gate by the given name.
func (c *ControlPlane) Config(name trial.Client) *rest.Config {
	config := c.admin
	config.UserAgent = gate.UserAgent(name)
	return &config
}

// Client is a typed client with [ControlPlane.Config].
func (c *ControlPlane) Client(name trial.Client) kubernetes.Interface {
	config := c.Config(name)
	config.ContentType = runtime.ContentTypeProtobuf
	if c.frugal && name != trial.User {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return eventFilter{next, c.gate.FirstRead("events")} })
	}
	return kubernetes.NewForConfigOrDie(config)
}
