// Command zookeeper is an operator for ZooKeeper ensembles. It shows that children
// which are built from nothing on every reconcile follow every edit of the spec.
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

const name = "zookeeper-operator"

func main() {
	operator.Operator{
		Name:  name,
		API:   schema.GroupVersion{Group: "zookeeper.example.org", Version: "v1"},
		Types: []runtime.Object{&Ensemble{}, &EnsembleList{}},
		Setup: setup,
	}.Main()
}

func setup(ctx context.Context, mgr ctrl.Manager) error {
	syncer, err := child.New(ctx, mgr, child.Options{
		Name:  name,
		Owner: &Ensemble{},
		Kinds: []client.Object{&corev1.ConfigMap{}, &corev1.Service{}, &appsv1.StatefulSet{}},
	})
	if err != nil {
		return err
	}
	sync := func(ctx context.Context, e *Ensemble) (ctrl.Result, error) {
		changes, err := syncer.Sync(ctx, e, children(e)...)
		return operator.Report(ctx, syncer, e, &e.Status.Conditions, changes, err)
	}
	return syncer.Watch(ctrl.NewControllerManagedBy(mgr).For(&Ensemble{})).Complete(operator.Reconciler(mgr.GetClient(), sync))
}
