package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/internal/byhand"
)

type reconciler struct {
	client.Client
	uncached       client.Reader
	bug            bug
	previous       bool
	askApplication bool
	agentKind      string
	warmUp         warmUp
	lookAgain      time.Duration
	sleep          time.Duration
	// slept is the last depot that it has slept for.
	slept types.UID
	// Only planted bugs use these.
	hasPassword map[types.NamespacedName]bool
	done        *Depot
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	wait, err := r.reconcile(ctx, request)
	if apierrors.IsConflict(err) { // the cache is behind
		return ctrl.Result{RequeueAfter: 10 * time.Millisecond}, nil
	}
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{RequeueAfter: cmp.Or(wait, r.lookAgain)}, nil
}

func (r *reconciler) reconcile(ctx context.Context, request ctrl.Request) (again time.Duration, err error) {
	depot := &Depot{}
	if err := r.Get(ctx, request.NamespacedName, depot); err != nil {
		delete(r.hasPassword, request.NamespacedName)
		return 0, err
	}
	if depot.DeletionTimestamp != nil {
		return 0, r.finalize(ctx, depot)
	}
	if depot.Spec.Paused { // Oddity: a paused depot gets no children, and keeps those it has.
		return 0, nil
	}
	if r.bug == hang && depot.Spec.LogLevel == "debug" {
		select {}
	}
	if depot.Spec.LogLevel == "debug" && depot.Generation > 1 && r.slept != depot.UID { // Oddity: a sleep that looks like a hang.
		r.slept = depot.UID
		time.Sleep(r.sleep)
	}
	if len(depot.Name) > longestName && r.bug != anyName {
		return 0, r.refuseName(ctx, depot)
	}
	if r.bug == unlistedKind {
		if err := r.List(ctx, &policyv1.PodDisruptionBudgetList{}); err != nil {
			return 0, err
		}
	}
	if err := r.writeDefaults(ctx, depot); err != nil {
		return 0, err
	}
	if err := r.moveShards(ctx, depot); err != nil {
		return 0, err
	}

	if r.bug == patchesPhase {
		if err := r.patchPhases(ctx, depot); err != nil {
			return 0, err
		}
	}
	if r.bug == marksLatestDone {
		defer r.useRememberedSpec(ctx, depot)()
	}

	before := byhand.Copy(depot)
	applied, err := r.syncChildren(ctx, depot)
	if err != nil {
		return 0, err
	}
	again = r.warmUp.advance(depot)
	if err := r.setConditions(ctx, depot, applied); err != nil {
		return 0, err
	}
	if !equality.Semantic.DeepEqual(before.Status, depot.Status) {
		if err := r.Status().Update(ctx, depot); err != nil {
			return 0, err
		}
	}
	if again == 0 {
		if err := r.syncWelcome(ctx, depot, before.Status.WarmUpSteps < warmUpSteps); err != nil {
			return 0, err
		}
		if r.askApplication { // Oddity: with all work done, the reconcile still fails.
			return 0, dial(ctx, depot, "asking for its health")
		}
	}
	return again, nil
}

// writeDefaults is an oddity: the spec that is stored is more than the user wrote.
func (r *reconciler) writeDefaults(ctx context.Context, depot *Depot) error {
	before := byhand.Copy(depot)
	if r.bug != remembersName {
		controllerutil.AddFinalizer(depot, finalizer)
	}
	if depot.Spec.Replicas == nil {
		depot.Spec.Replicas = ptr.To[int32](1)
	}
	if depot.Spec.Image == "" {
		depot.Spec.Image = "example.com/depot:1.0"
	}
	if r.bug == falseDefaulted && !ptr.Deref(depot.Spec.Compress, true) {
		depot.Spec.Compress = nil // as omitempty does to a plain bool
	}
	if equality.Semantic.DeepEqual(before, depot) {
		return nil
	}
	return r.Update(ctx, depot)
}

// moveShards is an oddity: a change that waits for the application, which no simulated pod runs.
func (r *reconciler) moveShards(ctx context.Context, depot *Depot) error {
	config := &corev1.ConfigMap{ObjectMeta: metaOf(depot, "")}
	if err := r.Get(ctx, client.ObjectKeyFromObject(config), config); err != nil || !r.askApplication {
		return client.IgnoreNotFound(err)
	}
	if config.Data["shards"] == strconv.Itoa(int(depot.Spec.Shards)) {
		return nil
	}
	return dial(ctx, depot, "moving its shards")
}

func dial(ctx context.Context, depot *Depot, purpose string) error {
	dialer := net.Dialer{Timeout: time.Second}
	conn, err := dialer.DialContext(ctx, "tcp", fmt.Sprintf("%s.%s.svc.cluster.local:%d", depot.Name, depot.Namespace, port))
	if err != nil {
		return fmt.Errorf("%s: %w", purpose, err)
	}
	return conn.Close()
}
