package check

import (
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/trial"
)

// finalizes keeps a finalizer on the resource until it may go.
func finalizes(may func(*world) bool) operator {
	return when(exists, func(w *world) {
		if !w.Deleting(shop) {
			w.Sync(shop, "metadata: {finalizers: [example.com/cleanup]}")
		} else if may(w) {
			w.Sync(shop, "metadata: {finalizers: null}")
		}
	})
}

func leaves(name, body string) operator {
	return both(serves, when(exists, func(w *world) { w.Sync(name, body) }))
}

// shares makes the same object for a Store of any name.
func shares(name string) operator {
	return both(serves, forEach(func(w *world, _, _ string) { w.Sync(name, "") }))
}

func TestDeletion(t *testing.T) {
	never := func(*world) bool { return false }
	deleting := func(w *world) bool { return w.Deleting(shop) }
	hangs := both(finalizes(never), serves)
	expectAll(t, deletion, []scenario{
		{"correct", both(serves, runs("Deployment app")), "pass"},
		{"a finalizer that ends", both(finalizes(always), serves), "pass"},
		{"a finalizer that hangs", hangs, "error: the finalizer example.com/cleanup stays on the Store"},
		{"a finalizer that needs a child", both(finalizes(func(w *world) bool { return w.Get("ConfigMap last") != nil }), serves, func(w *world) { w.Own(shop, "ConfigMap last", "") }), "error: example.com/cleanup stays"},
		{"a finalizer that ends on a timer", both(finalizes(func(w *world) bool { return w.Step.Verb == trial.Prod }), serves), "pass"},
		{"blocked", both(hangs, when(deleting, dials)), "blocked: shop-client:2181"},
		{"protected", both(hangs, when(deleting, says("conditions: [{type: Blocked, status: 'True', message: deletion protection is on}]"))), "refused: protection"},
		{"a failure is no refusal", both(hangs, when(deleting, says("phase: Failed"))), "error: never ends"},

		{"a child with no owner", leaves("ConfigMap shop-config", ""), "error: The ConfigMap shop-config stays"},
		{"a child that a label ties to it", leaves("ClusterRole reader", "metadata: {labels: {instance: shop}}"), "error: The ClusterRole reader stays"},
		{"a child's finalizer", func(w *world) { w.Own(shop, "Service web", "metadata: {finalizers: [example.com/lb]}") }, "error: example.com/lb"},
		{"a kept claim", leaves("PersistentVolumeClaim shop-data", ""), "pass"},
		{"a kept password", both(serves, generates("Secret shop-login")), "pass"},
		{"kept on purpose", leaves("ConfigMap shop-config", "metadata: {annotations: {helm.sh/resource-policy: keep}}"), "pass"},
		{"a shared child", shares("ServiceAccount agent"), "pass"},
		{"a lease that a restart takes and makes again", both(serves, when(func(w *world) bool { return w.Step.Foreground }, func(w *world) {
			lease := trial.Ref{Kind: "Lease", Name: "leader"}
			w.Record.Versions = append(w.Record.Versions, trial.Version{Ref: lease, Deleted: true}, trial.Version{Ref: lease, Writer: trial.Operator, Created: true})
		})), "pass"},
		{"children made again and again", both(serves, when(func(w *world) bool { return w.Step.Hold.What == trial.Termination }, func(w *world) {
			w.Put("Service web", "")
		})), "warning: wins that race"},
		{"a child made again by a reconcile that was under way", both(serves, when(func(w *world) bool { return w.Step.Foreground }, func(w *world) {
			w.Put("Service web", "")
		}), on(trial.Wait, func(w *world) { w.Remove("Service web") })), "pass"},
		{"the name is remembered", when(atFirst, serves), "error: Created again under the same name, the resource gets no Service"},
		{"a crash", both(serves, on(trial.Delete, ends(trial.Crashed, "exit status 2"))), "inconclusive: crashed"},
	})
}

func TestDeletionPlansEachStateBothWays(t *testing.T) {
	experiments, _ := deletion.Plan(wholeLab(both(serves, runs("Deployment app")), imageEdit))
	for _, aspect := range []Aspect{whenReady, whenHalfCreated, whenBroken} {
		for _, foreground := range []bool{false, true} {
			if !slices.ContainsFunc(experiments, func(e Experiment) bool {
				return e.Aspect == aspect && e.Steps[1].Foreground == foreground && e.WellFormed()
			}) {
				t.Errorf("no deletion when %s with foreground %v", aspect, foreground)
			}
		}
	}
}
