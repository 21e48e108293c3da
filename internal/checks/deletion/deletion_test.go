package deletion_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/deletion"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func leaves(name, body string) Operator { return All(Serves, When(Exists, Syncs(name, body))) }

// shares makes the same object for a Store of any name.
func shares(name string) Operator {
	return All(Serves, ForEach(func(c *Cluster, _, _ string) { c.Sync(name, "") }))
}

func TestFinalizers(t *testing.T) {
	const stuck = "error: hangs example.com/cleanup"
	hangs := All(Finalizes(Not(Deleting)), Serves)
	needsChild := All(Finalizes(Not(Lacks("ConfigMap last"))), Serves, func(c *Cluster) { c.Own(Shop, "ConfigMap last", "") })
	s := checktest.Of(deletion.Check)
	s.Test(t, "one that ends", All(Finalizes(), Serves), "passed")
	s.Test(t, "one that hangs", hangs, stuck, "the finalizer example.com/cleanup stays on the Store")
	s.Test(t, "one that needs a child", needsChild, stuck)
	s.Test(t, "a dial that other deletions get past", All(needsChild, Dials), stuck)
	s.Test(t, "one that ends on a timer", All(Finalizes(func(c *Cluster) bool { return c.Step.Verb == scenario.Reconcile }), Serves), "passed")
	s.Test(t, "blocked", All(hangs, When(Deleting, Dials)), "waived: blocked", "shop-client:2181")
	protected := Says("conditions: [{type: Blocked, status: 'True', message: deletion protection is on}]")
	s.Test(t, "protected", All(hangs, When(Deleting, protected)), "waived: refused", "protection")
	s.Test(t, "a phase is no refusal", All(hangs, When(Deleting, Says("phase: Failed"))), stuck, "never ends")
	s.Test(t, "a failure is no refusal", All(hangs, When(Deleting, protected, Fails("no backup"))), stuck, "last error: no backup")
	s.Test(t, "a child's", func(c *Cluster) { c.Own(Shop, "Service web", "metadata: {finalizers: [example.com/lb]}") }, "error: hangs example.com/lb")
}

func TestDeletion(t *testing.T) {
	inForeground := func(c *Cluster) bool { return c.Step.Foreground }
	remakes := func(c *Cluster) { c.Put("Service web", "") }
	s := checktest.Of(deletion.Check)
	s.Test(t, "correct", All(Serves, Runs("Deployment app")), "passed")
	s.Test(t, "a child with no owner", leaves("ConfigMap shop-config", ""), "error: left ConfigMap", "The ConfigMap shop-config stays")
	s.Test(t, "a child that a label ties to it", leaves("ClusterRole reader", "metadata: {labels: {instance: shop}}"), "error: left ClusterRole")
	s.Test(t, "a kept PVC", leaves("PersistentVolumeClaim shop-data", ""), "passed")
	s.Test(t, "a kept password", All(Serves, Generates("Secret shop-login")), "passed")
	s.Test(t, "a kept password under a random name", All(Serves, When(Exists, func(c *Cluster) {
		if len(c.All("Secret")) == 0 {
			c.Put("Secret shop-login-"+tracetest.Random(), "metadata: {generateName: shop-login-}, data: {password: ?}", []byte(tracetest.Random()))
		}
	})), "passed")
	s.Test(t, "kept on purpose", leaves("ConfigMap shop-config", "metadata: {annotations: {helm.sh/resource-policy: keep}}"), "passed")
	s.Test(t, "a shared child", shares("ServiceAccount agent"), "passed")
	s.Test(t, "a shared child whose name happens to hold the sample's", shares("ClusterRole shop-operator-agent"), "passed")
	s.Test(t, "a lease that a restart takes and makes again", All(Serves, When(inForeground, func(c *Cluster) {
		lease := scenario.Ref{Kind: "Lease", Name: "leader"}
		c.Record.Versions = append(c.Record.Versions, trace.Version{Ref: lease, Deleted: true}, trace.Version{Ref: lease, Writer: trace.Operator, Created: true})
	})), "passed")
	s.Test(t, "children made again and again",
		All(Serves, When(func(c *Cluster) bool { return c.Step.Hold.What == scenario.Termination }, remakes)), "warning: remakes", "wins that race")
	s.Test(t, "a child made again by a reconcile that was under way", All(Serves, When(inForeground, remakes), On(scenario.Wait, Removes("Service web"))), "passed")
	s.Test(t, "the name is remembered", When(AtFirst, Serves), "error: again", "the resource gets no Service")
	s.Test(t, "a crash", All(Serves, On(scenario.Delete, Crashes)), "inconclusive", "crashed")

	s.Spoil = func(order protocol.Order, t *trace.Trace) {
		if len(order.Scenario[0].Objects) == 0 || bytes.Contains(order.Scenario[0].Objects[0], []byte("bystander")) {
			*t = trace.Trace{Broken: "the operator stopped answering"}
		}
	}
	s.Test(t, "a broken control does not make a shared child a leak", shares("ConfigMap shared"), "inconclusive", "stopped answering")
}

func TestEachStateIsDeletedBothWays(t *testing.T) {
	_, cases := checktest.Of(deletion.Check, checktest.ImageEdit).Planned(t, All(Serves, Runs("Deployment app")))
	var got []string
	for _, c := range cases {
		if got = append(got, fmt.Sprint(c.Aspect, " ", c.Steps[1].Foreground)); !c.IsWellFormed() {
			t.Errorf("a finding file could not hold %+v", c)
		}
	}
	if want := []string{"ready false", "half-created false", "broken false", "ready true", "half-created true", "broken true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
