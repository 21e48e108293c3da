package runner

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/recording"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

const (
	LeastPatience   = leastPatience
	OutlastingQuiet = outlastingQuiet
)

func (r *Runner) ScreeningPace() protocol.Pace { return r.subjects[0].screening }

func (r *Runner) Chains() (used, wasted int) {
	chains := r.source.(*store).chains
	return chains.used, chains.wasted
}

func CheapestTrigger(sample field.Object, operator tracetest.Operator) scenario.Trigger {
	c := calibration{subject: &subject{Subject: check.Subject{Sample: sample}}, runAll: func(_ protocol.Pace, all ...scenario.Scenario) []*trace.Trace {
		return []*trace.Trace{tracetest.Run(all[0], operator)}
	}}
	trigger, _ := c.cheapestTrigger()
	return trigger
}

// RunOnly is Run with a budget that runs out after so many jobs.
func (r *Runner) RunOnly(ctx context.Context, clusters Clusters, observer Observer, jobs int) (*finding.Result, error) {
	r.source = newStore(r, clusters)
	return r.run(ctx, observer, func(*job) string {
		if jobs--; jobs < 0 {
			return "the budget ran out"
		}
		return ""
	})
}

// PlannedCases are those of the first check, after a run.
func (r *Runner) PlannedCases() []check.Case { return r.plans[0].cases }

// ConfirmLosing confirms one of those with its nth trace lost, and reports whether it has that many.
func (r *Runner) ConfirmLosing(ctx context.Context, c check.Case, nth int) (verdict string, lost bool) {
	r.subjects[0].moreNoise()
	lossy := &losing{source: r.source, nth: int32(nth)}
	r.source = lossy
	j := r.judge(ctx, &task{plan: r.plans[0], c: c}, c, confirmation, 0)
	r.source = lossy.source
	return fmt.Sprintf("%s: %s, lost: %t", outcomeWords[j.outcome], j.reason, j.lost), lossy.asked.Load() >= lossy.nth
}

type losing struct {
	source
	nth   int32
	asked atomic.Int32
}

func (l *losing) unlessLost(t *trace.Trace) *trace.Trace {
	if l.asked.Add(1) == l.nth {
		return lostTrace("the worker died")
	}
	return t
}

func (l *losing) shared(ctx context.Context, of *subject, steps scenario.Scenario) *trace.Trace {
	return l.unlessLost(l.source.shared(ctx, of, steps))
}

func (l *losing) anew(ctx context.Context, of *subject, steps scenario.Scenario, pace protocol.Pace, ask recording.Ask) *trace.Trace {
	return l.unlessLost(l.source.anew(ctx, of, steps, pace, ask))
}
