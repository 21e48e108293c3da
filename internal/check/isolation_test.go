package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

// forEach reconciles every Store. Its name comes with the namespace, if it has one.
func forEach(reconcile func(w *world, owner, name string)) operator {
	return func(w *world) {
		for _, owner := range w.All("Store") {
			reconcile(w, owner, strings.TrimPrefix(owner, "Store "))
		}
	}
}

// selects gives each Store a pod, and a Service with this selector, in which "?" is the name.
func selects(selector string) operator {
	return forEach(func(w *world, owner, name string) {
		short := w.Field(owner, "metadata.name")
		w.Own(owner, "Service "+name, "spec: {selector: {"+selector+"}}", short)
		w.Own(owner, "Deployment "+name, "spec: {replicas: 1, template: {metadata: {labels: {app: store, instance: ?}}}}", short)
		w.Roll("Deployment " + name)
	})
}

var apart = selects("instance: ?")

func several(w *world) bool { return len(w.All("Store")) > 1 }

func TestIsolation(t *testing.T) {
	expectAll(t, isolation, []scenario{
		{"correct", apart, "pass"},
		{"a selector without the name", selects("app: store"), "error: The selector of a Service also matches"},
		{"one child serves one of them", forEach(func(w *world, _, name string) { w.Sync("ConfigMap config", "data: {for: ?}", name) }), "error: one and the same ConfigMap config"},
		{"it deletes by prefix", both(on(trial.Delete, func(w *world) { w.Remove("Service shop-two") }), apart), "error: deletes a Service that another needs"},
		{"it labels another's pod", both(apart, on(trial.Delete, when(func(w *world) bool { return w.Get("Pod bystander-0") != nil }, func(w *world) {
			w.Sync("Pod bystander-0", "metadata: {labels: {skip: checks}}")
		}))), "error: changes a Pod"},
		{"a shared child goes with its first owner", both(apart, forEach(func(w *world, owner, _ string) {
			if w.Get("ServiceAccount agent") == nil {
				w.Own(owner, "ServiceAccount agent", "")
			}
		})), "error: deletes a ServiceAccount"},
		{"a shared child that lasts", both(apart, func(w *world) { w.Sync("ServiceAccount agent", "") }), "pass"},
		{"a shared child that lists both", both(apart, forEach(func(w *world, _, name string) { w.Sync("ConfigMap all", "data: {?: listed}", name) })), "pass"},
		{"a child that ticks in any case", both(apart, forEach(func(w *world, owner, name string) {
			w.Own(owner, "ConfigMap "+name, "data: {at: ?}", fmt.Sprint(w.Index))
		})), "pass"},
		{"a webhook allows only one", both(apart, when(several, ends(trial.Rejected, "only one"))), "refused: only one"},
		{"a condition allows only one", both(selects("app: store"), when(several, says(refusesAll))), "refused: not allowed now"},
	})
}

func TestAProdThatIsCopiedOntoChildrenHidesNothing(t *testing.T) {
	op := both(apart, func(w *world) {
		if w.Step.Verb == trial.Prod {
			w.Sync("Deployment bystander", "metadata: {annotations: {?: now}}", trial.ProdMark)
		}
		if w.Step.Verb == trial.Delete {
			w.Sync("Pod bystander-0", "metadata: {labels: {skip: checks}}")
		}
	})
	steps := trial.Case{apply(field.With(tierEdit.Before, nameField, otherName)), apply(tierEdit.Before), {Verb: trial.Delete, Target: &trialtest.Shop}}
	expect(t, isolation.Judge(wholeLab(op), Experiment{Aspect: neighbour, Steps: steps}), "error: changes a Pod")
}

func TestANamesakeInAnotherNamespace(t *testing.T) {
	create := apply(tierEdit.Before)
	e := Experiment{Aspect: neighbour, Steps: trial.Case{{Verb: trial.Apply, Objects: create.Objects, Namespace: "elsewhere"}, create, {Verb: trial.Delete, Target: &trialtest.Shop}}}
	for _, s := range []scenario{
		{"correct", apart, "pass"},
		{"it lists in every namespace", both(apart, on(trial.Delete, func(w *world) { w.Remove("Pod elsewhere/shop-0") })), "error: deletes a Pod"},
		{"it watches one namespace", serves, "moot"},
	} {
		t.Run(s.name, func(t *testing.T) { expect(t, isolation.Judge(wholeLab(s.operator), e), s.want) })
	}
}

// beyond does something else for a name of more than 40 characters.
func beyond(long func(w *world, owner, name string)) operator {
	return func(w *world) {
		if all := w.All("Store"); len(all) == 1 && len(all[0]) > len("Store ")+40 {
			forEach(long)(w)
		} else {
			apart(w)
		}
	}
}

func TestALongName(t *testing.T) {
	expectAll(t, isolation, []scenario{
		{"a child is invalid", beyond(func(w *world, _, name string) { w.Invalid("Service "+name, "must be no more than 63 characters") }), "error: A name of 253 characters is accepted"},
		{"no pod can be made", beyond(func(w *world, owner, name string) { w.Own(owner, "StatefulSet "+name, "spec: {replicas: 1}") }), "error: (none can be made)"},
		{"refused in a condition", beyond(func(w *world, owner, _ string) { w.StatusOf(owner, refusesAll) }), "refused: not allowed now"},
		{"limited by the schema", beyond(func(w *world, _, _ string) { w.Record.End = trial.Rejected }), "pass"},
	})
	experiments, _ := isolation.Plan(wholeLab(beyond(func(w *world, _, _ string) { w.Record.End = trial.Rejected })))
	if name := metadataOf(experiments[len(experiments)-1].Steps[0].Objects[0]).Name; len(name) != 40 {
		t.Errorf("the longest name that is accepted has 40 characters, not %d", len(name))
	}
}
