package kubelet

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

// Handler answers what the API server passes on to a node.
func (k *Kubelet) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", k.serveLog)
	return mux
}

func (k *Kubelet) serveLog(w http.ResponseWriter, r *http.Request) {
	pod, err := k.client.CoreV1().Pods(r.PathValue("namespace")).Get(r.Context(), r.PathValue("pod"), metav1.GetOptions{})
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	name, query := r.PathValue("container"), r.URL.Query()
	status, _ := podutil.GetContainerStatus(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), name)
	switch {
	case query.Get("previous") == "true" && status.RestartCount == 0:
		http.Error(w, fmt.Sprintf("previous terminated container %q in pod %q not found", name, pod.Name), http.StatusBadRequest)
	case status.State.Waiting != nil:
		http.Error(w, fmt.Sprintf("container %q in pod %q is waiting to start: %s", name, pod.Name, status.State.Waiting.Reason), http.StatusBadRequest)
	case status.ContainerID == "":
		http.Error(w, fmt.Sprintf("container %q in pod %q is not available", name, pod.Name), http.StatusBadRequest)
	default:
		_, _ = io.Copy(w, k.runtime.Log(pod, status)) // it fails only if the reader has gone
		if query.Get("follow") == "true" && status.State.Running != nil {
			_ = http.NewResponseController(w).Flush()
			_ = wait.PollUntilContextCancel(r.Context(), 50*time.Millisecond, false, func(context.Context) (bool, error) { return !k.stillRuns(pod, status), nil })
		}
	}
}

func (k *Kubelet) stillRuns(pod *corev1.Pod, container corev1.ContainerStatus) bool {
	now, err := k.podLister.Pods(pod.Namespace).Get(pod.Name)
	return err == nil && now.UID == pod.UID && slices.ContainsFunc(slices.Concat(now.Status.InitContainerStatuses, now.Status.ContainerStatuses),
		func(c corev1.ContainerStatus) bool {
			return c.ContainerID == container.ContainerID && c.State.Running != nil
		})
}
