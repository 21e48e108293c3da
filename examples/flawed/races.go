package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/internal/byhand"
)

// This file has the bugs that show only if a cache is behind, a pod is lost, or an edit comes at a bad moment.

func (r *reconciler) syncPassword(ctx context.Context, depot *Depot) error {
	secret, name := password(depot), client.ObjectKeyFromObject(depot)
	if r.bug == appliesPassword && apierrors.IsNotFound(r.Get(ctx, client.ObjectKeyFromObject(secret), &corev1.Secret{})) {
		return r.apply(ctx, depot, secret)
	}
	if r.bug == remembersName && r.hasPassword[name] {
		return nil
	}
	err := r.createOnce(ctx, depot, secret)
	r.hasPassword[name] = err == nil
	return err
}

// syncSweeper keeps one CronJob with a generated name, and deletes any more.
func (r *reconciler) syncSweeper(ctx context.Context, depot *Depot) error {
	if r.bug != countsInCache {
		return nil
	}
	sweeper, found := backup(depot, ""), &batchv1.CronJobList{}
	sweeper.Name, sweeper.GenerateName, sweeper.Labels = "", depot.Name+"-s-", selector(depot, "sweeper")
	if err := r.List(ctx, found, client.InNamespace(sweeper.Namespace), client.MatchingLabels(sweeper.Labels)); err != nil {
		return err
	}
	if len(found.Items) == 0 {
		return errors.Join(controllerutil.SetControllerReference(depot, sweeper, r.Scheme()),
			r.Create(ctx, sweeper.DeepCopy(), client.FieldOwner("flawed")))
	}
	slices.SortFunc(found.Items, func(a, b batchv1.CronJob) int { return cmp.Compare(a.Name, b.Name) })
	for _, surplus := range found.Items[1:] {
		if err := r.Delete(ctx, &surplus); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	sweeper.Name = found.Items[0].Name
	return r.apply(ctx, depot, sweeper)
}

func (r *reconciler) patchPhases(ctx context.Context, depot *Depot) error {
	if depot.Status.Phase == "Open" {
		return nil
	}
	for _, phase := range []string{"Opening", "Open"} {
		if err := r.Status().Patch(ctx, depot, client.RawPatch(types.MergePatchType, []byte(`{"status": {"phase": "`+phase+`"}}`))); err != nil {
			return err
		}
	}
	return nil
}

// useRememberedSpec returns what to do at the end of the reconcile.
func (r *reconciler) useRememberedSpec(ctx context.Context, depot *Depot) (remember func()) {
	if r.done != nil && r.done.UID == depot.UID && r.done.Generation == depot.Generation {
		depot.Spec = r.done.Spec
	}
	spec := byhand.Copy(depot).Spec
	return func() {
		if latest := (&Depot{}); r.uncached.Get(ctx, client.ObjectKeyFromObject(depot), latest) == nil && latest.UID == depot.UID {
			latest.Spec, r.done = spec, latest
		}
	}
}

func (r *reconciler) syncDoorman(ctx context.Context, depot *Depot) error {
	if r.bug != countsFailedPod {
		return nil
	}
	return r.createOnce(ctx, depot, &corev1.Pod{ObjectMeta: metaOf(depot, "-doorman"), Spec: podTemplate(nil, "example.com/doorman:1.0").Spec})
}

func (r *reconciler) addAddress(ctx context.Context, depot *Depot, service, found *corev1.Service) error {
	const key = "flawed.example.com/first-server"
	first := &corev1.Pod{ObjectMeta: metaOf(depot, "-0")}
	err := r.uncached.Get(ctx, client.ObjectKeyFromObject(first), first)
	if first.Status.PodIP != "" {
		service.Annotations[key] = cmp.Or(found.Annotations[key], first.Status.PodIP)
	}
	return client.IgnoreNotFound(err)
}
