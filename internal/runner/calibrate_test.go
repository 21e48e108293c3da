package runner_test

import (
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestCheapestTrigger(t *testing.T) {
	for name, test := range map[string]struct {
		operator func(*cluster)
		want     scenario.Trigger
	}{
		"it answers none": {func(*cluster) {}, scenario.Restart},
		"it only logs":    {func(c *cluster) { c.Log("reconciling") }, scenario.Touch},
		"it filters out a touch": {func(c *cluster) {
			if c.Step.Trigger == scenario.Annotation {
				c.Put("Service web", "")
			}
		}, scenario.Annotation},
		"a retry falls on each touch": {func(c *cluster) {
			if c.Step.Trigger == scenario.Touch || c.Step.Trigger == scenario.DecoyService {
				c.Put("Service web", "")
			}
		}, scenario.DecoyService},
		"another controller keeps logging": {func(c *cluster) {
			if c.Log("the pod is not ready"); c.Step.Trigger == scenario.DecoyService {
				c.Put("Service web", "")
			}
		}, scenario.DecoyService},
	} {
		if got := runner.CheapestTrigger(tracetest.Store(""), test.operator); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestASleepThatNoTriggerCutsShortIsWaitedFor(t *testing.T) {
	const sleep = 1500 * time.Millisecond
	for hurried, wantTriggers := range map[string]bool{
		"conditions: [{type: Consistent, status: 'False', reason: NotFound, message: no instance has answered}]": false,
		"conditions: [{type: Consistent, status: 'False', reason: Checking}]":                                    false,
		"conditions: [{type: Consistent, status: 'True', reason: Checking}]":                                     true,
		"conditions: [{type: Consistent, status: 'True'}], phase: Setting up":                                    false,
	} {
		r := runnerOf(runner.Options{}, "tier")
		result := run(t, r, func(c *cluster, pace protocol.Pace) {
			stale(c, pace)
			if pace.Quiet < sleep {
				c.Status(hurried)
				return
			}
			c.Record.Pause = sleep
			c.Status("conditions: [{type: Consistent, status: 'True'}]")
		})
		if pace := r.ScreeningPace(); pace.Triggers > 0 != wantTriggers || result.Refused > 0 {
			t.Errorf("with %q, the pace is %+v, and %d cases count as refused", hurried, pace, result.Refused)
		}
		onlySymptom(t, result)
	}
}

func TestASampleThatCannotBeTested(t *testing.T) {
	for want, s := range map[string]operator{
		"rejects the sample: no": func(c *cluster, _ protocol.Pace) { c.Record.End, c.Record.Reason = trace.Rejected, "no" },
		"never converges":        func(c *cluster, _ protocol.Pace) { c.Record.End = trace.Unsettled },
		"changes nothing":        func(*cluster, protocol.Pace) {},
		"log:\n    bad (secret)": func(c *cluster, _ protocol.Pace) { c.Log("bad from-the-sample") },
	} {
		if _, err := runnerOf(runner.Options{}, "tier").Run(t.Context(), checktest.Paced(s), checktest.Unobserved{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
