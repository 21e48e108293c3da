package rbac_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/rbac"
	"github.com/seatrial/seatrial/internal/checks/upgrade"
	"github.com/seatrial/seatrial/internal/finding"
)

func denied(verb, permission string) Operator { return func(c *Cluster) { c.Deny(verb, permission) } }

func TestRBAC(t *testing.T) {
	for _, test := range []struct {
		name       string
		operator   Operator
		want, says string
	}{
		{"a watch", denied("watch", "poddisruptionbudgets.policy"), "error: poddisruptionbudgets.policy",
			"- apiGroups:\n  - policy\n  resources:\n  - poddisruptionbudgets\n  verbs:\n  - list\n  - watch"},
		{"a logged error", All(denied("get", "secrets"), Fails("secrets is forbidden")), "error: secrets", "does not let it get secrets"},
		{"a write that klog complains of", All(denied("create", "deployments/scale.apps"), Logs("E0102 03:04:05 deployments is forbidden")),
			"error: deployments/scale.apps", "- deployments/scale"},
		{"granted", func(c *Cluster) { c.Deny("get", "secrets").Granted = true }, "error: secrets", "get secrets"},
		{"an escalation", func(c *Cluster) {
			d := c.Deny("create", "roles.rbac.authorization.k8s.io")
			d.Granted, d.Error = true, `attempting to grant RBAC permissions not currently held: {APIGroups:[""], Resources:["pods"], Verbs:["get" "list"]}`
		}, "error: roles.rbac.authorization.k8s.io", "resources:\n  - pods\n  verbs:\n  - get\n  - list"},
		{"only for one field", When(Has("tier", "gold"), denied("watch", "nodes")), "error: nodes", "fields: [spec.tier]"},
		{"a probe", denied("list", "nodes"), "warning: nodes", "It goes on without"},
		{"a probe that is logged as news", All(denied("list", "nodes"), Logs("INFO nodes is forbidden, going on")), "warning: nodes", "It goes on without"},
		{"a probe beside another error", All(denied("list", "nodes"), Logs("ERROR no quorum")), "warning: nodes", "It goes on without"},
		{"an optional write that is shrugged off", All(slices.Repeat([]Operator{
			denied("create", "servicemonitors.monitoring.coreos.com"), Logs("INFO no monitoring, going on"), Says("phase: Ready"),
		}, 3)...), "warning: servicemonitors.monitoring.coreos.com", "It goes on without"},
		{"an access review", func(c *Cluster) { c.Deny("watch", "nodes").Asked = true }, "warning: nodes", "asks whether it may watch nodes"},
		{"verbs of several cases", All(denied("get", "secrets"), When(IsEdit, denied("patch", "secrets"))), "warning: secrets", "- get\n  - patch"},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := checktest.Of(rbac.Check).Run(t, All(Serves, test.operator))
			result.Expect(t, test.want, test.says)
			isGranted := slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, "ran as if it had them") })
			if isGranted != strings.HasPrefix(test.want, "error") {
				t.Errorf("only what the operator needs is granted, got the notes %q", result.Notes)
			}
		})
	}
}

func TestACaseWithADenialIsNoPass(t *testing.T) {
	s := checktest.Of(rbac.Check)
	s.Test(t, "allowed", Serves, "passed")
	result := s.Run(t, All(Serves, denied("list", "nodes")))
	if slices.ContainsFunc(result.Results, func(c finding.CaseResult) bool { return c.Passed }) {
		t.Error(result.Text())
	}
}

func TestThePreviousReleasesRoleIsNotJudged(t *testing.T) {
	s := checktest.Of(rbac.Check)
	s.Also, s.Previous = []*check.Check{upgrade.Check}, All(Serves, denied("watch", "nodes"))
	s.Run(t, Serves).Expect(t, "passed")
}
