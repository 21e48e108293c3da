package runner_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

type manyClusters struct{ checktest.Clusters }

func (manyClusters) Size() int { return 32 }

func TestWaitsForATimerOverlapAndChangeNoVerdict(t *testing.T) {
	for name, isReconciled := range map[string]func(*cluster) bool{
		"with a timer": func(c *cluster) bool { return c.Step.Verb != scenario.Apply },
		"with none":    func(c *cluster) bool { return c.Step.Verb == scenario.Reconcile },
	} {
		t.Run(name, func(t *testing.T) {
			late := func(c *cluster, pace protocol.Pace) {
				if c.Index == 0 || isReconciled(c) {
					correct(c, pace)
				}
			}
			var waits atomic.Int32
			second, overlap := context.WithTimeout(t.Context(), time.Minute)
			defer overlap()
			scripted := checktest.Paced(late)
			got := must(runnerOf(runner.Options{}, "tier", "team").Run(t.Context(), manyClusters{func(order protocol.Order) *trace.Trace {
				if len(order.Scenario[len(order.Scenario)-1].Until) > 0 {
					if waits.Add(1) == 2 {
						overlap()
					}
					<-second.Done()
				}
				return scripted(order)
			}}, checktest.Unobserved{}))
			if !errors.Is(second.Err(), context.Canceled) {
				t.Error("no second wait began during the first")
			}
			want := run(t, runnerOf(runner.Options{}, "tier", "team"), late)
			got.Spent = want.Spent
			expectSame(t, want, got)
		})
	}
}
