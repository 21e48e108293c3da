package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"
)

// A container is one of a pod's, through all its restarts.
type container struct {
	pod    *pod
	spec   atomic.Pointer[corev1.Container]
	isInit bool
	// alive ends when it is to be killed, and wanted when it is to be stopped by deadline.
	alive, wanted context.Context
	unwant        context.CancelFunc
	deadline      atomic.Pointer[time.Time]
	newImage      chan struct{}
	running       atomic.Pointer[instance]
	done          chan struct{}

	mu     sync.Mutex
	status corev1.ContainerStatus
	// hasRun is set if its next start is a restart.
	hasRun           bool
	log, previousLog *log
}

// newContainer needs the pod's lock.
func (p *pod) newContainer(spec corev1.Container) *container {
	c := &container{
		pod: p, alive: p.alive, newImage: make(chan struct{}, 1), done: make(chan struct{}),
		status: p.notStarted(spec.Name, spec.Image), hasRun: p.earlier[spec.Name].ContainerID != "",
		isInit: slices.ContainsFunc(p.latest.Load().Spec.InitContainers, func(other corev1.Container) bool { return other.Name == spec.Name }),
	}
	c.spec.Store(&spec)
	c.wanted, c.unwant = context.WithCancel(p.alive)
	return c
}

func (c *container) follow(spec corev1.Container) {
	if c.spec.Swap(&spec).Image != spec.Image {
		select {
		case c.newImage <- struct{}{}:
		default:
		}
	}
}

func (c *container) snapshot() corev1.ContainerStatus {
	c.mu.Lock()
	defer c.mu.Unlock()
	return *c.status.DeepCopy()
}

func (c *container) change(apply func(*corev1.ContainerStatus)) {
	c.mu.Lock()
	apply(&c.status)
	c.mu.Unlock()
	c.pod.changed()
}

func (c *container) event(sort, reason, format string, args ...any) {
	c.pod.runtime.kubelet.Events.Eventf(c.pod.latest.Load(), sort, reason, format, args...)
}

// stop returns once it has ended for good.
func (c *container) stop(deadline time.Time) {
	c.deadline.CompareAndSwap(nil, &deadline)
	c.unwant()
	<-c.done
}

// waiting keeps a step from ending until done is called, unless the container is in a loop of restarts.
func (c *container) waiting() (done func()) {
	if c.snapshot().RestartCount >= 2 {
		return func() {}
	}
	return c.pod.runtime.waiting()
}

// An obstacle keeps a container from starting, for now.
type obstacle struct {
	reason string
	error
}

func (c *container) run() {
	defer close(c.done)
	for failures := 0; ; failures++ {
		isReleased := func(context.Context) (bool, error) {
			return !c.pod.runtime.IsHeld(c.pod.latest.Load()) && !c.awaitsEarlierHook(), nil
		}
		if wait.PollUntilContextCancel(c.wanted, 50*time.Millisecond, true, isReleased) != nil || c.wanted.Err() != nil {
			break
		}
		end, mustRestart, err := c.runOnce()
		why := corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "back-off restarting failed container " + c.spec.Load().Name}
		if blocked, is := errors.AsType[obstacle](err); is {
			why = corev1.ContainerStateWaiting{Reason: blocked.reason, Message: blocked.Error()}
			c.event(corev1.EventTypeWarning, "Failed", "Error: %v", blocked)
		} else if c.wanted.Err() != nil || !mustRestart && !c.restartsAfter(end.ExitCode) {
			c.end(end)
			return
		} else if mustRestart { // for a new image, a kubelet does not back off
			c.change(func(s *corev1.ContainerStatus) {
				// Until the new one runs, only a probe would tell it that the old one is gone.
				s.LastTerminationState, s.Ready = corev1.ContainerState{Terminated: end}, s.Ready && c.spec.Load().ReadinessProbe == nil
			})
			continue
		} else if end.FinishedAt.Sub(end.StartedAt.Time) > time.Minute {
			failures = 0
		}
		c.change(func(s *corev1.ContainerStatus) {
			if s.State, s.Ready, s.Started = (corev1.ContainerState{Waiting: &why}), false, ptr.To(false); end != nil {
				s.LastTerminationState = corev1.ContainerState{Terminated: end}
			}
		})
		select {
		case <-time.After(c.backOff(failures)):
		case <-c.newImage:
		case <-c.wanted.Done():
		}
	}
	if status := c.snapshot(); status.ContainerID != "" {
		c.end(status.LastTerminationState.Terminated)
	}
}

// awaitsEarlierHook is true until the postStart hook of each container before it is over. Pods use that to start a proxy first.
func (c *container) awaitsEarlierHook() bool {
	all := c.pod.latest.Load().Spec.Containers
	place := slices.IndexFunc(all, func(other corev1.Container) bool { return other.Name == c.spec.Load().Name })
	return slices.ContainsFunc(all[:max(place, 0)], func(spec corev1.Container) bool {
		earlier := c.pod.container(spec.Name)
		if earlier == nil || spec.Lifecycle == nil || spec.Lifecycle.PostStart == nil {
			return false
		}
		status := earlier.snapshot()
		return status.ContainerID == "" && status.State.Waiting.Reason == Creating(c.pod.latest.Load())
	})
}

func (c *container) end(end *corev1.ContainerStateTerminated) {
	c.change(func(s *corev1.ContainerStatus) {
		s.State, s.Ready, s.Started = corev1.ContainerState{Terminated: end}, c.isTask() && end.ExitCode == 0, ptr.To(false)
	})
}

// isTask is true of an init container that is no sidecar.
func (c *container) isTask() bool {
	return c.isInit && !podutil.IsRestartableInitContainer(c.spec.Load())
}

func (c *container) restartsAfter(code int32) bool {
	return (code != 0 || !c.isTask()) && podutil.ContainerShouldRestart(*c.spec.Load(), c.pod.latest.Load().Spec, code)
}

// backOff stays at a kubelet's first 10 s. A longer one would only hide that a container has been put right.
func (c *container) backOff(failures int) time.Duration {
	switch {
	case c.pod.runtime.isHurried.Load():
		return 250 * time.Millisecond << min(failures, 4)
	case failures == 0:
		return time.Second
	}
	return 10 * time.Second
}

// runOnce returns how the container ended, or else an [obstacle].
func (c *container) runOnce() (_ *corev1.ContainerStateTerminated, mustRestart bool, _ error) {
	spec := c.spec.Load()
	i, err := c.create(spec)
	if err != nil {
		return nil, false, err
	}
	defer i.removeFiles()
	end := &corev1.ContainerStateTerminated{StartedAt: now()}
	// A restart shows together with the state that follows it.
	begin := func(s *corev1.ContainerStatus) {
		if c.hasRun {
			s.RestartCount++
		}
		end.ContainerID = fmt.Sprintf("live://%s-%s-%d", c.pod.latest.Load().UID, spec.Name, s.RestartCount)
		s.ContainerID, s.Image, s.ImageID, c.hasRun, c.previousLog, c.log = end.ContainerID, spec.Image, spec.Image, true, c.log, i.log
		s.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: end.StartedAt}}
	}
	if err := i.start(); err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		waiting := c.status.State
		begin(&c.status)
		c.status.State, end.ExitCode, end.Reason, end.Message, end.FinishedAt = waiting, 128, "StartError", err.Error(), now()
		return end, false, nil
	}
	c.event(corev1.EventTypeNormal, "Started", "Container started")
	c.running.Store(i)
	mustRestart = i.supervise(func() {
		c.change(func(s *corev1.ContainerStatus) {
			begin(s)
			i.setStarted(s, spec.StartupProbe == nil)
		})
	})
	c.running.Store(nil)
	end.ExitCode, end.Reason, end.FinishedAt = int32(i.process.Wait()), "Completed", now()
	if end.ExitCode != 0 {
		end.Reason = "Error"
	}
	end.Message = i.terminationMessage(end.ExitCode)
	return end, mustRestart, nil
}

// now is as exact as the API server stores it, so that a status equals its stored copy.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }
