package churn_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/churn"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// ticks writes a value that differs from step to step.
func ticks(name, body string) Operator {
	return func(c *Cluster) { c.Sync(name, body, fmt.Sprint(c.Index)) }
}

func spins(c *Cluster) {
	for i := range 12 {
		c.Sync("ConfigMap c", "data: {n: ?}", fmt.Sprint(i))
	}
}

func TestChurn(t *testing.T) {
	s := checktest.Of(churn.Check)
	s.Test(t, "correct", Serves, "passed")
	s.Test(t, "a value ticks", ticks("ConfigMap c", "data: {at: ?}"), "error: endless ConfigMap", "keeps changing the ConfigMap")
	s.Test(t, "pods roll", ticks("Deployment app", "spec: {template: {metadata: {labels: {at: ?}}}}"), "error: endless Deployment", "Each change replaces its pods")
	s.Test(t, "a list flips", func(c *Cluster) {
		c.Sync("Service web", "spec: {externalIPs: ?}", [][]string{{"a", "b"}, {"b", "a"}}[c.Index%2])
	}, "error: endless Service", "keeps changing the Service")
	s.Test(t, "a child is made anew", All(Removes("Service web"), Serves), "error: endless Service", "keeps making or deleting a Service")
	s.Test(t, "it never converges", All(spins, Ends(trace.Unsettled, "")), "error: endless ConfigMap")
	s.Test(t, "it never converges, with nothing to blame", All(Serves, Ends(trace.Unsettled, "")), "inconclusive", "never converged")
	s.Test(t, "idle writes", Follows, "warning: idle-writes", "change nothing: 1 in each reconcile")
	early := s
	early.Spoil = func(order protocol.Order, t *trace.Trace) {
		if len(t.Steps) > 2 && !order.Pace.NewProcess {
			t.Steps[2].Requests = nil
		}
	}
	early.Test(t, "idle writes, in a reconcile that outlasts its step while screening", Follows, "warning: idle-writes")

	s.Test(t, "a heartbeat in status", All(Serves, func(c *Cluster) { c.Status("beat: ?", c.Index) }), "passed")
	s.Test(t, "a lease", All(Serves, ticks("Lease lead", "spec: {holderIdentity: ?}")), "passed")
	s.Test(t, "a leader's ConfigMap", All(Serves, ticks("ConfigMap lead", "metadata: {annotations: {control-plane.alpha.kubernetes.io/leader: ?}}")), "passed")
	s.Test(t, "events", All(Serves, ticks("Event e", "message: ?")), "passed")
	isAnnotation := func(c *Cluster) bool { return c.Step.Trigger == scenario.Annotation }
	s.Test(t, "the trigger is copied to a child", All(Serves, When(isAnnotation, ticks("Service web", "metadata: {annotations: {trigger: ?}}"))), "passed")
	s.Test(t, "one late write", All(Serves, When(Later, Syncs("ConfigMap c", ""))), "passed")
	s.Test(t, "reviews and dry runs", All(Serves, func(c *Cluster) {
		c.Request(trace.Request{Verb: "create", Resource: "tokenreviews", Code: http.StatusCreated})
		c.Request(trace.Request{Verb: "patch", Resource: "services", DryRun: true, Code: http.StatusOK})
	}), "passed")
	s.Test(t, "a serving certificate is issued at each start",
		All(Serves, When((*Cluster).Restarted, ticks("Secret operator-system/webhook-cert", "stringData: {cert: ?}"))), "passed")
}

func TestScalingUpKeepsThePods(t *testing.T) {
	s := checktest.Of(churn.Check, checktest.ReplicasEdit)
	s.Test(t, "correct", Runs("StatefulSet db"), "passed")
	s.Test(t, "the count is in the template", func(c *Cluster) {
		c.Sync("StatefulSet db", "spec: {replicas: ?, template: {metadata: {labels: {of: ?}}}}", c.Spec("replicas"), fmt.Sprint(c.Spec("replicas")))
		c.Roll("StatefulSet db")
	}, "warning: scaled-up", "spec.template.metadata.labels.of: want 1, got 3")
}

func TestChurnFollowsUpAnEditWithManyWrites(t *testing.T) {
	s := checktest.Of(churn.Check, checktest.TierEdit, checktest.Edit("spec.options", "tier: silver", "tier: silver, options: {key: value}"))
	s.Test(t, "one write", Serves, "passed")
	s.Test(t, "many writes", All(Serves, When(Has("options.key", "value"), spins)), "error: endless ConfigMap", "fields: [spec.options]")
}

func TestAMapThatBecomesAListIsTriedWithManyKeys(t *testing.T) {
	s := checktest.Of(churn.Check, checktest.TierEdit, checktest.Edit("spec.options", "options: {a: x}", "options: {a: x, b: z}"))
	lists := func(shuffles bool, beside string) Operator {
		return func(c *Cluster) {
			options, _ := c.Spec("options").(field.Object)
			keys := slices.Sorted(maps.Keys(options))
			if shuffles && len(keys) > 2 && c.Index%2 == 0 {
				slices.Reverse(keys)
			}
			c.Sync("ConfigMap c", "data: {keys: ?, "+beside+": x}", strings.Join(keys, " "))
		}
	}
	s.Test(t, "sorted", All(Serves, lists(false, "other")), "passed")
	// The finding keeps every key: with fewer, a replay could pass by chance.
	s.Test(t, "in the map's order", All(Serves, lists(true, "other")), "error: endless ConfigMap", "fields: [spec.options]", "want a b ba bb bc bd be bf")
	s.Test(t, "in an object that has the key as well", All(Serves, lists(true, "b")), "error: endless ConfigMap")
	_, cases := s.Planned(t, All(Serves, func(c *Cluster) { c.Sync("ConfigMap c", "data: ?", c.Spec("options")) }))
	if slices.ContainsFunc(cases, func(c check.Case) bool { return strings.Contains(string(field.Encode(c.Steps.LastResource())), `"ba"`) }) {
		t.Error("a map that stays a map has no order, and is tried all the same")
	}
}

func TestACaseWithNoRestIsInconclusive(t *testing.T) {
	s := checktest.Of(churn.Check)
	s.Cases = []check.Case{{Aspect: "at-rest", Steps: scenario.Create(checktest.TierEdit.Before)}}
	s.Run(t, Serves).Expect(t, "inconclusive", "no rest")
}
