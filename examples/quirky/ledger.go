package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/internal/operator"
)

const betweenTries = 1200 * time.Millisecond

// A ledgerKeeper gives a kiosk one claim. It labels the claim at once, and resizes it only when the till has answered.
type ledgerKeeper struct{ client.Client }

func setupLedger(mgr ctrl.Manager) error {
	keeper := ledgerKeeper{mgr.GetClient()}
	return ctrl.NewControllerManagedBy(mgr).For(&Kiosk{}).Owns(&corev1.PersistentVolumeClaim{}).Complete(operator.Reconciler(keeper, keeper.sync))
}

func (l ledgerKeeper) sync(ctx context.Context, k *Kiosk) (ctrl.Result, error) {
	wanted := operator.DataClaim(cmp.Or(k.Spec.Ledger, "1Gi"))[0].Spec
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: k.Name + "-ledger"}}
	done, err := controllerutil.CreateOrPatch(ctx, l, claim, func() error {
		if claim.UID == "" {
			claim.Spec = wanted
		}
		claim.Labels = maps.Clone(k.Labels)
		return controllerutil.SetControllerReference(k, claim, l.Scheme())
	})
	if err != nil {
		return ctrl.Result{}, err
	}
	// This reads like a refusal, and stands only while the till is asked.
	if done == controllerutil.OperationResultCreated {
		if err := l.setAudit(ctx, k, metav1.ConditionFalse, "NotFound"); err != nil {
			return ctrl.Result{}, err
		}
	}
	silence := askTill(ctx, k)
	if err := l.setAudit(ctx, k, metav1.ConditionTrue, "Asked"); err != nil {
		return ctrl.Result{}, err
	}
	if silence != nil {
		ctrl.LoggerFrom(ctx).Error(silence, "The till does not answer")
		return ctrl.Result{}, nil
	}
	before := claim.DeepCopy()
	claim.Spec.Resources = wanted.Resources
	return ctrl.Result{}, l.Patch(ctx, claim, client.MergeFrom(before))
}

func (l ledgerKeeper) setAudit(ctx context.Context, k *Kiosk, status metav1.ConditionStatus, reason string) error {
	if !meta.SetStatusCondition(&k.Status.Conditions, metav1.Condition{Type: "Audited", Status: status, Reason: reason}) {
		return nil
	}
	return l.Status().Update(ctx, k)
}

// askTill sleeps between two tries, which no triggered reconcile cuts short.
func askTill(ctx context.Context, k *Kiosk) error {
	if dialTill(ctx, k) == nil {
		return nil
	}
	time.Sleep(betweenTries)
	return dialTill(ctx, k)
}

func dialTill(ctx context.Context, k *Kiosk) error {
	dialer := net.Dialer{Timeout: time.Second}
	conn, err := dialer.DialContext(ctx, "tcp", fmt.Sprintf("%s.%s.svc.cluster.local:80", k.Name, k.Namespace))
	if err != nil {
		return err
	}
	return conn.Close()
}
