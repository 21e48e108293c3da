package runner_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestACorrectOperatorPasses(t *testing.T) {
	result := run(t, runnerOf(runner.Options{Checks: checks.All()}, "tier", "team"), func(c *cluster, _ protocol.Pace) {
		for _, store := range c.All("Store") {
			name := fmt.Sprintf("Service %.40s-web", strings.TrimPrefix(store, "Store "))
			c.Own(store, name, labels, c.Field(store, "spec.tier"), c.Field(store, "spec.team"))
		}
	})
	if len(result.Symptoms)+len(result.Flaky)+result.Refused+result.Inconclusive > 0 || result.Tallies["update"].Judged == 0 || result.Stopped != "" {
		t.Errorf("got %s", tracetest.JSON(result))
	}
	for _, name := range []string{"drift", "foreign", "churn", "deletion", "restart", "rbac", "isolation"} {
		if result.Tallies[name].Judged == 0 {
			t.Errorf("%s judged nothing", name)
		}
	}
	if !slices.ContainsFunc(result.Skipped, func(s finding.Skipped) bool { return s.Check == "ready" }) || result.Tallies["ready"].Judged > 0 {
		t.Errorf("with no workload, ready must be skipped and not pass: %+v", result.Skipped)
	}
}

func TestOneCauseIsOneFindingWithAStableID(t *testing.T) {
	for seed := range uint64(3) {
		found := onlySymptom(t, run(t, runnerOf(runner.Options{Cases: plan.Options{Seed: seed}}, "tier", "team"), stale))
		if !slices.Equal(found.Fields, []string{"spec.team", "spec.tier"}) || len(found.Objects) != 2 || len(found.Cases) != 2 {
			t.Errorf("want two fields, and both Services as one case shows them, got %+v", found)
		}
		// Users keep ids, so this one must not change with a release either.
		if found.ID != "update-f9d03646" {
			t.Errorf("seed %d gives the id %s", seed, found.ID)
		}
	}
}

func TestTwoCausesAreTwoFindings(t *testing.T) {
	result := run(t, runnerOf(runner.Options{}, "tier", "note"), func(c *cluster, pace protocol.Pace) {
		stale(c, pace)
		c.PutOnce("ConfigMap c", "data: {note: ?}", c.Spec("note"))
	})
	if len(result.Symptoms) != 2 {
		t.Errorf("got %s", tracetest.JSON(result.Symptoms))
	}
}

func TestWhatANewProcessDoesNotRepeatIsFlaky(t *testing.T) {
	result := run(t, runnerOf(runner.Options{}, "tier"), func(c *cluster, pace protocol.Pace) {
		if pace.NewProcess || c.Index == 0 {
			correct(c, pace)
		}
	})
	if len(result.Symptoms) > 0 || len(result.Flaky) == 0 || result.Flaky[0].Field != "spec.tier" {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}

func TestALateFieldIsWaitedForOnceAndHidesNoOther(t *testing.T) {
	var waits atomic.Int32
	result := run(t, runnerOf(runner.Options{}, "tier", "team"), func(c *cluster, _ protocol.Pace) {
		if c.TimerFired() {
			waits.Add(1)
		}
		if c.PutOnce("Service web", labels, c.Spec("tier"), c.Spec("team")); c.Step.Verb == scenario.Reconcile {
			c.Sync("Service web", labels, c.Spec("tier"), c.Field("Service web", "metadata.labels.team"))
		}
	})
	got := map[check.Severity][]string{}
	for _, f := range result.Symptoms {
		got[f.Severity] = append(got[f.Severity], f.Fields...)
	}
	if !slices.Equal(got[check.Warning], []string{"spec.tier"}) || !slices.Equal(got[check.Error], []string{"spec.team"}) {
		t.Errorf("want spec.tier late and spec.team stale, got %v", got)
	}
	if waits.Load() != 1 {
		t.Errorf("%d long waits", waits.Load())
	}
}

func TestADenialThatOnlyANewProcessMeetsIsFound(t *testing.T) {
	for lucky := range int32(12) {
		var creates atomic.Int32
		result := run(t, runnerOf(runner.Options{Checks: named("rbac")}, "tier", "team"), func(c *cluster, pace protocol.Pace) {
			// After the calibration, one quick case happens to be the first of a process.
			if correct(c, pace); c.Index == 0 && (pace.NewProcess && c.Step.OwnRole || pace.Children > 0 && creates.Add(1) == lucky+1) {
				c.Record.Denials = []trace.Denial{{Request: trace.Request{Verb: "list", Resource: "pods", Code: 403, Error: "forbidden"}}}
			}
		})
		if creates.Load() > lucky && len(result.Symptoms) != 1 {
			t.Errorf("denied in create %d: %d findings", lucky, len(result.Symptoms))
		}
	}
}

func TestACheckWhoseCasesAreAllVacuousSaysSo(t *testing.T) {
	vacuous := *named("update")[0]
	vacuous.Judge = func(check.Env, check.Case) check.Verdict { return check.Verdict{} }
	if result := run(t, runnerOf(runner.Options{Checks: []*check.Check{&vacuous}}, "tier"), correct); len(result.Skipped) != 1 {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}

func TestAFindingIsShrunk(t *testing.T) {
	result := run(t, runnerOf(runner.Options{Checks: named("panic")}, "tier"), func(c *cluster, pace protocol.Pace) {
		if correct(c, pace); c.Spec("tier") != nil {
			c.Log("panic: no such tier")
		}
	})
	if steps := onlySymptom(t, result).Steps; len(steps) != 1 || !strings.HasPrefix(steps[0], "create the sample, but set spec.tier") {
		t.Errorf("a create is enough, got %q", steps)
	}
}

func TestAChildThatComesOnlyAfterTriggersIsTestedToo(t *testing.T) {
	result := run(t, runnerOf(runner.Options{}, "tier"), func(c *cluster, pace protocol.Pace) {
		if c.Put("ConfigMap first", ""); c.Step.Verb == scenario.Reconcile || pace.Triggers > 0 {
			stale(c, pace)
		}
	})
	if found := onlySymptom(t, result); found.Objects[0].Path != "metadata.labels.tier" {
		t.Errorf("got %+v", found)
	}
}

func TestCoverage(t *testing.T) {
	options := runner.Options{Cases: plan.Options{Focus: []string{"spec.tier", "spec.note", "spec.fixed", "spec.quorum"}}}
	result := run(t, runnerOf(options, "tier", "note", "fixed", "quorum", "other"), func(c *cluster, _ protocol.Pace) {
		switch {
		case c.Spec("fixed") != nil:
			c.Record.End, c.Record.Reason = trace.Rejected, "not allowed"
		case c.Index > 0 && c.Spec("quorum") != c.Field("ConfigMap c", "data.quorum"):
			if c.Step.Verb == scenario.Apply {
				c.Record.Dials = []string{"shop-client:2181"}
			}
		default:
			c.Put("ConfigMap c", "data: {tier: ?, quorum: ?}", c.Spec("tier"), c.Spec("quorum"))
		}
	})
	for _, want := range []finding.Coverage{
		{Field: "spec.tier", Outcome: finding.Effect},
		{Field: "spec.note", Outcome: finding.NoEffect},
		{Field: "spec.fixed", Outcome: finding.Refused, Reason: "not allowed"},
		{Field: "spec.quorum", Outcome: finding.Inconclusive, Reason: "the operator first needs an answer from shop-client:2181", BlockedOn: "shop-client:2181"},
		{Field: "spec.other", Outcome: finding.Untried, Reason: "outside --focus"},
	} {
		if want.Kind = "Store"; !slices.Contains(result.Coverage, want) {
			t.Errorf("no %v in %v", want, result.Coverage)
		}
	}
	if len(result.Symptoms) > 0 || result.Refused == 0 || result.Cases != result.Tallies["update"].Judged+result.Refused+result.Inconclusive {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}

func TestARunThatStopsEarlySaysWhy(t *testing.T) {
	result := run(t, runnerOf(runner.Options{Budget: time.Nanosecond}, "tier"), stale)
	if result.Cases > 0 || !slices.Contains(result.Coverage, finding.Coverage{Kind: "Store", Field: "spec.tier", Outcome: finding.Untried, Reason: "the budget ran out"}) {
		t.Errorf("past the deadline, got %s", tracetest.JSON(result))
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	result = must(runnerOf(runner.Options{}, "tier").Run(ctx, checktest.Paced(func(c *cluster, pace protocol.Pace) {
		if stale(c, pace); c.Spec("tier") != nil {
			interrupt()
		}
	}), checktest.Unobserved{}))
	if !result.Interrupted || result.Stopped == "" || len(result.Symptoms)+len(result.Flaky) > 0 {
		t.Errorf("after an interrupt, got %s", tracetest.JSON(result))
	}
}

func TestHarmToANeighbourThatComesSlowlyIsFound(t *testing.T) {
	result := run(t, runnerOf(runner.Options{Checks: named("isolation")}, "tier"), func(c *cluster, pace protocol.Pace) {
		for _, store := range c.All("Store") {
			c.Own(store, fmt.Sprintf("Service %.40s-web", strings.TrimPrefix(store, "Store ")), labels, "a", "b")
		}
		if c.Step.Verb == scenario.Delete && pace.Quiet >= runner.LeastPatience {
			c.Remove("Service bystander-web")
		}
	})
	if f := onlySymptom(t, result); !strings.Contains(f.Message, "deletes a Service") {
		t.Errorf("got %s", f.Message)
	}
}

func TestACrashOverANeighbourIsFound(t *testing.T) {
	result := run(t, runnerOf(runner.Options{Checks: named("isolation", "panic")}, "tier"), func(c *cluster, _ protocol.Pace) {
		for _, store := range c.All("Store") {
			c.Own(store, fmt.Sprintf("Service %.40s-web", strings.TrimPrefix(store, "Store ")), labels, "a", "b")
		}
		if c.Get("Store bystander") != nil {
			c.Record.End, c.Record.Reason = trace.Crashed, "exit status 2"
		}
	})
	if f := onlySymptom(t, result); f.Check != "panic" {
		t.Errorf("got %s", f.Message)
	}
}

func TestAnEditBetweenTwoTimesOrUIDsIsJudged(t *testing.T) {
	for name, values := range map[string][2]string{
		"time": {"2031-04-17T08:30:00Z", "2031-05-19T09:45:00Z"},
		"UID":  {"3f2b8c1e-5d4a-4b6f-9a70-1c2d3e4f5a61", "3f2b8c1e-5d4a-4b6f-9a70-1c2d3e4f5a62"},
	} {
		t.Run(name, func(t *testing.T) {
			setup := checktest.Setup{Check: named("update")[0], Edits: []plan.Edit{checktest.Edit("spec.at", "at: '"+values[0]+"'", "at: '"+values[1]+"'")}}
			// Its own stamp differs from step to step, and stays noise.
			write := func(put func(*cluster, string, string, ...any)) tracetest.Operator {
				return func(c *cluster) {
					at := strings.Replace(c.Spec("at").(string), "T", " ", 1)
					put(c, "ConfigMap c", "data: {note: ?}", fmt.Sprintf("at %s, written 2026-01-01T00:00:%02dZ", at, c.Index))
				}
			}
			setup.Run(t, write((*cluster).PutOnce)).Expect(t, "error: ConfigMap data", "got at "+strings.Replace(values[0], "T", " ", 1))
			result := setup.Run(t, write((*cluster).Put))
			if result.Expect(t, "passed"); !slices.Contains(result.Coverage, finding.Coverage{Kind: "Store", Field: "spec.at", Outcome: finding.Effect}) {
				t.Errorf("the field has no effect: %v", result.Coverage)
			}
		})
	}
}
