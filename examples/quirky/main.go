// Command quirky is an operator with no bug. It does what public operators do on
// purpose and what looks like a bug from outside, so a finding on it is a false alarm.
package main

import (
	"context"
	"flag"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/internal/operator"
	"github.com/seatrial/seatrial/kit/child"
)

const name = "quirky"

var (
	api         = schema.GroupVersion{Group: "quirky.example.com", Version: "v1"}
	ledgerOnly  = flag.Bool("ledger-only", false, "keep only a claim, whose size waits for the application; see ledger.go")
	courierOnly = flag.Bool("courier-only", false, "keep only a bare pod, which an edit does not replace; see courier.go")
	shiftsOnly  = flag.Bool("shifts-only", false, "keep only two Deployments, which are updated in turn; see shifts.go")
	signOnly    = flag.Bool("sign-only", false, "keep only a Service, and warn of a failure after ten tries; see sign.go")
	openingOnly = flag.Bool("opening-only", false, "keep only a StatefulSet, which is set up in stages and then waits for the application; see opening.go")
)

func main() {
	operator.Operator{Name: name, API: api, Types: []runtime.Object{&Kiosk{}, &KioskList{}}, Setup: setup}.Main()
}

func setup(ctx context.Context, mgr ctrl.Manager) error {
	switch {
	case *ledgerOnly:
		return setupLedger(mgr)
	case *courierOnly:
		return setupCourier(mgr)
	case *shiftsOnly:
		return setupShifts(mgr)
	case *signOnly:
		return setupSign(mgr)
	case *openingOnly:
		return setupOpening(mgr)
	}
	syncer, err := child.New(ctx, mgr, child.Options{
		Name:  name,
		Owner: &Kiosk{},
		Kinds: []client.Object{&corev1.Service{}, &appsv1.StatefulSet{}, &appsv1.Deployment{}},
	})
	if err != nil {
		return err
	}
	sync := func(ctx context.Context, k *Kiosk) (ctrl.Result, error) {
		running := &appsv1.StatefulSet{}
		if err := mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(k), running); client.IgnoreNotFound(err) != nil {
			return ctrl.Result{}, err
		}
		wanted := tills(k, running)
		if err := warnOfClass(ctx, mgr.GetClient(), k, wanted); err != nil {
			return ctrl.Result{}, err
		}
		changes, err := syncer.Sync(ctx, k, service(k), wanted, runners(k))
		return operator.Report(ctx, mgr.GetClient(), k, &k.Status.Conditions, changes, err)
	}
	return syncer.Watch(ctrl.NewControllerManagedBy(mgr).For(&Kiosk{})).Complete(operator.Reconciler(mgr.GetClient(), sync))
}
