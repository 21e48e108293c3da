package check

import (
	"testing"

	"github.com/seatrial/seatrial/internal/trial"
)

var imageEdit = editOf("spec.image", "replicas: 1, image: 'app:1'", "replicas: 1, image: 'app:2'")

func TestRollback(t *testing.T) {
	stuck := func(w *world) bool { return w.Field("Pod app-0", "status.phase") == "Pending" }
	waits := when(func(w *world) bool { return !stuck(w) }, runs("Deployment app"))
	onDelete := both(runs("StatefulSet app"), func(w *world) { w.Sync("StatefulSet app", "spec: {updateStrategy: {type: OnDelete}}") })
	afterBad := func(w *world) bool { return w.Index > 1 }
	expectAll(t, rollback, []scenario{
		{"correct", runs("Deployment app"), "pass"},
		{"it waits for the bad rollout", waits, "error: want app:2, got app-does-not-exist:2"},
		{"the StatefulSet waits", runs("StatefulSet app"), "warning: Kubernetes' own StatefulSet controller"},
		{"a second workload waits its turn behind it", both(when(func(w *world) bool { return !stuck(w) }, runs("Deployment next")), runs("StatefulSet app")), "warning: Kubernetes' own StatefulSet"},
		{"it deletes the stuck pod", both(when(stuck, func(w *world) { w.Remove("Pod app-0") }), runs("StatefulSet app")), "pass"},
		{"it heals on a timer", both(waits, on(trial.Prod, runs("Deployment app"))), "pass"},
		{"it replaces pods itself, and not this one", onDelete, "error: the stuck pod is never replaced"},
		{"blocked before the template", both(waits, when(afterBad, dials)), "blocked: shop-client:2181"},
		{"blocked before the pod", both(onDelete, when(afterBad, dials)), "blocked: shop-client:2181"},
		{"refused", both(waits, when(afterBad, says(refusesAll))), "refused: not allowed now"},
		{"the image reaches no pod", when(atFirst, func(w *world) { w.Own(shop, "Deployment app", webWorkload, 1, "fixed") }), "moot"},
	}, imageEdit)
}
