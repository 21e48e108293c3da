package main

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const finalizer = "flawed.example.com/last-backup"

func (r *reconciler) finalize(ctx context.Context, depot *Depot) error {
	if backup := depot.Spec.Backup; (backup != nil || r.bug == nilBackupOnDelete) && backup.Enabled {
		ctrl.LoggerFrom(ctx).Info("the last backup is kept")
	}
	r.warmUp.forget(depot)
	if !controllerutil.RemoveFinalizer(depot, finalizer) {
		if r.bug == remakesChildren {
			return r.apply(ctx, depot, r.config(depot))
		}
		return nil
	}
	if servers := (&appsv1.StatefulSet{ObjectMeta: metaOf(depot, "")}); r.bug == finalizerNeedsServers {
		if err := r.Get(ctx, client.ObjectKeyFromObject(servers), servers); err != nil {
			return fmt.Errorf("finding the servers to back up: %w", err)
		}
	}
	if r.bug == retiresNamesakes {
		if err := r.retire(ctx, depot.Name); err != nil {
			return err
		}
	}
	return r.Update(ctx, depot)
}

// retire forgets that a name is one only within its namespace.
func (r *reconciler) retire(ctx context.Context, name string) error {
	var services corev1.ServiceList
	if err := r.List(ctx, &services); err != nil {
		return err
	}
	retired := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"flawed.example.com/retired": "true"}}}`))
	for _, service := range services.Items {
		if service.Name == name {
			if err := r.Patch(ctx, &service, retired); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}
