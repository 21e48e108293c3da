package data_test

import (
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/data"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

var (
	loses  = Reads(trace.Data{Kept: 11, Lost: 5, Read: "no such key"})
	isMute = Reads(trace.Data{Unreadable: 16, Read: "wrong password", Refusal: "wrong password"})
)

func holds(what scenario.Held) func(*Cluster) bool {
	return func(c *Cluster) bool { return c.Step.Hold.What == what }
}

func evicts(c *Cluster) bool { return c.Step.Disruption == scenario.Evict }

func TestEdits(t *testing.T) {
	s := checktest.Of(data.Check)
	s.Test(t, "simulated pods", Replicates, "skipped", "needs --pods live")
	s.Live, s.Previous = true, Replicates
	s.Test(t, "correct", Replicates, "passed", "delete every other pod", "kill the operator after", "upgrade the operator")
	s.Test(t, "no commands", All(Replicates, func(c *Cluster) { c.Record.Data = nil }), "skipped", "no commands under data")
	s.Test(t, "commands that never work", All(Replicates, isMute), "untestable", "do not work on Store shop: wrong password")
	s.Test(t, "a rolling update loses it, with a crash or without", All(Replicates, When(IsEdit, loses)), "error: rolling update", "want 16 keys, got 5 are gone", "[spec.tier]")
	s.Test(t, "no key was read", All(Replicates, When(IsEdit, Reads(trace.Data{}))), "inconclusive", "no keys to read")
	s.Test(t, "only a crash does", All(Replicates, When(func(c *Cluster) bool { return c.Step.Fault != nil }, loses)), "error: crash")
	s.Test(t, "an upgrade does", All(Replicates, On(scenario.Upgrade, loses)), "error: upgrade")
	s.Test(t, "an edit locks clients out", All(Replicates, When(IsEdit, isMute)), "error: rolling update", "cannot be read")
	s.Test(t, "the value does, also on create", All(Replicates, When(Has("tier", "gold"), isMute)), "inconclusive", "in a fresh resource either")
	s.Test(t, "it answers a stranger as it does for no key", All(Replicates, When(Has("tier", "gold"), When(Later, Reads(trace.Data{Lost: 16})), When(AtFirst, isMute))), "inconclusive", "in a fresh resource either")
	s.Test(t, "the rollout stalls, and the old pods answer", All(Replicates, When(IsEdit, GoesDown(3))), "inconclusive", "is down")
	s.Test(t, "the application is down", All(Replicates, When(Has("tier", "gold"), isMute, GoesDown(3))), "inconclusive", "is down")
}

func TestScaling(t *testing.T) {
	s := checktest.Setup{Check: data.Check, Live: true, Spec: "replicas: 3"}
	s.Edits = []plan.Edit{checktest.Edit("spec.replicas", "replicas: 3", "replicas: 1")}
	s.Test(t, "the user asks for fewer", All(Replicates, When(Has("replicas", int64(1)), loses)), "passed")
	s.Test(t, "up", All(Replicates, When(IsEdit, When(Has("replicas", int64(4)), loses))), "error: scaling up")
	s.Test(t, "and down", All(Replicates, When(IsEdit, When(Has("replicas", int64(3)), loses))), "error: scaling down")
}

func TestAnotherClaimIsEmptyByRight(t *testing.T) {
	s := checktest.Of(data.Check, checktest.Edit("spec.claim", "claim: first", "claim: second"))
	s.Live = true
	s.Test(t, "named", All(Replicates, When(Exists, func(c *Cluster) {
		c.Remove("Pod disk")
		c.Own(Shop, "Pod disk", "spec: {containers: [{name: app, image: app}], volumes: [{name: data, persistentVolumeClaim: {claimName: ?}}]}", c.Spec("claim"))
		c.StartPods()
	}), When(IsEdit, loses)), "passed")
}

func TestALossWithAPodNeedsProofThatTheDataWasStillThere(t *testing.T) {
	s := checktest.Of(data.Check)
	s.Live = true
	s.Test(t, "no other pod had it", All(Replicates, When(evicts, loses)), "passed")
	s.Test(t, "a replica had it", All(Replicates, When(evicts, When(Not(holds(scenario.Pods)), loses))), "error: evict", "A replica or a claim had it")
	s.Test(t, "the control never ends", All(Replicates, When(evicts, loses, When(IsLive, When(holds(scenario.Pods), Ends(trace.Unsettled, "busy"))))), "inconclusive", "the control run")
	byOperator := All(Replicates, When(evicts, When(Not(holds(scenario.Operator)), loses)))
	s.Test(t, "with no claim, to stop the operator proves nothing", byOperator, "passed")
	s.Edits = []plan.Edit{checktest.Edit("spec.disk", "disk: false", "disk: true")}
	s.Test(t, "a claim had it", byOperator, "error: evict", "set spec.disk to true")
}

func TestTheLongestSilenceIsReported(t *testing.T) {
	s := checktest.Of(data.Check)
	s.Live = true
	result := s.Run(t, All(Replicates, When(evicts, Reads(trace.Data{Kept: 16, Downtime: 2500 * time.Millisecond}))))
	result.Expect(t, "passed", "an edit 0.0 s", "evict 2.5 s")
}
