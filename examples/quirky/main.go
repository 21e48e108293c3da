// Command quirky is an operator with no bug. It does what public operators do on
// purpose and what looks like a bug from outside, so a finding on it is a false alarm.
package main

import (
	"context"
	"flag"
	"fmt"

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
	api  = schema.GroupVersion{Group: "quirky.example.com", Version: "v1"}
	only = flag.String("only", "", "run one of the small controllers in place of the usual one; each has a file of its name")
)

var smallControllers = map[string]func(ctrl.Manager) error{
	"ledger": setupLedger, "convoy": withoutCache(setupConvoy), "courier": setupCourier, "crew": withoutCache(setupCrew), "shifts": withoutCache(setupShifts), "sign": setupSign,
	"opening": setupOpening, "stocktake": withoutCache(setupStocktake), "sleeper": setupSleeper, "branch": setupBranch,
}

func withoutCache(setup func(ctrl.Manager, client.Client) error) func(ctrl.Manager) error {
	return func(mgr ctrl.Manager) error {
		uncached, err := client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme()})
		if err != nil {
			return err
		}
		return setup(mgr, uncached)
	}
}

func main() {
	operator.Operator{Name: name, API: api, Types: []runtime.Object{&Kiosk{}, &KioskList{}}, Setup: setup}.Main()
}

func setup(ctx context.Context, mgr ctrl.Manager) error {
	if *only != "" {
		setupSmall, found := smallControllers[*only]
		if !found {
			return fmt.Errorf("--only: there is no controller %q", *only)
		}
		return setupSmall(mgr)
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
		return operator.Report(ctx, syncer, k, &k.Status.Conditions, changes, err)
	}
	return syncer.Watch(ctrl.NewControllerManagedBy(mgr).For(&Kiosk{})).Complete(operator.Reconciler(mgr.GetClient(), sync))
}
