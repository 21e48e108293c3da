package ready_test

import (
	"fmt"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/ready"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// A rollout is what an operator can see of its DaemonSet.
type rollout struct {
	generation                      any
	observed, updated, podsAreReady bool
}

func truth(is bool) string { return map[bool]string{true: "True", false: "False"}[is] }

// reporting has one DaemonSet, which obeys the step's hold.
func reporting(report func(*Cluster, rollout)) Operator {
	return func(c *Cluster) {
		hold := c.Step.Hold.What
		c.Put("DaemonSet agent", "spec: {template: {spec: {containers: [{name: a, image: ?}]}}}", c.Spec("image"))
		if hold == "" || hold == scenario.Pods {
			c.Write(trace.Node, tracetest.Object(fmt.Sprint("Pod agent-", c.Spec("image")),
				"metadata: {ownerReferences: [{kind: DaemonSet}]}, status: {conditions: [{type: Ready, status: ?}]}", truth(hold == "")))
		}
		report(c, rollout{c.Field(Shop, "metadata.generation"), hold != scenario.Controller, hold != scenario.Rollout, hold != scenario.Pods})
	}
}

func TestReady(t *testing.T) {
	const (
		plain      = "conditions: [{type: Ready, status: ?}]"
		generation = "conditions: [{type: Ready, status: ?, observedGeneration: ?}]"
		available  = "conditions: [{type: Available, status: ?, observedGeneration: ?}]"
		prefixed   = "nodeStatus: {nodeConditionType: StoreReady, nodeConditionStatus: ?}"
		nested     = "cluster: {conditions: [{type: Ready, status: ?}]}"
		tooEarly   = "error: old-generation DaemonSet"
	)
	for _, test := range []struct {
		name   string
		report func(*Cluster, rollout)
		want   string
		cases  int
	}{
		{"correct", func(c *Cluster, r rollout) {
			c.Status(generation, truth(r.observed && r.updated && r.podsAreReady), r.generation)
		}, "passed", 2},
		{"reads old counts", func(c *Cluster, r rollout) { c.Status(generation, truth(r.updated && r.podsAreReady), r.generation) }, tooEarly, 2},
		{"reads old counts into a phase", func(c *Cluster, r rollout) {
			c.Status("phase: ?", map[bool]string{true: "Running", false: "NotReady"}[r.updated && r.podsAreReady])
		}, tooEarly, 2},
		{"truthfully carries the old generation", func(c *Cluster, r rollout) { c.Status(generation, truth(r.podsAreReady), 1) }, "passed", 2},
		{"is not yet rewritten", func(c *Cluster, r rollout) {
			if r.observed {
				c.Status(plain, truth(r.updated && r.podsAreReady))
			}
		}, "passed", 2},
		{"means serving", func(c *Cluster, r rollout) {
			c.Status(generation, truth(r.podsAreReady || r.generation != int64(1)), r.generation)
		}, "passed", 2},
		{"means that all pods are ready", func(c *Cluster, r rollout) { c.Status(plain, truth(r.podsAreReady)) }, "passed", 2},
		{"is available while all pods are ready", func(c *Cluster, r rollout) { c.Status(available, truth(r.podsAreReady), r.generation) }, "passed", 2},
		{"is available by old counts", func(c *Cluster, r rollout) { c.Status(available, truth(r.updated && r.podsAreReady), r.generation) }, tooEarly, 2},
		{"is always ready", func(c *Cluster, _ rollout) { c.Status(plain, "True") }, "error: no-pod-ready", 2},
		{"is always deployed", func(c *Cluster, _ rollout) { c.Status("phase: Deployed") }, "passed", 1},
		{"counts pods that are not ready", func(c *Cluster, _ rollout) { c.Status("readyReplicas: 3") }, "error: no-pod-ready", 1},
		{"is correct under prefixed keys", func(c *Cluster, r rollout) { c.Status(prefixed, truth(r.observed && r.updated && r.podsAreReady)) }, "passed", 2},
		{"reads old counts under prefixed keys", func(c *Cluster, r rollout) { c.Status(prefixed, truth(r.updated && r.podsAreReady)) }, tooEarly, 2},
		{"reads old counts into nested conditions", func(c *Cluster, r rollout) { c.Status(nested, truth(r.updated && r.podsAreReady)) }, tooEarly, 2},
		{"has a part that needs no pod", func(c *Cluster, _ rollout) { c.Status(nested, "True") }, "passed", 1},
		{"reports no readiness", func(c *Cluster, _ rollout) { c.Status("replicas: 3") }, "skipped", 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := checktest.Of(ready.Check, checktest.Edit("spec.image", "image: a", "image: b")).Run(t, reporting(test.report))
			if result.Expect(t, test.want); result.Cases != test.cases {
				t.Errorf("got %d cases, want %d", result.Cases, test.cases)
			}
		})
	}
	checktest.Of(ready.Check).Test(t, "has no workload", All(Serves, Says("ready: true")), "skipped", "has no Deployment")
}
