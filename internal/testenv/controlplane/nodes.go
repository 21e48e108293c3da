package controlplane

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/server/egressselector"
)

// kubeletSocket is where the API server reaches every node.
const kubeletSocket = "kubelet.sock"

func dialKubelet(egressselector.NetworkContext) (utilnet.DialFunc, error) {
	return func(ctx context.Context, _, _ string) (net.Conn, error) {
		return (&net.Dialer{}).DialContext(ctx, "unix", kubeletSocket)
	}, nil
}

// ServeNodes has handler answer what the API server asks of any node, such as a pod's log.
func (c *ControlPlane) ServeNodes(handler http.Handler) error {
	certificate, err := tls.LoadX509KeyPair(servingCertFile, servingKeyFile)
	if err != nil {
		return err
	}
	listener, err := tls.Listen("unix", kubeletSocket, &tls.Config{Certificates: []tls.Certificate{certificate}})
	if err != nil {
		return err
	}
	go func() { _ = http.Serve(listener, handler) }() // it ends with the process
	return nil
}

// refuseStreams fails an exec, an attach or a port-forward at once if the pod is simulated. The API server would first accept
// the WebSocket and report the failure inside it, where no trace shows that the operator was blocked.
func refuseStreams(api http.Handler, isSimulated func(namespace, name string) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		info, known := request.RequestInfoFrom(r.Context())
		if !known || info.Resource != "pods" || !slices.Contains([]string{"exec", "attach", "portforward"}, info.Subresource) || !isSimulated(info.Namespace, info.Name) {
			api.ServeHTTP(w, r)
			return
		}
		failure := apierrors.NewInternalError(errors.New("error dialing backend: connection refused, since no application runs in a simulated pod"))
		responsewriters.WriteRawJSON(http.StatusInternalServerError, responsewriters.ErrorToAPIStatus(failure), w)
	})
}

func (c *ControlPlane) isSimulated(namespace, name string) bool {
	pod, err := c.Informers.Core().V1().Pods().Lister().Pods(namespace).Get(name)
	return err == nil && (c.isLive == nil || !c.isLive(pod))
}
