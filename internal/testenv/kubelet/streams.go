package kubelet

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/cri-streaming/pkg/streaming/portforward"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	utilexec "k8s.io/utils/exec"

	"github.com/seatrial/seatrial/internal/testenv/live"
	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
)

// These are a kubelet's defaults.
const streamIdleTimeout, streamCreationTimeout = 4 * time.Hour, 30 * time.Second

// streams are the ways into one live pod.
type streams struct {
	runtime *live.Runtime
	pod     *corev1.Pod
}

func (k *Kubelet) serveExec(w http.ResponseWriter, r *http.Request, pod *corev1.Pod) {
	options, err := remotecommand.NewOptions(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	remotecommand.ServeExec(w, r, streams{k.live, pod}, pod.Name, string(pod.UID), r.PathValue("container"), r.URL.Query()[corev1.ExecCommandParam],
		options, streamIdleTimeout, streamCreationTimeout, remotecommand.SupportedStreamingProtocols)
}

func (k *Kubelet) servePortForward(w http.ResponseWriter, r *http.Request, pod *corev1.Pod) {
	options, err := portforward.NewV4Options(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	portforward.ServePortForward(w, r, streams{k.live, pod}, pod.Name, string(pod.UID), options, streamIdleTimeout, streamCreationTimeout, portforward.SupportedProtocols)
}

// ExecInContainer gives a command no terminal. One that asks for it has its two outputs joined.
func (s streams) ExecInContainer(ctx context.Context, _, _, container string, command []string, in io.Reader, out, errs io.WriteCloser,
	tty bool, resize <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	if tty {
		errs = out
	}
	if resize != nil {
		go func() {
			for range resize { // or its sender would wait for ever
			}
		}()
	}
	code, err := s.runtime.Exec(ctx, s.pod, container, command, nil, launcher.Streams{In: in, Out: out, Err: errs})
	if err == nil && code != 0 {
		return utilexec.CodeExitError{Err: errors.New("the command failed"), Code: code}
	}
	return err
}

// PortForward returns once the pod has closed the connection.
func (s streams) PortForward(_ context.Context, _, _ string, port int32, stream io.ReadWriteCloser) error {
	conn, err := s.runtime.Dial(s.pod, int(port))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	go func() {
		_, _ = io.Copy(conn, stream)
		_ = conn.(interface{ CloseWrite() error }).CloseWrite()
	}()
	_, err = io.Copy(stream, conn)
	return err
}
