// Command tenant is an operator for storage servers in zones, with an agent on each
// node. It shows that absent and zero stay apart, and that Ready waits for the
// current generation of every child. Its password is generated once, or follows a Secret of the user's.
package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/internal/operator"
	"github.com/seatrial/seatrial/kit/child"
)

const name = "tenant-operator"

func main() {
	operator.Operator{
		Name:  name,
		API:   schema.GroupVersion{Group: "tenant.example.org", Version: "v1"},
		Types: []runtime.Object{&Tenant{}, &TenantList{}},
		Setup: setup,
	}.Main()
}

func setup(ctx context.Context, mgr ctrl.Manager) error {
	syncer, err := child.New(ctx, mgr, child.Options{
		Name:  name,
		Owner: &Tenant{},
		Kinds: []client.Object{&corev1.Secret{}, &corev1.Service{}, &appsv1.StatefulSet{}, &appsv1.DaemonSet{}},
	})
	if err != nil {
		return err
	}
	users, err := usersOfCredentials(ctx, mgr)
	if err != nil {
		return err
	}
	sync := func(ctx context.Context, t *Tenant) (ctrl.Result, error) {
		var changes child.Changes
		root, err := credentials(ctx, mgr.GetClient(), syncer, t)
		if err == nil {
			changes, err = syncer.Sync(ctx, t, children(t, root)...)
		}
		return operator.Report(ctx, syncer, t, &t.Status.Conditions, changes, err)
	}
	return syncer.Watch(ctrl.NewControllerManagedBy(mgr).For(&Tenant{})).Watches(&corev1.Secret{}, users).Complete(operator.Reconciler(mgr.GetClient(), sync))
}
