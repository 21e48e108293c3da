// Package testenv is one worker process: a test cluster, its simulated nodes and
// the operator. It runs the steps of a scenario, returns a trace of what happened,
// and knows nothing of checks.
package testenv

import (
	"context"
	"io"
	"net"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/internal/testenv/controlplane"
	"github.com/seatrial/seatrial/internal/testenv/intercept"
	"github.com/seatrial/seatrial/internal/testenv/kubelet"
	"github.com/seatrial/seatrial/internal/trace"
)

// KubernetesVersion is the Kubernetes that every test cluster runs.
const KubernetesVersion = controlplane.Version

// A cluster is a control plane with simulated nodes, and no operator.
type cluster struct {
	*controlplane.ControlPlane
	interceptor *intercept.Interceptor
	nodes       *kubelet.Simulator
}

// startCluster leaves it to the caller to start the controllers.
func startCluster(ctx context.Context, address string, opts controlplane.Options) (*cluster, error) {
	klog.SetLoggerWithOptions(logr.Discard(), klog.ContextualLogger(true))
	klog.SetOutput(io.Discard)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	c := &cluster{interceptor: intercept.New()}
	opts.Listener, opts.Interceptor = listener, c.interceptor
	c.ControlPlane, err = controlplane.Start(ctx, opts)
	if err != nil {
		return nil, err
	}
	c.nodes, err = kubelet.Start(ctx, c.Client(trace.Node), c.Informers, KubernetesVersion)
	return c, err
}

// StartCluster starts a cluster with no operator on the host's loopback, and
// returns its admin's kubeconfig. It keeps its files in dir, and runs until the process ends.
func StartCluster(ctx context.Context, dir string) (kubeconfig []byte, err error) {
	c, err := startCluster(ctx, "127.0.0.1:0", controlplane.Options{Dir: dir})
	if err != nil {
		return nil, err
	}
	if err := c.StartControllers(ctx); err != nil {
		return nil, err
	}
	if err := c.awaitNamespace(ctx, "default"); err != nil {
		return nil, err
	}
	return c.kubeconfig(c.Config(trace.User).Host, "")
}

// kubeconfig is the admin's, for the API server as it is reached at a URL.
func (c *cluster) kubeconfig(server, namespace string) ([]byte, error) {
	const name = "seatrial"
	config := c.Config(trace.User)
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: c.Authority.PEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	})
}
