package testenv

import (
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// awaitWrites waits until the operator has changed each of the objects in this step and the
// cluster has settled, or else until the timeout. Either way the step has settled, unless the operator crashed.
func (tc *testCluster) awaitWrites(objects []scenario.Ref, quiet, timeout time.Duration) (trace.End, time.Duration) {
	const interval = 20 * time.Millisecond
	// This is wall time, unlike a stepClock, because the operator's own timers run on it.
	deadline := time.Now().Add(timeout)
	for time.Now().Before(deadline) && !tc.operatorExited() && !tc.interceptor.OperatorChanged(objects, tc.namespace) {
		time.Sleep(interval)
		tc.asleep += interval
	}
	// A write just before the deadline still gets time to settle.
	end, pause := tc.settle(settleOptions{quiet: quiet, limit: max(time.Until(deadline), 0) + 4*quiet + interval})
	if end == trace.Unsettled {
		end = trace.Settled
	}
	return end, pause
}
