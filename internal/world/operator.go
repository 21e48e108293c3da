package world

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"

	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/world/container"
	"github.com/seatrial/seatrial/internal/world/gate"
)

const (
	startLimit = 60 * time.Second
	// startQuiet outlasts the 100 ms at which client-go polls for its caches to fill.
	startQuiet = 250 * time.Millisecond
)

// deploy applies a release and runs its executable. An older one serves its webhooks until the rollout ends.
func (w *world) deploy(ctx context.Context, release trial.Release) error {
	w.release = release
	if err := w.install(ctx, release.Manifests, definitions, accounts, workloads); err != nil {
		return err
	}
	if err := eventually(ctx, 15*time.Second, func() error { return w.findPod(ctx) }); err != nil {
		return fmt.Errorf("the operator's %s does not run: %w", release.Deployment, err)
	}
	if err := w.install(ctx, release.Manifests, webhooks); err != nil {
		return err
	}
	return w.restartOperator(ctx)
}

// findPod succeeds once the operator's Deployment has rolled out, and its pod's volumes can be mounted.
func (w *world) findPod(ctx context.Context) error {
	ref := w.release.Deployment
	deployment, err := w.client.AppsV1().Deployments(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if failure := deploymentutil.GetDeploymentCondition(deployment.Status, appsv1.DeploymentReplicaFailure); failure != nil {
		return errors.New(failure.Message)
	}
	pods, err := w.client.CoreV1().Pods(ref.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp == nil && strings.HasPrefix(pod.Name, ref.Name[:min(len(ref.Name), 40)])
	})
	if i < 0 || !deploymentutil.DeploymentComplete(deployment, &deployment.Status) {
		return errors.New("it has no ready pod; check its replicas, node selector and affinity")
	}
	found, err := container.New(w.Client(trial.Node), w.runtime, &pods.Items[i], w.release.Container)
	if err != nil {
		return err
	}
	w.pod.Store(&pods.Items[i])
	w.container.Store(found)
	if err := found.Mount(ctx); err != nil {
		return fmt.Errorf("%w; add it with --install", err)
	}
	return nil
}

// followVolumes rewrites the operator's volumes when their sources change.
func (w *world) followVolumes(ctx context.Context) error {
	remount := func(object any) {
		source := object.(metav1.Object)
		if c := w.container.Load(); c != nil && c.Reads(source.GetNamespace(), source.GetName()) {
			_ = c.Mount(ctx) // as with a kubelet, the old content stays
		}
	}
	handler := cache.ResourceEventHandlerFuncs{AddFunc: remount, UpdateFunc: func(_, object any) { remount(object) }}
	_, secretsErr := w.Informers.Core().V1().Secrets().Informer().AddEventHandler(handler)
	_, configMapsErr := w.Informers.Core().V1().ConfigMaps().Informer().AddEventHandler(handler)
	return errors.Join(secretsErr, configMapsErr)
}

func (w *world) stopOperator() {
	if process := w.process.Swap(nil); process != nil {
		process.Kill()
	}
}

// killOperator is a crash: the world finds the process dead.
func (w *world) killOperator() {
	if process := w.process.Load(); process != nil {
		process.Kill()
	}
}

// errExited is why a start failed, when the operator itself ended it.
var errExited = errors.New("it exited")

// restartOperator starts a new process in the same pod, and waits until it is at work.
func (w *world) restartOperator(ctx context.Context) error {
	w.stopOperator()
	w.gate.ForgetWatches()
	for _, object := range w.gate.Since(0) {
		if isLeaderLock(object) { // or the new process would wait for it to expire
			if err := object.Erase(ctx); err != nil {
				return err
			}
		}
	}
	spec, err := w.container.Load().Spec(ctx, w.release)
	if err != nil {
		return fmt.Errorf("the operator's container: %w", err)
	}
	cmd, err := w.runtime.Command(spec)
	if err != nil {
		return err
	}
	process, err := container.Start(cmd, &w.log, w.janitor)
	if err != nil {
		return fmt.Errorf("the operator %s cannot be executed: %w", w.release.Executable, err)
	}
	w.process.Store(process)
	w.operatorStarted = time.Now()
	return w.awaitOperator(ctx, process)
}

func (w *world) awaitOperator(ctx context.Context, process *container.Process) error {
	err := eventually(ctx, startLimit, func() error {
		if _, exited := process.Exited(); exited {
			return nil
		}
		if _, watching := w.watching(); !watching {
			return fmt.Errorf("it does not watch %s", w.setup.Resources[0])
		}
		return w.webhooksListen(ctx)
	})
	if err == nil {
		w.settle(waiting{quiet: startQuiet})
	}
	if status, exited := process.Exited(); exited {
		err = fmt.Errorf("%w (%s)", errExited, status)
	}
	if err != nil {
		return &startError{cause: err, log: w.log.Tail()}
	}
	return nil
}

type startError struct {
	cause error
	log   []string
}

func (e *startError) Unwrap() error { return e.cause }

func (e *startError) Error() string {
	if len(e.log) == 0 {
		return fmt.Sprintf("the operator did not start: %v. It printed nothing.", e.cause)
	}
	return fmt.Sprintf("the operator did not start: %v. The end of its log:\n    %s", e.cause, strings.Join(e.log, "\n    "))
}

// watching reports whether the operator watches a resource of the samples, and the namespace if only in one.
func (w *world) watching() (only string, watching bool) {
	for _, resource := range w.setup.Resources {
		if namespace, found := w.gate.Watching(resource); found {
			return namespace, true
		}
	}
	return "", false
}

func isLeaderLock(object gate.Object) bool {
	return object.Maker == trial.Operator && trial.IsLeaderLock(object.Version)
}

// rejection is the message with which the API server or a webhook said no, if err is that.
func rejection(err error) (message string, rejected bool) {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || isStall(err) {
		return "", false
	}
	return status.Status().Message, true
}

// isStall reports whether the API server ran out of time, which says nothing about the request.
func isStall(err error) bool { return apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) }
