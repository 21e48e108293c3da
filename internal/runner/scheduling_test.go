package runner_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// buggyFields are those of the operator buggy.
var buggyFields = strings.Fields("tier image team late extra fixed quorum panics nodes note")

// buggy has a bug, a refusal or an excuse for nearly every field, and for most checks.
func buggy(c *cluster, _ protocol.Pace) {
	if c.Spec("fixed") != nil {
		c.Record.End, c.Record.Reason = trace.Rejected, "not allowed"
		return
	}
	if c.Spec("panics") != nil {
		script.Crashes(c)
		return
	}
	if c.Spec("nodes") != nil {
		c.Deny("get", "nodes")
	}
	script.All(script.Serves, script.Runs("Deployment app"), script.Says("phase: Ready"))(c)
	if !script.Exists(c) {
		return
	}
	c.PutOnce("Service admin", labels, c.Spec("tier"), c.Spec("team"))
	if c.Spec("extra") != nil {
		c.Own(script.Shop, "ConfigMap extra", "")
	}
	if !script.IsEdit(c) {
		c.Own(script.Shop, "ConfigMap late", "data: {late: ?}", c.Spec("late"))
	}
	if c.Get("ConfigMap quorum") != nil && c.Spec("quorum") != c.Field("ConfigMap quorum", "data.quorum") {
		script.Dials(c)
	} else {
		c.Own(script.Shop, "ConfigMap quorum", "data: {quorum: ?}", c.Spec("quorum"))
	}
}

// delayed are several clusters that each take a while.
type delayed struct {
	runner.Clusters
	idle   chan struct{}
	delays []time.Duration
}

func (d delayed) Size() int { return cap(d.idle) }

func (d delayed) Record(ctx context.Context, order protocol.Order) *trace.Trace {
	d.idle <- struct{}{}
	defer func() { <-d.idle }()
	time.Sleep(d.delays[order.Serial%len(d.delays)])
	return d.Clusters.Record(ctx, order)
}

func TestSchedulingChangesNothing(t *testing.T) {
	options := runner.Options{Checks: checks.All()}
	want := run(t, runnerOf(options, buggyFields...), buggy)
	if len(want.Symptoms) < 5 || len(want.Waived) == 0 || want.Refused == 0 {
		t.Fatalf("too little to compare: %s", tracetest.JSON(want))
	}
	rapid.Check(t, func(rt *rapid.T) {
		clusters := delayed{Clusters: checktest.Paced(buggy), idle: make(chan struct{}, rapid.IntRange(1, 16).Draw(rt, "clusters"))}
		for _, delay := range rapid.SliceOfN(rapid.SampledFrom([]time.Duration{0, 0, 0, 1, 5, 40}), 7, 31).Draw(rt, "milliseconds") {
			clusters.delays = append(clusters.delays, delay*time.Millisecond)
		}
		expectSame(rt, want, must(runnerOf(options, buggyFields...).Run(t.Context(), clusters, checktest.Unobserved{})))
	})
}

func TestAnInterruptAtAnyTimeEndsTheRun(t *testing.T) {
	for _, at := range []int{1, 3, 6, 20, 60, 120} {
		ctx, interrupt := context.WithCancel(t.Context())
		result, err := runnerOf(runner.Options{Checks: checks.All()}, buggyFields...).Run(ctx, interrupting(ctx, interrupt, at), checktest.Unobserved{})
		if interrupt(); err != nil || !result.Interrupted || result.Lost != "" {
			t.Errorf("at order %d, got %v and %s", at, err, tracetest.JSON(result))
		}
	}
}

// interrupting are clusters for buggy that lose every trace from one order on, as real ones do after an interrupt.
func interrupting(ctx context.Context, interrupt func(), at int) checktest.Clusters {
	return troubled(buggy, func(order protocol.Order, got *trace.Trace) {
		if order.Serial == at {
			interrupt()
		}
		if ctx.Err() != nil {
			lose(got)
		}
	})
}
