package isolation_test

import (
	"fmt"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/isolation"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// selects gives each Store a pod, and a Service with this selector, in which "?" is the name.
func selects(selector string) func(c *Cluster, owner, name string) {
	return func(c *Cluster, owner, name string) {
		short := c.Field(owner, "metadata.name")
		c.Own(owner, "Service "+name, "spec: {selector: {"+selector+"}}", short)
		c.Own(owner, "Deployment "+name, "spec: {replicas: 1, template: {metadata: {labels: {app: store, instance: ?}}}}", short)
		c.Roll("Deployment " + name)
	}
}

var (
	apart          = ForEach(selects("instance: ?"))
	labelsOtherPod = On(scenario.Delete, When(Not(Lacks("Pod bystander-0")), Syncs("Pod bystander-0", "metadata: {labels: {skip: checks}}")))
)

func TestIsolation(t *testing.T) {
	several := func(c *Cluster) bool { return len(c.All("Store")) > 1 }
	s := checktest.Of(isolation.Check)
	s.Test(t, "correct", apart, "passed")
	s.Test(t, "a selector without the name", ForEach(selects("app: store")), "error: selector Service")
	s.Test(t, "one child serves one of them", ForEach(func(c *Cluster, _, name string) { c.Sync("ConfigMap config", "data: {for: ?}", name) }), "error: shares ConfigMap")
	s.Test(t, "it deletes by prefix", All(On(scenario.Delete, Removes("Service shop-two")), apart), "error: deletes Service")
	s.Test(t, "it labels another's pod", All(apart, labelsOtherPod), "error: changes Pod")
	s.Test(t, "a trigger that is copied onto children hides nothing", All(apart, labelsOtherPod, On(scenario.Reconcile,
		When(Not(Lacks("Deployment bystander")), Syncs("Deployment bystander", "metadata: {annotations: {"+scenario.TriggerMark+": now}}")))), "error: changes Pod")
	s.Test(t, "a shared child goes with its first owner", All(apart, ForEach(func(c *Cluster, owner, _ string) {
		if c.Get("ServiceAccount agent") == nil {
			c.Own(owner, "ServiceAccount agent", "")
		}
	})), "error: deletes ServiceAccount")
	s.Test(t, "a shared child that lasts", All(apart, Syncs("ServiceAccount agent", "")), "passed")
	s.Test(t, "a shared child that lists both", All(apart, ForEach(func(c *Cluster, _, name string) { c.Sync("ConfigMap all", "data: {?: listed}", name) })), "passed")
	s.Test(t, "a child that ticks in any case", All(apart, ForEach(func(c *Cluster, owner, name string) {
		c.Own(owner, "ConfigMap "+name, "data: {at: ?}", fmt.Sprint(c.Index))
	})), "passed")
	s.Test(t, "a digest in a shared child", ForEach(func(c *Cluster, _, name string) {
		c.Sync("Deployment proxy", "spec: {template: {metadata: {labels: {sum: ?}}}}", fmt.Sprint(len(name)))
	}), "passed")
	s.Test(t, "a webhook allows only one", All(apart, When(several, Ends(trace.Rejected, "only one"))), "refused", "only one")
	s.Test(t, "a condition allows only one", ForEach(func(c *Cluster, owner, name string) {
		if served := c.All("Service"); len(served) == 0 || served[0] == "Service "+name {
			selects("app: store")(c, owner, name)
		} else {
			c.StatusOf(owner, Refusal)
		}
	}), "waived: refused", "not allowed now")
	s.Test(t, "a singleton says that one already exists", ForEach(func(c *Cluster, owner, name string) {
		if c.PutOnce("ConfigMap config", "data: {for: ?}", name); c.Field("ConfigMap config", "data.for") != name {
			c.StatusOf(owner, "conditions: [{type: Ready, status: 'False', reason: Refused, message: a Store already exists in this namespace}]")
		}
	}), "waived: refused")
	s.Test(t, "it serves one name only", Serves, "skipped")

	named := checktest.Edit("spec.note", "configName: settings", "configName: settings, note: x")
	checktest.Of(isolation.Check, named).Test(t, "the sample itself names the child", ForEach(func(c *Cluster, owner, name string) {
		c.Sync(fmt.Sprint("ConfigMap ", c.Field(owner, "spec.configName")), "data: {for: ?}", name)
	}), "passed")
}

func TestANamesakeInAnotherNamespace(t *testing.T) {
	create := scenario.Applying(checktest.TierEdit.Before)
	s := checktest.Of(isolation.Check)
	s.Cases = []check.Case{{Aspect: "neighbour", Steps: scenario.Scenario{
		{Verb: scenario.Apply, Objects: create.Objects, Namespace: "elsewhere"}, create, {Verb: scenario.Delete, Target: &tracetest.Shop},
	}}}
	s.Test(t, "correct", apart, "passed")
	s.Test(t, "it lists in every namespace", All(apart, On(scenario.Delete, Removes("Pod elsewhere/shop-0"))), "error: deletes Pod")
	s.Test(t, "it watches one namespace", Serves, "skipped")
}

// beyond does something else for a name of more than 40 characters.
func beyond(long func(c *Cluster, owner, name string)) Operator {
	return ForEach(func(c *Cluster, owner, name string) {
		if len(name) > 40 {
			long(c, owner, name)
		} else {
			selects("instance: ?")(c, owner, name)
		}
	})
}

func TestALongName(t *testing.T) {
	const found = "error: long-name"
	s := checktest.Of(isolation.Check)
	s.Test(t, "a child is invalid", beyond(func(c *Cluster, _, name string) {
		c.Invalid("Service "+name, "metadata.name", "must be no more than 63 characters")
	}), found, "A name of 253 characters is accepted")
	s.Test(t, "no pod can be made", beyond(func(c *Cluster, owner, name string) { c.Own(owner, "StatefulSet "+name, "spec: {replicas: 1}") }), found, "(none can be made)")
	s.Test(t, "it silently gets nothing", beyond(func(*Cluster, string, string) {}), found, "(has none)")
	s.Test(t, "refused in a condition", beyond(func(c *Cluster, owner, _ string) { c.StatusOf(owner, Refusal) }), "waived: refused", "not allowed now")
	s.Test(t, "refused in a field", beyond(func(c *Cluster, owner, _ string) { c.StatusOf(owner, "error: the name is too long") }), "waived: refused")

	result, cases := s.Planned(t, beyond(func(c *Cluster, _, _ string) { c.Record.End = trace.Rejected }))
	result.Expect(t, "passed")
	if name := objects.Metadata(cases[len(cases)-1].Steps[0].Objects[0]).Name; len(name) != 40 {
		t.Errorf("the longest name that the schema accepts has 40 characters, not %d", len(name))
	}
}
