package runner_test

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func editsTier(order protocol.Order) bool {
	return len(order.Scenario) > 1 && strings.Contains(string(tracetest.JSON(order.Scenario[1])), "tier")
}

func lose(t *trace.Trace) {
	*t = trace.Trace{Broken: "the worker died", Lost: true}
}

func TestALostConfirmationIsSaidAndIsNotFlaky(t *testing.T) {
	result := must(runnerOf(runner.Options{}, "tier").Run(t.Context(), troubled(stale, func(order protocol.Order, got *trace.Trace) {
		if order.Pace.NewProcess && order.Canary != nil {
			lose(got)
		}
	}), checktest.Unobserved{}))
	if result.Lost != "the worker died" || len(result.Flaky)+len(result.Symptoms) > 0 || result.Inconclusive == 0 {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}

func TestALostCalibrationEndsTheRun(t *testing.T) {
	_, err := runnerOf(runner.Options{}, "tier").Run(t.Context(), troubled(correct, func(order protocol.Order, got *trace.Trace) {
		if len(order.Scenario) > 1 {
			lose(got)
		}
	}), checktest.Unobserved{})
	if err == nil || !strings.Contains(err.Error(), "the worker died") {
		t.Errorf("got %v", err)
	}
}

func TestABrokenTraceIsMadeAgain(t *testing.T) {
	var broken sync.Map
	result := must(runnerOf(runner.Options{}, "tier").Run(t.Context(), troubled(stale, func(order protocol.Order, got *trace.Trace) {
		if _, before := broken.LoadOrStore(string(tracetest.JSON([]any{order.Scenario, order.Pace})), true); !before {
			got.Broken = "cleaning up failed"
		}
	}), checktest.Unobserved{}))
	if onlySymptom(t, result); result.Inconclusive > 0 {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}

func TestACrashThatRecursIsNeverFlaky(t *testing.T) {
	var edits atomic.Int32
	result := run(t, runnerOf(runner.Options{Checks: named("update", "panic")}, manyFields...), func(c *cluster, pace protocol.Pace) {
		if copies(c); !pace.NewProcess && pace.Children > 0 && c.Index == 1 && edits.Add(1)%7 == 0 {
			c.Record.End, c.Record.Reason = trace.Crashed, "exit status 1"
		}
	})
	if f := onlySymptom(t, result); !f.Replay.Intermittent || len(f.Fields) > 0 || result.Inconclusive > 0 {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}

func TestAHangThatShowsOnlyInTheNextCaseIsPutDownToItsOwn(t *testing.T) {
	for _, name := range manyFields[:3] { // some edit of these comes in the middle of a chain
		var culprit int
		result := must(runnerOf(runner.Options{Checks: named("update", "panic")}, manyFields...).Run(t.Context(), troubled(func(c *cluster, _ protocol.Pace) { copies(c) },
			func(order protocol.Order, got *trace.Trace) {
				got.HungAfter, culprit = culprit, 0
				switch {
				case !strings.Contains(string(tracetest.JSON(order.Scenario[1:])), `"spec":{"`+name+`"`):
				case order.Pace.NewProcess:
					got.Broken, got.Hung = "the operator stopped answering", true
				default:
					culprit = order.Serial
				}
			}), checktest.Unobserved{}))
		if f := onlySymptom(t, result); !strings.Contains(f.Message, "hangs") || !slices.Equal(f.Fields, []string{"spec." + name}) {
			t.Errorf("%s: got %q for %v", name, f.Message, f.Fields)
		}
	}
}

func TestAHangInAChainOfEditsIsPutDownToItsOwnField(t *testing.T) {
	name := manyFields[0]
	result := must(runnerOf(runner.Options{Checks: named("update", "panic")}, manyFields...).Run(t.Context(), troubled(func(c *cluster, _ protocol.Pace) { copies(c) },
		func(order protocol.Order, got *trace.Trace) {
			if strings.Contains(string(tracetest.JSON(order.Scenario[1:])), `"spec":{"`+name+`"`) {
				got.Broken, got.Hung = "the operator stopped answering", true
			}
		}), checktest.Unobserved{}))
	if f := onlySymptom(t, result); len(f.Fields) != 1 || f.Fields[0] != "spec."+name {
		t.Errorf("got %v", f.Fields)
	}
}

func TestACheckIsNotCalledInapplicableInHaste(t *testing.T) {
	result := run(t, runnerOf(runner.Options{Checks: named("ready")}, "tier"), func(c *cluster, pace protocol.Pace) {
		c.Own("Store shop", "Deployment web", "spec: {template: {spec: {containers: [{name: web}]}}}")
		if c.Roll("Deployment web"); pace.Quiet >= runner.LeastPatience {
			c.Status("conditions: [{type: Ready, status: 'True'}]")
		}
	})
	if len(result.Skipped) > 0 || len(result.Symptoms) != 1 || result.Symptoms[0].Check != "ready" {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}

type lastProgress struct {
	checktest.Unobserved
	atomic.Pointer[runner.Progress]
}

func (l *lastProgress) Progress(p runner.Progress) { l.Store(&p) }

func TestTheCountsAddUp(t *testing.T) {
	var last lastProgress
	result := must(runnerOf(runner.Options{Checks: checks.All()}, "tier", "team", "fixed").Run(t.Context(), checktest.Paced(func(c *cluster, pace protocol.Pace) {
		if stale(c, pace); c.Spec("fixed") != nil {
			c.Record.End, c.Record.Reason = trace.Rejected, "not allowed"
		}
	}), &last))
	if want := (runner.Progress{Done: result.Cases, Total: result.Cases, Findings: len(finding.Group(result.Symptoms))}); *last.Load() != want || result.Refused == 0 {
		t.Errorf("the progress ends with %+v, want %+v", last.Load(), want)
	}
	for name, tally := range result.Tallies {
		if tally.Judged == 0 && tally.Reason == "" || tally.Judged < tally.Cases-tally.Refused-tally.Inconclusive {
			t.Errorf("%s has %+v", name, tally)
		}
	}
}

func TestNoVerdictRestsOnALostTrace(t *testing.T) {
	leaves := func(c *cluster) { c.PutOnce("ConfigMap shared", "data: {image: ?}", c.Spec("image")) }
	tried := 0
	for _, chk := range checks.All() {
		chk = new(*chk)
		chk.Diagnose = nil // the verdict stands without it
		// Each judgement is made again and again, with another of its traces lost each time.
		r := runnerOf(runner.Options{Checks: []*check.Check{chk}}, "image")
		run(t, r, unpaced(script.All(script.Serves, script.Runs("Deployment app"), leaves)))
		for _, c := range r.PlannedCases() {
			for nth := 1; ; nth++ {
				verdict, lost := r.ConfirmLosing(t.Context(), c, nth)
				if !lost {
					break
				}
				if tried++; verdict != "inconclusive: the worker died, lost: true" {
					t.Errorf("%s %s, with trace %d lost: %s", chk.Name, c.Aspect, nth, verdict)
				}
			}
		}
	}
	if tried < 50 {
		t.Errorf("only %d traces were lost", tried)
	}
}

func TestABrokenControlDoesNotMakeASharedChildALeak(t *testing.T) {
	shares := unpaced(script.All(script.Serves, func(c *cluster) { c.PutOnce("ConfigMap shared", "") }))
	options := runner.Options{Checks: named("deletion")}
	if result := run(t, runnerOf(options, "tier"), shares); len(result.Symptoms)+result.Inconclusive > 0 || result.Cases == 0 {
		t.Errorf("with a whole control, got %s", tracetest.JSON(result))
	}
	result := must(runnerOf(options, "tier").Run(t.Context(), troubled(shares, func(order protocol.Order, got *trace.Trace) {
		if order.Pace.Children > 0 && !slices.ContainsFunc(order.Scenario, func(step scenario.Step) bool { return step.Verb == scenario.Delete }) {
			got.Broken = "the operator stopped answering"
		}
	}), checktest.Unobserved{}))
	if len(result.Symptoms) > 0 || result.Results[0].Verdict != "inconclusive" || result.Results[0].Reason != "the operator stopped answering" {
		t.Errorf("with a broken control, got %s", tracetest.JSON(result))
	}
}

func TestAPlanDoesNotCallAFieldAbsentForALostTrace(t *testing.T) {
	result := must(runnerOf(runner.Options{Checks: named("rollback")}, "nodeSelector").Run(t.Context(), troubled(unpaced(script.Runs("Deployment app")),
		func(order protocol.Order, got *trace.Trace) {
			if order.Pace.Children > 0 {
				lose(got)
			}
		}), checktest.Unobserved{}))
	if len(result.Skipped) != 1 || !strings.Contains(result.Skipped[0].Reason, "the worker died") || result.Lost == "" {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}

func TestRollbackFindsItsFieldThoughTheEditEndedTooSoon(t *testing.T) {
	result := run(t, runnerOf(runner.Options{Checks: named("rollback")}, "image"), func(c *cluster, pace protocol.Pace) {
		if c.Index != 1 || pace.NewProcess {
			script.Runs("Deployment app")(c)
		}
	})
	if len(result.Skipped) > 0 || result.Cases == 0 {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}

func TestNoCauseRestsOnABrokenTrace(t *testing.T) {
	control := scenario.Create(tracetest.Store("control: yes"))
	diagnosing := *named("update")[0]
	diagnosing.Diagnose = func(env check.Env, _ check.Case, _ check.Violation) (check.Cause, bool) {
		return check.Cause{Name: "merges"}, env.Explore(control) != nil
	}
	for _, broken := range []string{"", "the operator stopped answering"} {
		found := onlySymptom(t, must(runnerOf(runner.Options{Checks: []*check.Check{&diagnosing}}, "tier").Run(t.Context(), troubled(stale, func(order protocol.Order, got *trace.Trace) {
			if strings.Contains(string(tracetest.JSON(order.Scenario)), "control") {
				got.Broken = broken
			}
		}), checktest.Unobserved{})))
		if (found.Cause.ID == "") != (broken != "") {
			t.Errorf("with a control that is broken by %q, the cause is %+v", broken, found.Cause)
		}
	}
}
