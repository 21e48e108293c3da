package live

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	kubecontainer "k8s.io/kubernetes/pkg/kubelet/container"
	"k8s.io/kubernetes/pkg/probe"
	grpcprobe "k8s.io/kubernetes/pkg/probe/grpc"
	httpprobe "k8s.io/kubernetes/pkg/probe/http"
	tcpprobe "k8s.io/kubernetes/pkg/probe/tcp"
	"k8s.io/utils/ptr"
)

// probeAll keeps the container's status true until ctx ends, or until a probe fails that it must be restarted for. It returns that one.
func (i *instance) probeAll(ctx context.Context) (fatal *corev1.Probe) {
	c, spec := i.container, i.spec
	if startup := spec.StartupProbe; startup != nil {
		if !i.until(ctx, "Startup", startup, either, false) {
			return unlessEnded(ctx, startup)
		}
		c.change(func(s *corev1.ContainerStatus) { i.setStarted(s, true) })
	}
	ctx, cancel := context.WithCancel(ctx)
	var readiness sync.WaitGroup
	defer readiness.Wait()
	defer cancel()
	if spec.ReadinessProbe != nil {
		readiness.Go(func() {
			for isReady, isAgain := false, false; ; isAgain = true {
				if i.until(ctx, "Readiness", spec.ReadinessProbe, map[bool]awaited{false: onlySuccess, true: onlyFailure}[isReady], isAgain); ctx.Err() != nil {
					return
				}
				isReady = !isReady
				c.change(func(s *corev1.ContainerStatus) { s.Ready = isReady })
			}
		})
	}
	if spec.LivenessProbe == nil {
		<-ctx.Done()
		return nil
	}
	i.until(ctx, "Liveness", spec.LivenessProbe, onlyFailure, false)
	return unlessEnded(ctx, spec.LivenessProbe)
}

func (i *instance) setStarted(s *corev1.ContainerStatus, started bool) {
	s.Started, s.Ready = &started, started && i.spec.ReadinessProbe == nil && !i.container.isTask()
}

func unlessEnded(ctx context.Context, failed *corev1.Probe) *corev1.Probe {
	if ctx.Err() != nil {
		return nil
	}
	return failed
}

// awaited says which of a probe's two thresholds ends a wait.
type awaited struct{ success, failure bool }

var (
	either      = awaited{success: true, failure: true}
	onlySuccess = awaited{success: true}
	onlyFailure = awaited{failure: true}
)

// until repeats a probe until it reaches an awaited threshold, or ctx ends. A failure counts only when the probe was due.
func (i *instance) until(ctx context.Context, sort string, p *corev1.Probe, wanted awaited, wasJustRun bool) (succeeded bool) {
	runtime, period := i.container.pod.runtime, time.Duration(p.PeriodSeconds)*time.Second
	due, early := i.began.Add(time.Duration(p.InitialDelaySeconds)*time.Second), 50*time.Millisecond
	if wasJustRun {
		due = time.Now().Add(period)
	}
	for successes, failures, isFirst := int32(0), int32(0), !wasJustRun; ; {
		pause, done := time.Until(due), func() {}
		isEarly := wanted.success && runtime.isHurried.Load() && early < pause
		if isEarly {
			pause, early = early, min(early*3/2, 2*time.Second)
		} else if wanted.success && (isFirst || successes > 0) {
			done = i.container.waiting()
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		if done(); ctx.Err() != nil {
			return false
		}
		if !isEarly {
			due, isFirst = time.Now().Add(period), false
		}
		if err := i.probe(ctx, p); err == nil {
			successes, failures = successes+1, 0
		} else if errors.As(err, new(notRun)) { // a kubelet throws such a result away
			i.container.event(corev1.EventTypeWarning, "Unhealthy", "%s probe errored: %v", sort, err)
		} else if successes = 0; !isEarly && ctx.Err() == nil {
			failures++
			i.container.event(corev1.EventTypeWarning, "Unhealthy", "%s probe failed: %v", sort, err)
		}
		if succeeded = successes >= p.SuccessThreshold; wanted.success && succeeded || wanted.failure && failures >= p.FailureThreshold {
			return succeeded
		}
	}
}

// notRun is the error of a probe or a hook whose program or port does not exist.
type notRun struct{ error }

func (i *instance) probe(ctx context.Context, p *corev1.Probe) error {
	timeout := time.Duration(p.TimeoutSeconds) * time.Second
	var result probe.Result
	var output string
	var err error
	switch {
	case p.Exec != nil:
		return i.succeeds(ctx, kubecontainer.ExpandContainerCommandOnlyStatic(p.Exec.Command, i.spec.Env), timeout)
	case p.HTTPGet != nil:
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		code, err := i.get(ctx, p.HTTPGet, "probe")
		if err == nil && code >= http.StatusBadRequest {
			err = errors.New("HTTP probe failed with statuscode: " + strconv.Itoa(code))
		}
		return err
	case p.TCPSocket != nil:
		var port int
		if port, err = probe.ResolveContainerPort(p.TCPSocket.Port, i.spec); err != nil {
			return notRun{err}
		}
		result, output, err = tcpprobe.DoTCPProbe(net.JoinHostPort(cmp.Or(p.TCPSocket.Host, i.address.String()), strconv.Itoa(port)), timeout)
	case p.GRPC != nil:
		options := grpcprobe.ProbeOptions{UseTLS: ptr.Deref(p.GRPC.Mode, "") == corev1.GRPCProbeModeTLS}
		result, output, err = grpcprobe.New().Probe(i.address.String(), ptr.Deref(p.GRPC.Service, ""), int(p.GRPC.Port), timeout, options)
	}
	if err == nil && result != probe.Success {
		err = errors.New(output)
	}
	return err
}

// get follows redirects only within the pod, as a kubelet does.
func (i *instance) get(ctx context.Context, action *corev1.HTTPGetAction, agent string) (code int, _ error) {
	request, err := httpprobe.NewRequestForHTTPGetAction(action, i.spec, i.address.String(), agent)
	if err != nil {
		return 0, notRun{err}
	}
	response, err := (&http.Client{Transport: toPods, CheckRedirect: httpprobe.RedirectChecker(false)}).Do(request.WithContext(ctx))
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// A kubelet does not check a pod's certificate either.
var toPods = &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
