package kubelet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	kubeletstatus "k8s.io/kubernetes/pkg/kubelet/status"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/testenv/live"
)

// syncContainers runs a pod's containers in a kubelet's order: its volumes first, then each init container, then all the others.
func syncContainers(pod *corev1.Pod, runtime Runtime, obstacles []obstacle) {
	old, status := pod.Status.DeepCopy(), &pod.Status
	notYet := corev1.ContainerStateWaiting{Reason: live.Creating(pod)}
	mayStart := len(obstacles) == 0 || obstacles[0].container != ""
	if !mayStart {
		notYet.Message = obstacles[0].message
	}
	sync := func(c corev1.Container, known []corev1.ContainerStatus) corev1.ContainerStatus {
		last, _ := podutil.GetContainerStatus(known, c.Name)
		last.Name = c.Name
		switch i := slices.IndexFunc(obstacles, func(o obstacle) bool { return o.container == c.Name }); {
		case last.ContainerID != "": // a container that has started outlives what it was made from
		case !mayStart:
			return waiting(c, last, notYet)
		case i >= 0:
			return waiting(c, last, corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: obstacles[i].message})
		}
		return runtime.Sync(pod, c, last)
	}

	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	var initFailed bool
	for _, c := range pod.Spec.InitContainers {
		now := sync(c, old.InitContainerStatuses)
		if podutil.IsRestartableInitContainer(&c) {
			mayStart = mayStart && *now.Started
		} else {
			now.Ready = succeeded(now)
			mayStart, initFailed = mayStart && now.Ready, initFailed || now.State.Terminated != nil && !now.Ready
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, now)
	}
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, sync(c, old.ContainerStatuses))
	}
	switch {
	case initFailed || !slices.ContainsFunc(status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Terminated == nil }):
		stopContainers(pod, runtime) // its sidecars
		return
	case !slices.ContainsFunc(status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.ContainerID == "" }):
		status.Phase = corev1.PodRunning
	}
	setConditions(pod, old)
}

// stopContainers leaves a pod in a terminal phase.
func stopContainers(pod *corev1.Pod, runtime Runtime) {
	old, status := pod.Status.DeepCopy(), &pod.Status
	for _, statuses := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i, last := range statuses {
			if last.State.Running != nil {
				statuses[i] = runtime.Stop(pod, last)
			}
		}
	}
	status.Phase = corev1.PodSucceeded
	if len(status.ContainerStatuses) == 0 || slices.ContainsFunc(status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !succeeded(c) }) {
		status.Phase = corev1.PodFailed
	}
	setConditions(pod, old)
}

func succeeded(c corev1.ContainerStatus) bool {
	return c.State.Terminated != nil && c.State.Terminated.ExitCode == 0
}

func waiting(c corev1.Container, last corev1.ContainerStatus, why corev1.ContainerStateWaiting) corev1.ContainerStatus {
	last.Image, last.State, last.Ready, last.Started = c.Image, corev1.ContainerState{Waiting: &why}, false, ptr.To(false)
	return last
}

func setConditions(pod *corev1.Pod, old *corev1.PodStatus) {
	status := &pod.Status
	status.ObservedGeneration = pod.Generation
	all, hasSandbox := slices.Concat(status.InitContainerStatuses, status.ContainerStatuses), corev1.ConditionFalse
	if status.PodIP != "" && !podutil.IsPodTerminal(pod) {
		hasSandbox = corev1.ConditionTrue
	}
	for _, condition := range []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue},
		{Type: corev1.PodReadyToStartContainers, Status: hasSandbox},
		kubeletstatus.GeneratePodInitializedCondition(pod, old, all, status.Phase),
		kubeletstatus.GenerateContainersReadyCondition(pod, old, all, status.Phase),
		kubeletstatus.GeneratePodReadyCondition(pod, old, old.Conditions, all, status.Phase),
	} {
		podutil.UpdatePodCondition(status, &condition)
	}
}
