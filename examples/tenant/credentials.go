package main

import (
	"context"
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/seatrial/seatrial/kit/child"
)

// credentials is the Secret that the spec names, or else a child with a password that is generated once.
func credentials(ctx context.Context, c client.Reader, syncer *child.Syncer, t *Tenant) (*corev1.Secret, error) {
	if name := t.Spec.CredentialsSecret; name != "" {
		given := &corev1.Secret{}
		if err := c.Get(ctx, client.ObjectKey{Namespace: t.Namespace, Name: name}, given); err != nil {
			return nil, fmt.Errorf("spec.credentialsSecret: %w", err)
		}
		return given, nil
	}
	generated := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: t.Name + "-root"}, StringData: map[string]string{"password": rand.Text()}}
	return generated, syncer.KeepGenerated(ctx, t, generated)
}

const credentialsIndex = "spec.credentialsSecret"

// usersOfCredentials wakes the tenants that name a Secret.
func usersOfCredentials(ctx context.Context, mgr ctrl.Manager) (handler.EventHandler, error) {
	err := mgr.GetFieldIndexer().IndexField(ctx, &Tenant{}, credentialsIndex, func(o client.Object) []string {
		return []string{o.(*Tenant).Spec.CredentialsSecret}
	})
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, secret client.Object) (requests []ctrl.Request) {
		var tenants TenantList
		if err := mgr.GetClient().List(ctx, &tenants, client.InNamespace(secret.GetNamespace()), client.MatchingFields{credentialsIndex: secret.GetName()}); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "listing the users of a Secret")
		}
		for i := range tenants.Items {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&tenants.Items[i])})
		}
		return requests
	}), err
}
