package testenv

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
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"

	"github.com/seatrial/seatrial/internal/testenv/container"
	"github.com/seatrial/seatrial/internal/testenv/intercept"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

const (
	startLimit = 60 * time.Second
	// startQuiet is longer than the 100 ms at which client-go polls for its caches to sync.
	startQuiet = 150 * time.Millisecond
)

// deploy installs a release and runs its executable. An older one serves its webhooks until the rollout ends.
func (tc *testCluster) deploy(ctx context.Context, release protocol.Release) error {
	tc.release = release
	installation := release.Installation
	if release.Upgrade != nil && tc.setup.Previous != nil {
		installation = *release.Upgrade
	}
	if err := tc.installAllButWebhooks(ctx, installation); err != nil {
		return err
	}
	if err := eventually(ctx, 15*time.Second, func() error { return tc.findPod(ctx) }); err != nil {
		return fmt.Errorf("the operator's %s does not run: %w", release.Deployment, err)
	}
	if err := tc.install(ctx, installation.Manifests, webhooks); err != nil {
		return err
	}
	return tc.restartOperator(ctx)
}

// findPod succeeds once the operator's container runs in a pod of the newest template, and its volumes can be mounted.
func (tc *testCluster) findPod(ctx context.Context) error {
	ref := tc.release.Deployment
	deployment, err := tc.client.AppsV1().Deployments(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if failure := deploymentutil.GetDeploymentCondition(deployment.Status, appsv1.DeploymentReplicaFailure); failure != nil {
		return errors.New(failure.Message)
	}
	pods, err := tc.client.CoreV1().Pods(ref.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)})
	if err != nil {
		return err
	}
	replicaSets, err := deploymentutil.ListReplicaSets(deployment, deploymentutil.RsListFromClient(tc.client.AppsV1()))
	if err != nil {
		return err
	}
	newest := deploymentutil.FindNewReplicaSet(deployment, replicaSets)
	pods.Items = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return newest == nil || pod.DeletionTimestamp != nil || !metav1.IsControlledBy(&pod, newest)
	})
	// The pod need not be ready: a sidecar or a readiness gate may be waiting for the operator.
	i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool {
		return podutil.GetExistingContainerStatus(pod.Status.ContainerStatuses, tc.release.Container).State.Running != nil
	})
	if i < 0 {
		return whyNotRunning(pods.Items)
	}
	node, err := tc.client.CoreV1().Nodes().Get(ctx, pods.Items[i].Spec.NodeName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	found, err := container.New(tc.Client(trace.Node), tc.runtime, &pods.Items[i], node, tc.release.Container)
	if err != nil {
		return err
	}
	tc.pod.Store(&pods.Items[i])
	tc.container.Store(found)
	if err := found.Mount(ctx); err != nil {
		return fmt.Errorf("%w; add it with --install", err)
	}
	return nil
}

func whyNotRunning(pods []corev1.Pod) error {
	for _, pod := range pods {
		if why := objects.WhyPending(pod); why != "" {
			return fmt.Errorf("%s; add what is missing with --install", why)
		}
	}
	return errors.New("it has no running pod; check its replicas")
}

// syncVolumes rewrites the operator's volumes when their ConfigMaps or Secrets change.
func (tc *testCluster) syncVolumes(ctx context.Context) error {
	remount := func(object any) {
		source := object.(metav1.Object)
		if c := tc.container.Load(); c != nil && c.Reads(source.GetNamespace(), source.GetName()) {
			_ = c.Mount(ctx) // as with a kubelet, the old content stays
		}
	}
	handler := cache.ResourceEventHandlerFuncs{AddFunc: remount, UpdateFunc: func(_, object any) { remount(object) }}
	_, secretsErr := tc.Informers.Core().V1().Secrets().Informer().AddEventHandler(handler)
	_, configMapsErr := tc.Informers.Core().V1().ConfigMaps().Informer().AddEventHandler(handler)
	return errors.Join(secretsErr, configMapsErr)
}

func (tc *testCluster) stopOperator() {
	tc.markAway()
	if process := tc.process.Swap(nil); process != nil {
		tc.meter.note(process)
		process.Kill()
	}
}

// killOperator simulates a crash: unlike after stopOperator, settle sees that the process has exited.
func (tc *testCluster) killOperator() {
	tc.markAway()
	if process := tc.process.Load(); process != nil {
		tc.meter.note(process)
		process.Kill()
	}
}

// operatorExited reports whether the operator's process has ended other than by stopOperator.
func (tc *testCluster) operatorExited() (exited bool) {
	if process := tc.process.Load(); process != nil {
		_, exited = process.Exited()
	}
	return exited
}

// errExited means that the operator exited during its startup.
var errExited = errors.New("it exited")

// restartOperator starts a new process in the same pod, and waits until it watches its resource and serves its webhooks.
func (tc *testCluster) restartOperator(ctx context.Context) error {
	tc.stopOperator()
	tc.interceptor.ForgetWatches()
	for _, object := range tc.interceptor.Since(0) {
		if isLeaderLock(object) { // or the new process would wait for it to expire
			object.ForceDelete()
		}
	}
	spec, err := tc.container.Load().Spec(ctx, tc.release)
	if err != nil {
		return fmt.Errorf("the operator's container: %w", err)
	}
	if len(tc.setup.Services) > 0 {
		spec.TrustCA()
	}
	cmd, err := tc.runtime.Command(spec)
	if err != nil {
		return err
	}
	process, err := container.Start(cmd, &tc.log, tc.janitor)
	if err != nil {
		return fmt.Errorf("the operator %s cannot be executed: %w", spec.Executable, err)
	}
	tc.process.Store(process)
	tc.operatorStarted, tc.operatorIsWarm = time.Now(), false
	return tc.awaitOperator(ctx, process)
}

func (tc *testCluster) awaitOperator(ctx context.Context, process *container.Process) error {
	err := eventually(ctx, startLimit, func() error {
		if _, exited := process.Exited(); exited {
			return nil
		}
		if _, watching := tc.watching(); !watching {
			return fmt.Errorf("it does not watch %s", tc.setup.Resources[0])
		}
		return tc.webhooksListen(ctx)
	})
	if err == nil {
		tc.markServing()
		tc.settle(settleOptions{quiet: startQuiet})
	}
	if status, exited := process.Exited(); exited {
		err = fmt.Errorf("%w (%s)", errExited, status)
	}
	if err != nil {
		if missing := tc.missingGroups(); len(missing) > 0 {
			err = fmt.Errorf("%w; it asked for API groups that the cluster does not have (%s), whose CRDs you can add with --install", err, strings.Join(missing, ", "))
		}
		return &startError{cause: err, log: tc.log.Tail()}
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
func (tc *testCluster) watching() (only string, watching bool) {
	for _, resource := range tc.setup.Resources {
		if namespace, found := tc.interceptor.Watching(resource); found {
			return namespace, true
		}
	}
	return "", false
}

func isLeaderLock(object intercept.Object) bool {
	return object.Creator == trace.Operator && trace.IsLeaderLock(object.Version)
}

// rejection returns the message if err is a rejection by the API server or a webhook.
func rejection(err error) (message string, rejected bool) {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || isServerTimeout(err) {
		return "", false
	}
	return status.Status().Message, true
}

// isServerTimeout reports whether the API server timed out, which says nothing about the request.
func isServerTimeout(err error) bool {
	return apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err)
}
