package drift_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/drift"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

const neverRepaired = "error: Service deleted; error: Service edited"

func TestDrift(t *testing.T) {
	once := When(AtFirst, Serves)
	s := checktest.Of(drift.Check)
	s.Test(t, "correct", All(Serves, Runs("Deployment app")), "passed")
	s.Test(t, "made once", once, neverRepaired, "A deleted Service never comes back")
	s.Test(t, "only the ports are copied", func(c *Cluster) {
		c.PutOnce("Service web", WebService, "silver")
		c.Sync("Service web", "spec: {ports: [{port: 80, targetPort: 8080}]}")
	}, "error: Service edited", "spec.selector.app: want shop, got edited-by-hand")
	s.Test(t, "an image stays", func(c *Cluster) { c.PutOnce("Deployment app", WebWorkload, 1, "app:1") }, "error: Deployment edited", "want app:1, got edited-by-hand")
	s.Test(t, "late", All(once, On(scenario.Reconcile, Serves)), "warning: late", "until something else causes a reconcile")
	s.Test(t, "on time, but it loses a conflict", All(once, On(scenario.Reconcile, Serves), On(scenario.Tamper, func(c *Cluster) { c.Conflict("Service web") })), "passed")
	s.Test(t, "a generated password", All(Serves, When(AtFirst, Generates("Secret login"))), "passed")
	s.Test(t, "a Secret that follows from the spec",
		When(AtFirst, func(c *Cluster) { c.Put("Secret login", "data: {user: ?}", []byte("admin")) }), "error: Secret deleted; error: Secret edited")
	s.Test(t, "a Job and a PVC", All(Serves, When(AtFirst, Syncs("Job setup", ""), Syncs("PersistentVolumeClaim data", ""))), "passed")
	s.Test(t, "a pod that runs once", All(Serves, When(AtFirst, Syncs("Pod bootstrap", "spec: {restartPolicy: Never}, status: {phase: Succeeded}"))), "passed")
	keepsTwo := func(c *Cluster) {
		for range 2 - len(c.All("Template")) {
			c.Own(Shop, "Template member-"+tracetest.Random(), "metadata: {generateName: member-}")
		}
	}
	s.Test(t, "generated names", keepsTwo, "passed", "delete Template member-*")
	s.Test(t, "generated names, made once", When(AtFirst, keepsTwo), "error: Template deleted")
	s.Test(t, "blocked", All(once, On(scenario.Tamper, Dials)), "waived: blocked", "shop-client:2181")
	isDamaged := func(c *Cluster) bool {
		return c.Get("Service web") == nil || bytes.Contains(tracetest.JSON(c.Get("Service web")), []byte(scenario.Tampered))
	}
	s.Test(t, "refused", All(once, When(isDamaged, Says(Refusal))), "waived: refused", "not allowed now")
	s.Test(t, "a condition that any reconcile sets", All(once, When(Later, Says(Refusal))), neverRepaired)
	s.Test(t, "a crash", All(once, On(scenario.Tamper, Crashes)), "inconclusive", "crashed")
	s.Test(t, "a retry that comes by chance hides no late repair", func(c *Cluster) {
		c.Memory["backed off"] = c.Memory["backed off"] || c.Step.Long
		if Dials(c); c.Step.Verb == scenario.Reconcile || !c.Memory["backed off"] {
			Serves(c)
		}
	}, "warning: late")
}

func TestAChildThatNoSampleOwnsIsTheFirstOnes(t *testing.T) {
	s := checktest.Of(drift.Check)
	s.Other = tracetest.Object("Template base", "spec: {}")
	result := s.Run(t, All(Serves, When(AtFirst, Syncs("ConfigMap shared", ""))))
	result.Expect(t, "error: ConfigMap deleted")
	if len(result.Skipped) != 1 || result.Skipped[0].Kind != "Template" {
		t.Errorf("want the second sample to have nothing to test, got %v", result.Skipped)
	}
}

func TestCausesOfDrift(t *testing.T) {
	const edited = "error: ConfigMap edited; error: Service edited"
	keeps := func(isCurrent func(c *Cluster, name string) bool) Operator {
		return func(c *Cluster) {
			for name, body := range map[string]string{"ConfigMap c": "data: {tier: silver}", "Service web": "spec: {selector: {app: shop}}"} {
				if !isCurrent(c, name) {
					c.Put(name, "metadata: {annotations: {spec-hash: f00d}}, "+body)
				}
			}
		}
	}
	makesBoth := All(Syncs("Service web", ""), Syncs("ServiceAccount agent", ""))
	isIncomplete := func(c *Cluster) bool { return c.Get("Service web") == nil || c.Get("ServiceAccount agent") == nil }
	for _, test := range []struct {
		name     string
		operator Operator
		findings []string
		says     string
	}{
		{"a stored hash", keeps(func(c *Cluster, name string) bool { return c.Field(name, "metadata.annotations.spec-hash") == "f00d" }), []string{edited}, "compares a hash"},
		{"a hash that decides nothing", keeps(func(c *Cluster, name string) bool { return c.Get(name) != nil }), strings.Split(edited, "; "), "never undone"},
		{
			"one failure", All(When(AtFirst, makesBoth), When(isIncomplete, Fails("empty quorum configuration"))),
			[]string{"error: Service deleted; error: ServiceAccount deleted"}, "last error: empty quorum configuration",
		},
		{
			"two failures", All(When(AtFirst, makesBoth), When(Lacks("Service web"), Fails("no address")), When(Lacks("ServiceAccount agent"), Fails("no token"))),
			[]string{"error: Service deleted", "error: ServiceAccount deleted"}, "no token",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			checktest.Of(drift.Check).Run(t, test.operator).ExpectFindings(t, test.findings, test.says)
		})
	}
}
