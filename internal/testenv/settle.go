package testenv

import (
	"cmp"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/testenv/inprocess"
	"github.com/seatrial/seatrial/internal/trace"
)

// stepLimit is how long a step may take on a [stepClock], not counting the quiet time that ends it.
const stepLimit = 30 * time.Second

// settleOptions say when a step has settled.
type settleOptions struct {
	quiet time.Duration
	// limit, if set, replaces the usual time after which the step ends as unsettled.
	limit time.Duration
	// expected, if set, must return true as well, unless the cluster has been idle for maxIdle.
	expected func() bool
	maxIdle  time.Duration
}

// settle waits until nothing new has happened for the quiet time, and returns
// the longest pause after which the operator still changed something.
//
// Only idle time counts: no request is open, and neither the operator nor this
// process, with its watches and controllers, has work to do. So a busy machine
// makes a step longer, and not wrong. What is left to outlast is sleep, as in
// a throttled client or a timed requeue.
func (tc *testCluster) settle(wait settleOptions) (end trace.End, pause time.Duration) {
	interval := min(max(wait.quiet/6, 2*time.Millisecond), 20*time.Millisecond)
	clock, limit := stepClock{used: cpuTime()}, cmp.Or(wait.limit, stepLimit+2*wait.maxIdle+4*wait.quiet)
	var idle, longest time.Duration
	lastProgress := time.Now()
	for last := tc.interceptor.Activity(); clock.elapsed < limit; {
		time.Sleep(interval)
		clock.advance(interval, cpuTime())
		if tc.operatorExited() {
			return trace.Crashed, pause
		}
		process := tc.process.Load()
		busy := inprocess.HasWork() || tc.outside != nil && tc.outside.Busy()
		now := tc.interceptor.Activity()
		if now.Endless {
			break
		}
		// The operator's timers keep running while the machine is busy, so a pause may be longer than the idle time measured.
		asleep := min(time.Since(lastProgress), 2*idle)
		if now.Changes != last.Changes {
			pause = max(pause, longest, asleep)
		}
		switch {
		case now.Progress != last.Progress:
			longest, idle, lastProgress = max(longest, asleep), 0, time.Now()
		case now.Looping && (now.Requests != last.Requests || now.Open > 0 && !busy):
			fallthrough // an operator in a retry loop never gets more idle than this
		case !busy && now.Open == 0 && !now.Syncing && (process == nil || !process.Running()):
			idle += interval
			tc.asleep += interval
		}
		last = now
		if idle >= wait.quiet && (wait.expected == nil || idle >= wait.maxIdle || wait.expected()) {
			return trace.Settled, pause
		}
	}
	return trace.Unsettled, pause
}

// A stepClock runs while this process sleeps or computes, and stands while it is stopped or waits for a core.
type stepClock struct{ elapsed, used time.Duration }

func (c *stepClock) advance(slept, used time.Duration) {
	c.elapsed, c.used = c.elapsed+max(slept, used-c.used), used
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
