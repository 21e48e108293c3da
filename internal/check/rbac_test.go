package check

import (
	"testing"

	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

func denied(verb, permission string) operator { return func(w *world) { w.Deny(verb, permission) } }

// reviewed judges the one permission that an operator lacks.
func reviewed(t *testing.T, op operator) Verdict {
	t.Helper()
	lab := wholeLab(op)
	experiments := rbac.Review(lab, seenIn(op, Create(lab.Sample), editExperiment(tierEdit).Steps))
	if len(experiments) != 1 {
		t.Fatalf("want one permission, got %v", experiments)
	}
	return rbac.Judge(lab, experiments[0])
}

func TestRBAC(t *testing.T) {
	logs := func(line string) operator { return func(w *world) { w.Log(line) } }
	create := denied("create", "deployments/scale.apps")
	for _, test := range []struct {
		scenario
		needed bool
	}{
		{scenario{"a watch", denied("watch", "poddisruptionbudgets.policy"), "error: - apiGroups:\n  - policy\n  resources:\n  - poddisruptionbudgets\n  verbs:\n  - list\n  - watch"}, true},
		{scenario{"a logged error", both(denied("get", "secrets"), logs("ERROR Reconciler error: secrets is forbidden")), "error: does not let it get secrets"}, true},
		{scenario{"a write that klog complains of", both(create, logs("E0102 03:04:05 deployments is forbidden")), "error: - deployments/scale"}, true},
		{scenario{"lent", func(w *world) { w.Deny("get", "secrets").Lent = true }, "error: get secrets"}, true},
		{scenario{"an escalation", func(w *world) {
			d := w.Deny("create", "roles.rbac.authorization.k8s.io")
			d.Lent, d.Error = true, `attempting to grant RBAC permissions not currently held: {APIGroups:[""], Resources:["pods"], Verbs:["get" "list"]}`
		}, "error: resources:\n  - pods\n  verbs:\n  - get\n  - list"}, true},
		{scenario{"a probe", denied("list", "nodes"), "warning: It goes on without"}, false},
		{scenario{"a probe that is logged as news", both(denied("list", "nodes"), logs("INFO nodes is forbidden, going on")), "warning: It goes on without"}, false},
		{scenario{"a probe beside another error", both(denied("list", "nodes"), logs("ERROR no quorum")), "warning: It goes on without"}, false},
		{scenario{"an access review", func(w *world) { w.Deny("watch", "nodes").Asked = true }, "warning: asks whether it may watch nodes"}, false},
		{scenario{"verbs of several cases", both(denied("get", "secrets"), when(isEdit, denied("patch", "secrets"))), "warning: - get\n  - patch"}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			expect(t, reviewed(t, both(serves, test.operator)), test.want)
			steps := Create(store(""))
			if needed := Needed(steps, trialtest.Run(steps, test.operator)); len(needed) > 0 != test.needed {
				t.Errorf("it needs %v", needed)
			}
		})
	}
}

func TestAPlannedCaseWithADenialIsNoPass(t *testing.T) {
	expectAll(t, rbac, []scenario{{"allowed", serves, "pass"}, {"denied", both(serves, denied("list", "nodes")), "moot"}}, tierEdit)
}

func TestThePreviousReleasesRoleIsNotJudged(t *testing.T) {
	op := when(func(w *world) bool { return w.Previous }, denied("watch", "nodes"))
	if experiments := rbac.Review(wholeLab(op), seenIn(op, trial.Case{apply(store("")), {Verb: trial.Upgrade}})); len(experiments) > 0 {
		t.Errorf("got %v", experiments)
	}
}

func TestPanicFollowsUpACrashThatOnlyAnotherCheckMet(t *testing.T) {
	op := both(serves, on(trial.Tamper, func(w *world) { w.Log("panic: the child is gone") }))
	lab := wholeLab(op)
	steps := trial.Case{apply(lab.Sample), {Verb: trial.Tamper}, {Verb: trial.Prod}}
	experiments := panics.Review(afterOutages(lab, op, steps[:1], steps, steps), nil)
	if len(experiments) != 1 || len(experiments[0].Steps) != 2 {
		t.Fatalf("want one experiment that ends at the panic, got %v", experiments)
	}
	expect(t, panics.Judge(lab, experiments[0]), "error: the child is gone")
}
