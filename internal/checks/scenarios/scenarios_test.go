package scenarios_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/restart"
	"github.com/seatrial/seatrial/internal/checks/scenarios"
	"github.com/seatrial/seatrial/internal/checks/update"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func expecting(t *testing.T, expectation string) checktest.Setup {
	steps := scenario.Edit(checktest.TierEdit.Before, checktest.TierEdit.After)
	if err := yaml.UnmarshalStrict([]byte("["+expectation+"]"), &steps[1].Expect); err != nil {
		t.Fatal(err)
	}
	s := checktest.Of(scenarios.Beside())
	s.Scenarios = []check.Scenario{{Case: check.Case{Scenario: "gold.yaml", Steps: steps}}}
	return s
}

func TestExpectations(t *testing.T) {
	const fails = "error: gold.yaml step 2"
	waitsLong := func(c *Cluster) bool { return len(c.Step.Until) > 0 }
	ports := All(Follows, Syncs("Service web", "spec: {ports: [{name: a, port: 1}, {name: b, port: 2}]}"))
	for _, test := range []struct {
		name, expect string
		operator     Operator
		want, says   string
	}{
		{"a part of an object", "object: {kind: Service, metadata: {labels: {tier: gold}}}", Follows, "passed", ""},
		{"another value", "object: {kind: Service, metadata: {labels: {tier: gold}}}", Stale, fails, "metadata.labels.tier: want gold, got silver"},
		{"another name", "object: {kind: Service, metadata: {name: admin}}", Follows, fails, "the Service is missing"},
		{"a part of a list", "object: {kind: Service, spec: {ports: [{port: 2}]}}", ports, "passed", ""},
		{"an item that is not there", "object: {kind: Service, spec: {ports: [{name: a, port: 2}]}}", ports, fails, "spec.ports"},
		{"an empty list", "object: {kind: Service, spec: {ports: []}}", ports, fails, "spec.ports"},
		{"null for what is absent", "object: {kind: Service, metadata: {labels: {old: null}}}", Follows, "passed", ""},
		{"null for what is there", "object: {kind: Service, metadata: {labels: {tier: null}}}", Follows, fails, "got gold"},
		{"an empty object", "object: {kind: Service, spec: {ports: [{name: a, extra: {}}]}}", ports, fails, "spec.ports"},
		{"an event", "object: {kind: Event, reason: Fixed}", All(Follows, Warns("Fixed", "no")), "passed", ""},
		{"a timer", "object: {kind: Service, metadata: {labels: {tier: gold}}}", All(Stale, When(waitsLong, Follows)), "passed", ""},
		{"a rule", "rule: \"children[0].metadata.labels.tier == 'gold'\"", Follows, "passed", ""},
		{"a rule that does not hold", "rule: \"children[0].metadata.labels.tier == 'gold'\"", Stale, fails, "got silver"},
		{"a rule with no value", "rule: \"self.status.phase == 'Ready'\"", Follows, fails, "has no value"},
		{"a warning excuses nothing", "object: {kind: Service, metadata: {labels: {tier: gold}}}", All(Stale, When(IsEdit, Warns("Fixed", "no"))), fails, ""},
	} {
		expecting(t, test.expect).Test(t, test.name, test.operator, test.want, test.says)
	}
}

func TestAFindingIsJudgedByItsOwnCheck(t *testing.T) {
	_, planned := checktest.Of(update.Check).Planned(t, Follows)
	c := planned[0]
	c.Check, c.Scenario = "update", "old.yaml"
	s := checktest.Of(scenarios.Beside(update.Check))
	s.Scenarios = []check.Scenario{{Case: c}}
	s.Test(t, "it stays fixed", Follows, "passed")
	s.Test(t, "it is back", Stale, "error: old.yaml Service metadata.labels", "The scenario old.yaml fails")
}

func TestFaultsRunThroughAScenarioThatAsks(t *testing.T) {
	inPairs := When(Exists, Serves, func(c *Cluster) {
		if c.Spec("tier") == "platinum" && c.Get("Service admin") == nil {
			c.Own(Shop, "Service admin", "")
			c.Own(Shop, "Ingress admin", "")
		}
	})
	s := checktest.Of(restart.Check)
	s.Scenarios = []check.Scenario{{Case: check.Case{Scenario: "top.yaml", Steps: scenario.Edit(checktest.TierEdit.Before, tracetest.Store("tier: platinum"))}}}
	s.Test(t, "it does not ask", inPairs, "passed")
	s.Scenarios[0].Faults = []string{"restart"}
	s.Test(t, "it asks", inPairs, "error: Ingress absent")
}

func TestACostlyRuleKeepsTheRunFromPassing(t *testing.T) {
	result := expecting(t, "rule: '"+strings.Repeat("lists.range(100).all(n, ", 4)+"n >= 0))))'").Run(t, Follows)
	if !strings.Contains(result.Misconfigured, "step 2 of the scenario gold.yaml") {
		t.Errorf("got %q:\n%s", result.Misconfigured, result.Text())
	}
}

func TestAStepThatMeetsNothingKeepsTheRunFromPassing(t *testing.T) {
	s := expecting(t, "object: {kind: Service}")
	steps := s.Scenarios[0].Case.Steps
	steps[1] = scenario.Step{Verb: scenario.Tamper, Removes: []scenario.Ref{tracetest.RefTo("Service wbe")}, Expect: steps[1].Expect}
	if result := s.Run(t, Follows); !strings.Contains(result.Misconfigured, "wbe does not exist") {
		t.Errorf("got %q:\n%s", result.Misconfigured, result.Text())
	}
}
