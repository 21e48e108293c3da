package foreign_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/foreign"
	"github.com/seatrial/seatrial/internal/scenario"
)

func TestForeign(t *testing.T) {
	const all = "error: annotations finalizers labels"
	s := checktest.Of(foreign.Check)
	s.Test(t, "correct", All(Serves, Runs("Deployment app")), "passed")
	s.Test(t, "the child is overwritten", Follows, all, "child: annotations, finalizers, labels.")
	s.Test(t, "annotations alone", All(Serves, Syncs("Service web", "metadata: {annotations: null}")), "error: annotations")
	s.Test(t, "finalizers alone", All(Serves, Syncs("Service web", "metadata: {finalizers: null}")), "error: finalizers")
	s.Test(t, "only when an edit changes the child", When(func(c *Cluster) bool { return c.Field("Service web", "metadata.labels.tier") != c.Spec("tier") }, Follows), all)
	s.Test(t, "a rollout restart", Syncs("Deployment app", "spec: {template: {metadata: {annotations: null}}}"), "error: the mark of kubectl rollout restart")
	s.Test(t, "a crash", All(Follows, On(scenario.Tamper, Crashes)), "inconclusive", "crashed")
}

func TestReplicasAreAnAutoscalersOnlyWhereUnset(t *testing.T) {
	scales := func(unset ...Operator) Operator {
		return func(c *Cluster) {
			if c.Spec("replicas") == nil {
				All(unset...)(c)
			} else {
				c.Sync("Deployment app", "spec: {replicas: ?}", c.Spec("replicas"))
			}
		}
	}
	forces := Syncs("Deployment app", "spec: {replicas: 1}")
	s := checktest.Of(foreign.Check, checktest.ReplicasEdit)
	s.Test(t, "left alone", scales(When(AtFirst, forces)), "passed")
	s.Test(t, "undone", scales(forces), "warning: autoscaled", "spec.replicas: want 2, got 1")
	s.Test(t, "a default in the spec", scales(forces, Syncs(Shop, "spec: {replicas: 1}")), "passed")

	overriding := checktest.Edit("spec.replicas", "clusterSize: 1, replicas: 2", "clusterSize: 1, replicas: 3")
	checktest.Of(foreign.Check, overriding).Test(t, "another field gives the count", scales(forces), "passed")
	described := checktest.ReplicasEdit
	described.HasDefault = true
	checktest.Of(foreign.Check, described).Test(t, "a default in the description", scales(forces), "passed")
}
