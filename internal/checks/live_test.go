package checks_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/disruption"
	"github.com/seatrial/seatrial/internal/checks/panics"
	"github.com/seatrial/seatrial/internal/checks/rollback"
	"github.com/seatrial/seatrial/internal/checks/update"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func live(chk *check.Check, edits ...plan.Edit) checktest.Setup {
	s := checktest.Of(chk, edits...)
	s.Live = true
	return s
}

var isGold = Has("tier", "gold")

func TestAnEditOfALiveApplication(t *testing.T) {
	s := live(update.Check)
	s.Test(t, "correct", Replicates, "passed", "with live pods")
	s.Test(t, "the sample does not run", All(Replicates, GoesDown(0)), "untestable", "the Pod shop-0 of Store shop does not get ready")
	s.Test(t, "it has no pods", Serves, "untestable", "nothing to run")
	s.Test(t, "the application rejects our value", All(Replicates, When(isGold, GoesDown(3))), "refused", "in a fresh resource either")
	s.Test(t, "only the edit ends in a crash loop", All(Replicates, When(Edited, GoesDown(3))), "error: crash loop")
	s.Test(t, "it never gets ready again", All(Replicates, When(Edited, GoesDown(0))), "error: stays down", "runs, and does not get ready")
	s.Test(t, "it fails over", All(Replicates, When(IsLive, Syncs("Service primary", "spec: {selector: {pod: shop-0}}"),
		When(Edited, Syncs("Service primary", "spec: {selector: {pod: shop-1}}")))), "passed")
	s.Test(t, "its list of members falls behind", All(Replicates, When(IsLive, Syncs("ConfigMap members", "data: {peers: 'shop-0,shop-1'}"),
		When(isGold, When(Not(Edited), Syncs("ConfigMap members", "data: {peers: 'shop-0,shop-1,shop-2'}"))))), "error: ConfigMap data")
	neverUpdates := All(Replicates, When(AtFirst, func(c *Cluster) { c.Sync("Deployment app", "spec: {template: {spec: {hostname: ?}}}", c.Spec("tier")) }))
	notYet := All(Fails("not a member yet"), Fails("not a member yet"), Fails("not a member yet"))
	s.Test(t, "errors while it starts excuse nothing", All(neverUpdates, When(IsLive, When(isGold, When(AtFirst, notYet)))), "error: Deployment spec.template.spec.hostname", "with live pods, create the sample; edit it: set spec.tier to \"gold\"] failed")
	s.Test(t, "an observer fails after the edit", All(Replicates, When(IsLive, When(Edited, func(c *Cluster) { c.Record.Unobserved = []string{"no login"} }))), "inconclusive", "after the edit, no login")
	s.Spoil = func(order protocol.Order, t *trace.Trace) {
		if order.Scenario.IsLive() && order.Pace.FastForward && len(order.Scenario) > 1 {
			*t = *tracetest.Run(order.Scenario, All(Replicates, When(Edited, GoesDown(3))))
		}
	}
	s.Test(t, "it needs the delays of its probes", Replicates, "flaky")
}

func TestWhatWasBlockedIsJudgedLive(t *testing.T) {
	asksFirst := func(applies Operator) Operator {
		return All(Replicates, When(AtFirst, Follows), When(IsLive, applies), When(Not(IsLive), Dials))
	}
	s := live(update.Check, checktest.TierEdit, checktest.Edit("spec.tier", "tier: gold", "tier: silver"))
	result := s.Run(t, asksFirst(Follows))
	if result.Expect(t, "waived: blocked"); result.Coverage[len(result.Coverage)-1].Outcome != finding.Effect || len(result.Blocked) > 0 {
		t.Errorf("the coverage is %+v, and blocked %v", result.Coverage, result.Blocked)
	}
	s.Test(t, "and has a bug", asksFirst(Stale), "error: Service metadata.labels; waived: blocked")
	s.Spoil = func(order protocol.Order, t *trace.Trace) {
		if !order.Scenario.IsLive() && len(order.Scenario) > 1 && order.Scenario[1].Verb == scenario.Apply {
			t.Broken = "the operator stopped answering, and was restarted"
		}
	}
	s.Test(t, "and is stuck in its dial", asksFirst(Stale), "error: Service metadata.labels; inconclusive")
}

func TestAFieldBelowAnAbsentParentRunsLive(t *testing.T) {
	s := live(update.Check, checktest.Edit("spec.tier", "extra: {}", "extra: {}, tier: gold"))
	s.Spec = "replicas: 3"
	s.Test(t, "it crashes after the edit", All(Replicates, When(Edited, GoesDown(3))), "error: crash loop")
}

func TestNoImageAndNoDelayThatWasMadeUpRunsLive(t *testing.T) {
	s := live(update.Check, checktest.Edit("spec.tag", "tag: stable, delay: 1", "tag: made-up, delay: 1"), checktest.Edit("spec.delay", "tag: stable, delay: 1", "tag: stable, delay: 173"))
	s.Spoil = func(order protocol.Order, _ *trace.Trace) {
		if resource := order.Scenario.LastResource(); order.Scenario.IsLive() && !reflect.DeepEqual(resource, s.Edits[0].Before) {
			t.Errorf("%v ran live", resource)
		}
	}
	s.Test(t, "update", When(Exists, func(c *Cluster) {
		c.Own(Shop, "Pod shop-0", "spec: {containers: [{name: app, image: ?, readinessProbe: {initialDelaySeconds: ?}}]}", fmt.Sprint("app:", c.Spec("tag")), c.Spec("delay"))
		c.StartPods()
	}), "passed")
}

func TestARealImageThatAnEditBringsRunsLive(t *testing.T) {
	s := live(update.Check, checktest.Edit("spec.exporters", "exporters: 0", "exporters: 1"))
	s.Test(t, "it crashes after the edit", All(Replicates, When(Has("exporters", int64(1)), func(c *Cluster) {
		c.Own(Shop, "Pod exporter", "spec: {containers: [{name: app, image: 'exporter:1.2'}]}")
		c.StartPods()
	}), When(Edited, GoesDown(3))), "error: crash loop")
}

func TestAValueThatTheApplicationRejectsIsTakenBack(t *testing.T) {
	s := live(rollback.Check)
	s.Test(t, "no value is rejected", Replicates, "skipped")
	s.Test(t, "it recovers", All(Replicates, When(isGold, GoesDown(3))), "passed")
	s.Test(t, "the bad pod goes for good", All(Replicates, When(isGold, GoesDown(3)), When(IsLive, When(Edited, When(Not(isGold), Removes("Pod shop-0"))))), "error: stays down", "3 ready")
	s.Test(t, "it does not", All(Replicates, When(Edited, GoesDown(3))), "error: stays down")
}

func TestALiveApplicationComesBack(t *testing.T) {
	after := func(what scenario.Disruption, parts ...Operator) Operator {
		return All(When(func(c *Cluster) bool { return c.Field("Pod shop-0", "status.phase") == "Failed" }, Removes("Pod shop-0")), Replicates,
			When(IsLive, Says("ready: true"), When(func(c *Cluster) bool { return c.Step.Disruption == what }, parts...)))
	}
	s := live(disruption.Check)
	s.Test(t, "correct", after(""), "passed", "with live pods")
	s.Test(t, "a pod stays down", after(scenario.Evict, GoesDown(0)), "error: down after evict")
	s.Test(t, "the status does", after(scenario.DeleteHalf, Says("ready: false")), "error: down after delete-half", "status.ready")
	s.Test(t, "it takes no writes", after(scenario.Crash, Reads(trace.Data{Kept: 16, Refusal: "read only"})), "error: down after crash", "read only")
	s.Test(t, "it starts empty", after(scenario.DeleteAll, Reads(trace.Data{Lost: 16})), "passed")
	s.Edits = []plan.Edit{checktest.Edit("spec.disk", "disk: false", "disk: true")}
	s.Test(t, "only with claims", after(scenario.DeleteAll, When(Has("disk", true), GoesDown(0))), "error: down after delete-all with claims")
}

func TestACrashAfterADisruptionInAScenarioIsThatScenariosAlone(t *testing.T) {
	named, _ := checks.Named("scenario")
	s := checktest.Of(named[0])
	steps := scenario.Create(checktest.TierEdit.Before).Then(scenario.Step{Verb: scenario.Disrupt, Disruption: scenario.Evict})
	s.Also, s.Scenarios = []*check.Check{panics.Check}, []check.Scenario{{Case: check.Case{Scenario: "evict.yaml", Steps: steps}}}
	s.Test(t, "simulated", All(Replicates, On(scenario.Disrupt, Crashes)), "error: evict.yaml step 2", "the operator crashes")
	s.Live = true
	s.Test(t, "live", All(Replicates, When(IsLive, On(scenario.Disrupt, Crashes))), "error: evict.yaml step 2", "with live pods")
}
