package update_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/update"
)

// removals has an edit for each member, which takes it out of the spec.
func removals(members ...string) checktest.Setup {
	s := checktest.Setup{Check: update.Check, Spec: "tier: silver"}
	for _, member := range members {
		name, _, _ := strings.Cut(member, ":")
		s.Edits = append(s.Edits, checktest.Edit("spec."+name, "tier: silver, "+member, "tier: silver"))
	}
	return s
}

// merges copies members from a place in the spec to one in the Deployment, and never takes any out.
func merges(from, into string, members ...string) Operator {
	return func(c *Cluster) {
		c.Sync("Deployment app", "spec: {replicas: 1}")
		for _, member := range members {
			if value := c.Spec(from + member); value != nil {
				c.Sync("Deployment app", fmt.Sprintf(into, member+": ?"), value)
			}
		}
	}
}

func TestOneCauseIsOneFinding(t *testing.T) {
	const (
		inSpec, inPod = "spec: {%s}", "spec: {template: {spec: {%s}}}"
		ofPod         = "error: Deployment spec.template.spec.hostname; error: Deployment spec.template.spec.subdomain"
		ofSpec        = "error: Deployment spec.minReadySeconds; error: Deployment spec.revisionHistoryLimit"
	)
	podFields, mergesPod := removals("hostname: first", "subdomain: second"), merges("", inPod, "hostname", "subdomain")
	overrides := removals("override: {spec: {minReadySeconds: 7}}", "override: {spec: {revisionHistoryLimit: 7}}")
	overrides.Edits[1].Field, overrides.Edits[1].Root = "spec.override.spec", "spec.override.spec"
	lays := merges("override.spec.", inSpec, "minReadySeconds", "revisionHistoryLimit")
	neverPrunes := All(Serves, When(Has("ingress", true), Syncs("Ingress web", "")), When(Has("account", true), Syncs("ServiceAccount app", "")))
	everything := removals("hostname: first", "subdomain: second", "ingress: true", "account: true")
	everything.Edits = append(everything.Edits, checktest.TierEdit)

	for _, test := range []struct {
		name     string
		setup    checktest.Setup
		operator Operator
		findings []string
		says     string
	}{
		{"a merged pod template", podFields, mergesPod, []string{ofPod}, "merges the pod template"},
		{"a kind that is never updated", podFields, When(Lacks("Deployment app"), mergesPod), []string{ofPod}, "The Deployment is made once"},
		{"no pruning", removals("ingress: true", "account: true"), neverPrunes, []string{"error: Ingress left; error: ServiceAccount left"}, "never prunes"},
		{"an overlay", overrides, lays, []string{ofSpec}, "takes out of an override"},
		{"an overlay that is never updated", overrides, When(Lacks("Deployment app"), lays), []string{ofSpec}, "The Deployment is made once"},
		{
			"an overlay of a container",
			checktest.Of(update.Check, checktest.Edit("spec.override",
				"override: {spec: {template: {spec: {containers: [{name: app, workingDir: /data}]}}}}", "override: {spec: {template: {spec: {containers: [{name: app}]}}}}")),
			func(c *Cluster) {
				const app = "spec: {template: {spec: {containers: [{name: app%s}]}}}"
				if strings.Contains(fmt.Sprint(c.Spec("override")), "workingDir") {
					c.Put("Deployment app", fmt.Sprintf(app, ", workingDir: /data"))
				}
				c.PutOnce("Deployment app", fmt.Sprintf(app, ""))
			},
			[]string{"error: Deployment spec.template.spec.containers.workingDir"}, "takes out of an override",
		},
		{
			"a kind that only gets additions is not made once", removals("minReadySeconds: 7", "revisionHistoryLimit: 7"),
			merges("", inSpec, "minReadySeconds", "revisionHistoryLimit"), strings.Split(ofSpec, "; "), "stays in spec.minReadySeconds",
		},
		{
			"unrelated bugs", everything, All(mergesPod, neverPrunes, func(c *Cluster) { c.PutOnce("ConfigMap c", "data: {tier: ?}", c.Spec("tier")) }),
			[]string{"error: ConfigMap data", ofPod, "error: Ingress left; error: ServiceAccount left"}, "The ConfigMap is made once",
		},
	} {
		t.Run(test.name, func(t *testing.T) { test.setup.Run(t, test.operator).ExpectFindings(t, test.findings, test.says) })
	}
}
