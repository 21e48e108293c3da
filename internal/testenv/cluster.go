// Package testenv is one worker process: a test cluster, its simulated nodes and
// the operator. It runs the steps of a scenario, returns a trace of what happened,
// and knows nothing of checks.
package testenv

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/internal/testenv/cloud"
	"github.com/seatrial/seatrial/internal/testenv/controlplane"
	"github.com/seatrial/seatrial/internal/testenv/intercept"
	"github.com/seatrial/seatrial/internal/testenv/kubelet"
	"github.com/seatrial/seatrial/internal/testenv/live"
	"github.com/seatrial/seatrial/internal/testenv/scheduler"
	"github.com/seatrial/seatrial/internal/trace"
)

// KubernetesVersion is the Kubernetes that every test cluster runs.
const KubernetesVersion = controlplane.Version

// A cluster is a control plane with simulated nodes, and no operator.
type cluster struct {
	*controlplane.ControlPlane
	interceptor *intercept.Interceptor
	kubelet     *kubelet.Kubelet
	containers  kubelet.Simulated
	// live is nil if pods are only ever simulated.
	live        *live.Runtime
	provisioner *cloud.Provisioner
	// crdNames has the CRD that was first to ask for each name.
	crdNames sync.Map
}

// livePods has no Options in a cluster that only simulates them.
type livePods struct {
	*live.Options
	except func(*corev1.Pod) bool
}

// startCluster returns once the controllers run. It is for testing an operator if it has that operator's webhooks.
func startCluster(ctx context.Context, address string, opts controlplane.Options, nodes []corev1.Node, pods livePods) (*cluster, error) {
	klog.SetLoggerWithOptions(logr.Discard(), klog.ContextualLogger(true))
	klog.SetOutput(io.Discard)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	c, forTests := &cluster{interceptor: intercept.New()}, opts.Webhooks != nil
	opts.Listener, opts.Interceptor, c.containers.EveryBarePodEnds = listener, c.interceptor, !forTests
	opts.IsLive = func(pod *corev1.Pod) bool { return c.kubelet.IsLive(pod) }
	if c.ControlPlane, err = controlplane.Start(ctx, opts); err != nil {
		return nil, err
	}
	client := c.Client(trace.Node)
	if c.kubelet, err = kubelet.Start(ctx, client, c.Informers, &c.containers, !forTests); err != nil {
		return nil, err
	}
	if pods.Options != nil {
		pods.IsHeld = c.containers.Holds
		if c.live, err = c.kubelet.AddLive(ctx, c.Informers, *pods.Options, pods.except); err != nil {
			return nil, err
		}
	}
	if c.provisioner, err = cloud.StartProvisioner(ctx, client, c.Informers); err != nil {
		return nil, err
	}
	err = errors.Join(
		c.kubelet.Register(ctx, nodes),
		c.ServeNodes(c.kubelet.Handler()),
		cloud.StartLoadBalancers(ctx, client, c.Informers, c.kubelet.Addresses.Next),
		c.StartControllers(ctx, c.provisioner.IsFastForwarded),
	)
	if err != nil {
		return nil, err
	}
	c.WhenNeeded(needsScheduler, func() error {
		return scheduler.Start(ctx, c.Client("scheduler"), c.Informers, scheduler.Options{AnyName: forTests, Busy: c.interceptor.Busy})
	})
	volumesRead := c.interceptor.FirstRead("persistentvolumes")
	go func() {
		<-volumesRead
		c.provisioner.ShowVolumes()
	}()
	return c, nil
}

func needsScheduler(v trace.Version) bool {
	var pod struct{ Spec struct{ NodeName string } }
	return v.Created && v.Ref.Kind == "Pod" && json.Unmarshal(v.Object, &pod) == nil && pod.Spec.NodeName == ""
}

// StartCluster starts a cluster with no operator on the host's loopback, and
// returns its admin's kubeconfig. It keeps its files in dir, and runs until the process ends.
func StartCluster(ctx context.Context, dir string, nodes int) (kubeconfig []byte, err error) {
	c, err := startCluster(ctx, "127.0.0.1:0", controlplane.Options{Dir: dir}, kubelet.NumberedNodes(nodes), livePods{})
	if err != nil {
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
