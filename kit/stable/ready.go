package stable

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/kit/child"
)

// The reasons of a Ready condition are stored, and [Of] reads them back.
const (
	reasonRefused = "Refused"
	reasonError   = "SyncError"
)

var reasons = map[State]string{Stable: "Stable", Progressing: "Progressing", Paused: "Paused", Failed: "Failed", Unknown: "Unknown"}

var worstLast = []State{Stable, Unknown, Progressing, Paused, Failed}

// Ready turns the results of [child.Syncer.Sync] into the Ready condition of owner,
// for meta.SetStatusCondition. It is True only if err is nil and every wanted child
// is stable; otherwise its message names the child that is worst off.
//
// Its reason is Stable, Progressing, Paused, Failed or Unknown, after that child;
// Refused, if Sync refused the spec; or SyncError, if Sync should be tried again.
// A child of a kind that [Of] cannot judge makes it Unknown: leave that child out of
// changes, and judge it yourself.
//
// A failed Deployment is Progressing for one progress deadline after Sync writes to it,
// and no event marks the end of that. To see it fail again, return a RequeueAfter
// while the reason is Progressing.
func Ready(owner metav1.Object, changes child.Changes, err error) metav1.Condition {
	condition := func(status metav1.ConditionStatus, reason, message string) metav1.Condition {
		const longest = 32768 // what the schema of a condition allows
		return metav1.Condition{
			Type: "Ready", Status: status, ObservedGeneration: owner.GetGeneration(),
			Reason: reason, Message: strings.ToValidUTF8(message[:min(len(message), longest)], ""),
		}
	}
	_, notOwned := errors.AsType[*child.NotOwnedError](err)
	switch {
	case notOwned || errors.Is(err, reconcile.TerminalError(nil)):
		return condition(metav1.ConditionFalse, reasonRefused, err.Error())
	case err != nil:
		return condition(metav1.ConditionFalse, reasonError, err.Error())
	case owner.GetDeletionTimestamp() != nil:
		return condition(metav1.ConditionFalse, reasons[Progressing], "it is being deleted")
	}
	worst, message := Stable, "every child is stable"
	for _, c := range changes {
		if status := ofChange(c); slices.Index(worstLast, status.State) > slices.Index(worstLast, worst) {
			worst, message = status.State, fmt.Sprintf("%s %s is %s", c.Kind, c.Key.Name, status)
		}
	}
	switch worst {
	case Stable:
		return condition(metav1.ConditionTrue, reasons[worst], message)
	case Unknown:
		return condition(metav1.ConditionUnknown, reasons[worst], message)
	}
	return condition(metav1.ConditionFalse, reasons[worst], message)
}

func ofChange(c child.Change) Status {
	switch c.Action {
	case child.Deleted, child.Kept:
		return Status{State: Stable}
	case child.Waiting:
		return Status{State: Progressing, Reason: "an object of that name is still being deleted"}
	case child.Refused:
		return Status{State: Failed, Reason: "it was refused"}
	}
	return Of(c.Object)
}
