package runner_test

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestASampleThatNeverFinishesPassesNothing(t *testing.T) {
	result := run(t, runnerOf(runner.Options{}, "tier"), func(c *cluster, _ protocol.Pace) {
		c.PutOnce("ServiceAccount web", "metadata: {}")
		c.Status("phase: Pending")
	})
	if result.Tallies["update"].Judged > 0 || len(result.Notes) != 1 {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}

func TestATimerThatOnlyOneSpecSetsOffIsOutlasted(t *testing.T) {
	result := run(t, runnerOf(runner.Options{}, "tier"), func(c *cluster, pace protocol.Pace) {
		c.PutOnce("Service web", "metadata: {}")
		if c.Spec("tier") != nil && pace.Quiet < runner.OutlastingQuiet {
			c.Status("phase: Provisioning")
			return
		}
		if c.Spec("tier") != nil {
			c.Put("ConfigMap tier", "data: {tier: ?}", c.Spec("tier"))
		}
		c.Status("phase: Ready")
	})
	if found := onlySymptom(t, result); found.Severity != check.Error || found.Objects[0].Name != "tier" {
		t.Errorf("want the ConfigMap that stays, got %+v", found)
	}
}

func TestASampleThatAlwaysFailsPassesNothing(t *testing.T) {
	const failure = `{"level":"error","msg":"Reconciler error","error":"open plugins: no such file"}`
	for name, lasts := range map[string]bool{"for ever": true, "at first": false} {
		result := run(t, runnerOf(runner.Options{}, "tier"), func(c *cluster, _ protocol.Pace) {
			if c.PutOnce("ServiceAccount web", "metadata: {}"); lasts || c.Index == 0 {
				c.Log(strings.Repeat(failure+"\n", 3))
			}
		})
		noted := len(result.Notes) == 1 && strings.Contains(result.Notes[0], `"open plugins: no such file"`)
		if noted != lasts || (result.Tallies["update"].Judged == 0) != lasts {
			t.Errorf("an error %s gives %s", name, tracetest.JSON(result))
		}
	}
}

func TestASampleThatWaitsForItsApplicationIsJudgedAsFarAsItGot(t *testing.T) {
	result := run(t, runnerOf(runner.Options{Checks: named("update", "deletion")}, "tier"), func(c *cluster, _ protocol.Pace) {
		if c.Own("Store shop", "Service web", ""); c.Get("Store shop") != nil {
			c.Status("phase: Pending")
			c.Record.Dials = []string{"web:8000"}
		}
	})
	if result.Tallies["update"].Judged > 0 || result.Tallies["deletion"].Judged == 0 {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}

func TestAResourceThatEditsNeverFinishIsNotWaitedForEachTime(t *testing.T) {
	var longWaits int
	result := run(t, runnerOf(runner.Options{}, manyFields...), func(c *cluster, pace protocol.Pace) {
		if copies(c); script.Edited(c) {
			c.Status("phase: Pending")
		} else {
			c.Status("phase: Ready")
		}
		if c.Index == 0 && pace.Quiet == runner.OutlastingQuiet {
			longWaits++
		}
	})
	if longWaits == 0 || longWaits > 8 || result.Tallies["update"].Judged < 2*len(manyFields) {
		t.Errorf("%d long waits for %s", longWaits, tracetest.JSON(result.Tallies))
	}
}

func TestATimerThatEveryEditSetsOffIsOutlasted(t *testing.T) {
	result := run(t, runnerOf(runner.Options{}, manyFields...), func(c *cluster, pace protocol.Pace) {
		if script.Edited(c) && pace.Quiet < runner.OutlastingQuiet {
			c.Status("phase: Pending")
			return
		}
		copies(c)
		c.Status("phase: Ready")
	})
	if len(result.Symptoms)+len(result.Flaky) > 0 || result.Tallies["update"].Judged != result.Cases {
		t.Errorf("got %s", tracetest.JSON(result))
	}
}
