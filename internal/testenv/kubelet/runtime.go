package kubelet

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// A Runtime runs containers. Each method is given the container's last status, which has no ContainerID until it has started.
type Runtime interface {
	// Sync starts a container, or replaces one whose image has changed, and says how it is.
	Sync(pod *corev1.Pod, container corev1.Container, last corev1.ContainerStatus) corev1.ContainerStatus
	// Stop ends one that runs.
	Stop(pod *corev1.Pod, last corev1.ContainerStatus) corev1.ContainerStatus
}

// Simulated is the runtime in which nothing runs. A container is ready at once, or succeeds at once if it is meant to end.
type Simulated struct {
	// EveryBarePodEnds is for a cluster in which no control run can tell a task from a server.
	EveryBarePodEnds bool

	// holding is the kind that owns the pods to hold, or "" for all, or nil for none.
	holding atomic.Pointer[string]
	tasks   atomic.Pointer[[]string]
}

// Hold keeps containers that start from now on unready, until it is called with false: those of one kind
// of workload, or all if kind is empty. It reports whether that releases any, so that the kubelet must look again.
func (s *Simulated) Hold(hold bool, kind string) (released bool) {
	var owner *string
	if hold {
		owner = ptr.To(trace.PodOwner(kind))
	}
	was := s.holding.Swap(owner)
	return was != nil && !ptr.Equal(was, owner)
}

// SetTasks says which bare pods end. See [protocol.Order.Tasks].
func (s *Simulated) SetTasks(tasks []string) { s.tasks.Store(&tasks) }

// Holds reports whether a hold is on a pod.
func (s *Simulated) Holds(pod *corev1.Pod) bool {
	kind, owner := s.holding.Load(), metav1.GetControllerOfNoCopy(pod)
	return kind != nil && (*kind == "" || owner != nil && owner.Kind == *kind)
}

func (s *Simulated) ends(pod *corev1.Pod) bool {
	if name, isBare := protocol.BarePod(pod); isBare {
		return s.EveryBarePodEnds || slices.Contains(ptr.Deref(s.tasks.Load(), nil), name)
	}
	return pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
}

// Sync is [Runtime.Sync].
func (s *Simulated) Sync(pod *corev1.Pod, c corev1.Container, last corev1.ContainerStatus) corev1.ContainerStatus {
	if last.State.Terminated != nil {
		return last
	}
	if strings.Contains(c.Image, scenario.Unobtainable) {
		return waiting(c, last, corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q", c.Image)})
	}
	now := last
	if last.State.Running == nil || last.Image != c.Image {
		if last.ContainerID != "" {
			now.RestartCount++
		}
		now.ContainerID, now.Image, now.Ready = fmt.Sprintf("simulated://%s-%d", c.Name, now.RestartCount), c.Image, false
		now.State, now.Started = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}, ptr.To(true)
	}
	isInit := slices.ContainsFunc(pod.Spec.InitContainers, func(other corev1.Container) bool { return other.Name == c.Name })
	switch {
	case isInit && !podutil.IsRestartableInitContainer(&c):
		return exited(now, 0)
	case s.Holds(pod) && !now.Ready:
	case !isInit && s.ends(pod):
		return exited(now, 0)
	default:
		now.Ready = true
	}
	return now
}

// Stop is [Runtime.Stop]. A server shuts down cleanly, and a task is cut short.
func (s *Simulated) Stop(pod *corev1.Pod, last corev1.ContainerStatus) corev1.ContainerStatus {
	const bySIGTERM = 143
	if _, isMain := podutil.GetContainerStatus(pod.Status.ContainerStatuses, last.Name); isMain && s.ends(pod) {
		return exited(last, bySIGTERM)
	}
	return exited(last, 0)
}

func exited(running corev1.ContainerStatus, code int32) corev1.ContainerStatus {
	end := &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: "Completed", StartedAt: running.State.Running.StartedAt, FinishedAt: metav1.Now(), ContainerID: running.ContainerID,
	}
	if code != 0 {
		end.Reason = "Error"
	}
	running.State, running.Ready, running.Started = corev1.ContainerState{Terminated: end}, false, ptr.To(false)
	return running
}
