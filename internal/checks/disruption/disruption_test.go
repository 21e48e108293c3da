package disruption_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/disruption"
	"github.com/seatrial/seatrial/internal/checks/panics"
	"github.com/seatrial/seatrial/internal/scenario"
)

const pod = "Pod shop-0"

func makesPod(c *Cluster) {
	if c.Get(pod) == nil {
		c.Own(Shop, pod, "spec: {containers: [{name: app, image: app}]}")
	}
	c.StartPods()
}

func hasFailed(c *Cluster) bool { return c.Field(pod, "status.phase") == "Failed" }

func isReady(c *Cluster) bool {
	conditions, _ := c.Field(pod, "status.conditions").([]any)
	return len(conditions) > 0 && conditions[0].(map[string]any)["status"] == "True"
}

func TestDisruption(t *testing.T) {
	heals := All(When(hasFailed, Removes(pod)), makesPod)
	reports := func(c *Cluster) { c.Status("ready: ?", isReady(c)) }
	listsPeers := func(c *Cluster) { c.Own(Shop, "ConfigMap peers", "data: {peer: ?}", c.Field(pod, "status.podIP")) }
	s := checktest.Of(disruption.Check)
	s.Test(t, "correct", All(Serves, heals, listsPeers, reports), "passed")
	s.Test(t, "a pod that has ended counts", makesPod, "error: fewer pods", "stays as Failed", "want 1 ready, got 0 ready")
	s.Test(t, "the same, and the status says so", All(makesPod, reports), "warning: fewer pods")
	s.Test(t, "it gives such a pod some seconds", All(When(func(c *Cluster) bool { return c.TimerFired() }, heals), makesPod), "passed")
	s.Test(t, "it waits for its application first", All(When(hasFailed, Dials), makesPod), "waived: blocked")
	s.Test(t, "it lists its peers once", All(heals, When(Lacks("ConfigMap peers"), listsPeers)), "error: ConfigMap old address", "keeps a pod's old address")
	s.Test(t, "once ready, always ready", All(heals, When(isReady, reports)), "error: stays ready", "status.ready")
	s.Test(t, "ready with no pod from the start is for the check ready", All(heals, Says("ready: true")), "passed")
	s.Test(t, "it fails over", All(heals, When(AtFirst, Syncs("Service primary", "spec: {selector: {pod: shop-0}}")),
		On(scenario.Disrupt, Syncs("Service primary", "spec: {selector: {pod: shop-1}}"), Syncs(pod, "metadata: {labels: {role: replica}}"))), "passed")
	s.Test(t, "a name that only begins like a pod's is no failover", All(heals, When(AtFirst, Syncs("Service web", "spec: {selector: {app: shop-0a}}")),
		On(scenario.Disrupt, Syncs("Service web", "spec: {selector: {app: shop-0b}}"))), "error: Service spec.selector")
	s.Test(t, "it notes each restart", All(heals, Serves, On(scenario.Disrupt, Syncs("Service web", "metadata: {annotations: {healed: once}}"))), "passed")
	s.Test(t, "it takes a failed write for done", func(c *Cluster) {
		if generation := c.Field(Shop, "metadata.generation"); Exists(c) && c.Field(Shop, "status.done") != generation {
			When(func(c *Cluster) bool { return c.Step.Hold.What != scenario.APIServer }, Serves)(c)
			c.Status("done: ?", generation)
		}
	}, "error: Service metadata.labels", "API server was away")
	crashesInOutage := All(heals, Serves, When(func(c *Cluster) bool { return c.Step.Hold.What == scenario.APIServer }, Crashes))
	s.Test(t, "it crashes", crashesInOutage, "error: crash exit status #", "was away during an edit, the operator crashes")
	withPanic := s
	withPanic.Also = []*check.Check{panics.Check}
	if got := withPanic.Run(t, crashesInOutage); len(got.Symptoms) != 1 {
		t.Errorf("the check panic blames an input too:\n%s", got.Text())
	}
	s.Test(t, "nothing to disrupt", Says("phase: Done"), "skipped", "has no pods")

	s.Run(t, All(When(AtFirst, makesPod), (*Cluster).StartPods)).ExpectFindings(t, []string{"error: fewer pods"})
}
