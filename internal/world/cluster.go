// Package world is one worker process: a cluster, its simulated nodes and the
// operator. It executes the steps of a case, records what follows, and knows
// nothing of checks.
package world

import (
	"context"
	"io"
	"net"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/world/controlplane"
	"github.com/seatrial/seatrial/internal/world/gate"
	"github.com/seatrial/seatrial/internal/world/node"
)

// KubernetesVersion is the Kubernetes that every world runs.
const KubernetesVersion = controlplane.Version

// A cluster is a world without its operator.
type cluster struct {
	*controlplane.ControlPlane
	gate  *gate.Gate
	nodes *node.Simulator
}

// startCluster leaves it to the caller to start the controllers.
func startCluster(ctx context.Context, address string, opts controlplane.Options) (*cluster, error) {
	klog.SetLoggerWithOptions(logr.Discard(), klog.ContextualLogger(true))
	klog.SetOutput(io.Discard)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	c := &cluster{gate: gate.New()}
	opts.Listener, opts.Gate = listener, c.gate
	c.ControlPlane, err = controlplane.Start(ctx, opts)
	if err != nil {
		return nil, err
	}
	c.nodes, err = node.Start(ctx, c.Client(trial.Node), c.Informers, KubernetesVersion)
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
	return c.kubeconfig(c.Config(trial.User).Host, "")
}

// kubeconfig is the admin's, for the API server as it is reached at a URL.
func (c *cluster) kubeconfig(server, namespace string) ([]byte, error) {
	const name = "seatrial"
	config := c.Config(trial.User)
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: c.Authority.PEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	})
}
