package live

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// These methods are the kubelet's.

// Observe puts a pod's address, and how its containers are, in its status. It starts nothing.
func (r *Runtime) Observe(ctx context.Context, object *corev1.Pod) {
	p := r.podFor(object)
	if p == nil {
		return
	}
	p.observe(&object.Status)
	p.update(ctx, object)
}

// Sync starts a container unless it has been, and says how it is.
func (r *Runtime) Sync(object *corev1.Pod, spec corev1.Container, last corev1.ContainerStatus) corev1.ContainerStatus {
	p := r.find(object)
	if p == nil {
		last.Started = ptr.To(false)
		return last
	}
	p.latest.Store(object.DeepCopy()) // by now it has its node's address
	return p.start(spec).snapshot()
}

// Stop ends a sidecar whose pod is done.
func (r *Runtime) Stop(object *corev1.Pod, last corev1.ContainerStatus) corev1.ContainerStatus {
	if c := r.find(object).container(last.Name); c != nil {
		c.stop(time.Now().Add(leastGrace))
		return c.snapshot()
	}
	return last
}

// Terminate begins to end a pod's containers within its grace period, and reports whether they all have ended.
func (r *Runtime) Terminate(object *corev1.Pod) (ended bool) {
	p := r.find(object)
	return p == nil || p.terminate(time.Duration(ptr.Deref(object.DeletionGracePeriodSeconds, 0))*time.Second)
}

// Halt kills a pod's containers for good. Their logs stay.
func (r *Runtime) Halt(object *corev1.Pod) {
	if p := r.find(object); p != nil {
		p.halt()
	}
}

// Crash kills a pod's containers, which are then started again.
func (r *Runtime) Crash(object *corev1.Pod) {
	for _, c := range r.find(object).all() {
		if running := c.running.Load(); running != nil {
			running.process.Kill()
		}
	}
}

// ReplaceSandbox has a pod start again from its init containers, with a new address and the same volumes.
func (r *Runtime) ReplaceSandbox(object *corev1.Pod) {
	if p := r.find(object); p != nil {
		p.halt()
		p.renew()
		p.changed()
	}
}

// Creating is the reason of a container that waits, and has met no obstacle.
func Creating(pod *corev1.Pod) string {
	if len(pod.Spec.InitContainers) > 0 {
		return "PodInitializing"
	}
	return "ContainerCreating"
}
