package main

import (
	"context"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const loginKey = "flawed.example.com/login"

// addLogin has the servers replaced when the password changes. Without its Secret they run with none.
func (r *reconciler) addLogin(ctx context.Context, depot *Depot, servers, found *appsv1.StatefulSet) error {
	name, generation := depot.Spec.LoginSecret, strconv.FormatInt(depot.Generation, 10)
	if name == "" || r.bug == givesUpOnLogin && depot.Status.Noted == generation && found.Spec.Template.Annotations[loginKey] == "" {
		return nil
	}
	login := &corev1.Secret{}
	err := r.uncached.Get(ctx, client.ObjectKey{Namespace: servers.Namespace, Name: name}, login)
	running, isSame := strings.CutPrefix(found.Spec.Template.Annotations[loginKey], name+" ")
	switch {
	case isSame && (apierrors.IsNotFound(err) || r.bug == readsLoginOnce):
		servers.Spec.Template.Annotations[loginKey] = name + " " + running
	case err == nil:
		servers.Spec.Template.Annotations[loginKey] = name + " " + hashOf(login.Data["password"])
	case r.bug == givesUpOnLogin && apierrors.IsNotFound(err):
		depot.Status.Noted = generation
	}
	return client.IgnoreNotFound(err)
}

func (r *reconciler) usersOfLogin(ctx context.Context, secret client.Object) (requests []ctrl.Request) {
	var depots DepotList
	if r.bug == unwatchedLogin || r.List(ctx, &depots) != nil {
		return nil
	}
	for i, depot := range depots.Items {
		if depot.Spec.LoginSecret == secret.GetName() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&depots.Items[i])})
		}
	}
	return requests
}
