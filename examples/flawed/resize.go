package main

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// growClaims deletes the StatefulSet first, though only that says that its PVCs are too small.
func (r *reconciler) growClaims(ctx context.Context, servers *appsv1.StatefulSet) error {
	found, size := &appsv1.StatefulSet{}, storageOf(servers)
	if err := r.uncached.Get(ctx, client.ObjectKeyFromObject(servers), found); err != nil || size.Cmp(storageOf(found)) <= 0 {
		return client.IgnoreNotFound(err)
	}
	later := apierrors.NewConflict(appsv1.Resource("statefulsets"), found.Name, errors.New("it is being replaced"))
	if found.DeletionTimestamp != nil {
		return later
	}
	if err := r.Delete(ctx, found, client.PropagationPolicy(metav1.DeletePropagationOrphan)); err != nil {
		return err
	}
	var claims corev1.PersistentVolumeClaimList
	if err := r.uncached.List(ctx, &claims, client.InNamespace(found.Namespace), client.MatchingLabels(found.Spec.Selector.MatchLabels)); err != nil {
		return err
	}
	for _, claim := range claims.Items {
		patch := client.MergeFrom(claim.DeepCopy())
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = size
		if err := r.Patch(ctx, &claim, patch); err != nil {
			return err
		}
	}
	return later
}
