package kubelet

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/util/flushwriter"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	_ "k8s.io/kubernetes/pkg/apis/core/install" // for the options of a log
	kubeletutils "k8s.io/kubernetes/pkg/kubelet/util/ioutils"
)

// Handler answers what the API server passes on to a node. That asks for streams only into a live pod.
func (k *Kubelet) Handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, serve := range map[string]func(http.ResponseWriter, *http.Request, *corev1.Pod){
		"GET /containerLogs/{namespace}/{pod}/{container}": k.serveLog,
		"/exec/{namespace}/{pod}/{container}":              k.serveExec,
		"/portForward/{namespace}/{pod}":                   k.servePortForward,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if pod, err := k.client.CoreV1().Pods(r.PathValue("namespace")).Get(r.Context(), r.PathValue("pod"), metav1.GetOptions{}); err != nil {
				http.Error(w, err.Error(), http.StatusNotFound)
			} else {
				serve(w, r, pod)
			}
		})
	}
	return mux
}

func (k *Kubelet) serveLog(w http.ResponseWriter, r *http.Request, pod *corev1.Pod) {
	name, options := r.PathValue("container"), corev1.PodLogOptions{}
	err := legacyscheme.ParameterCodec.DecodeParameters(r.URL.Query(), corev1.SchemeGroupVersion, &options)
	status, _ := podutil.GetContainerStatus(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), name)
	hasEnded := status.LastTerminationState.Terminated != nil
	switch options.Container = name; {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case options.Previous && status.RestartCount == 0 && !hasEnded:
		http.Error(w, fmt.Sprintf("previous terminated container %q in pod %q not found", name, pod.Name), http.StatusBadRequest)
	case status.State.Waiting != nil && !hasEnded:
		http.Error(w, fmt.Sprintf("container %q in pod %q is waiting to start: %s", name, pod.Name, status.State.Waiting.Reason), http.StatusBadRequest)
	case status.ContainerID == "":
		http.Error(w, fmt.Sprintf("container %q in pod %q is not available", name, pod.Name), http.StatusBadRequest)
	case k.IsLive(pod):
		_ = http.NewResponseController(w).Flush()
		to := flushwriter.Wrap(w)
		if options.LimitBytes != nil {
			to = kubeletutils.LimitWriter(to, *options.LimitBytes)
		}
		_ = k.live.PrintLog(r.Context(), pod, options, to) // the reader has gone, or has had enough
	case options.Follow && status.State.Running != nil: // a simulated container prints nothing
		_ = http.NewResponseController(w).Flush()
		_ = wait.PollUntilContextCancel(r.Context(), 50*time.Millisecond, false, func(context.Context) (bool, error) { return !k.stillRuns(pod, status), nil })
	}
}

func (k *Kubelet) stillRuns(pod *corev1.Pod, container corev1.ContainerStatus) bool {
	now, err := k.podLister.Pods(pod.Namespace).Get(pod.Name)
	return err == nil && now.UID == pod.UID && slices.ContainsFunc(slices.Concat(now.Status.InitContainerStatuses, now.Status.ContainerStatuses),
		func(c corev1.ContainerStatus) bool {
			return c.ContainerID == container.ContainerID && c.State.Running != nil
		})
}
