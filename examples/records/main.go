// Command records is an operator that publishes a group of peers with an outside DNS provider, and lists them
// in a ConfigMap. Its seatrial.yaml has a service, an observer, invariants and a scenario. With no --bug it is correct.
package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/internal/operator"
	"github.com/seatrial/seatrial/kit/child"
)

const name = "records-operator"

func main() {
	r := &reconciler{hasReported: map[types.UID]bool{}}
	operator.Operator{
		Name:  name,
		API:   schema.GroupVersion{Group: "records.example.org", Version: "v1"},
		Types: []runtime.Object{&PeerGroup{}, &PeerGroupList{}},
		Setup: r.setup,
	}.Main()
}

func (r *reconciler) setup(ctx context.Context, mgr ctrl.Manager) (err error) {
	r.Client, r.uncached = mgr.GetClient(), mgr.GetAPIReader()
	r.syncer, err = child.New(ctx, mgr, child.Options{Name: name, Owner: &PeerGroup{}, Kinds: []client.Object{&corev1.ConfigMap{}}})
	if err != nil {
		return err
	}
	return r.syncer.Watch(ctrl.NewControllerManagedBy(mgr).For(&PeerGroup{})).Complete(operator.Reconciler(r.Client, r.sync))
}
