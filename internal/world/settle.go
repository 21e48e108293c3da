package world

import (
	"runtime/metrics"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/trial"
)

// stepLimit is how long a step may go on by a [stepClock], beyond the quiet that ends it.
const stepLimit = 30 * time.Second

// waiting says what a step waits for.
type waiting struct {
	quiet time.Duration
	// expected, if set, must hold as well, or else the world be idle for patience.
	expected func() bool
	patience time.Duration
}

// settle waits until nothing new has happened for the quiet time, and returns
// the longest pause after which the operator still changed something.
//
// Only idle time counts: no request is open, and neither the operator nor this
// process, with its watches and controllers, has work to do. So a busy machine
// makes a step longer, and not wrong. What is left to outlast is sleep, as in
// a throttled client or a timed requeue.
func (w *world) settle(wait waiting) (end trial.End, pause time.Duration) {
	interval := min(max(wait.quiet/6, 2*time.Millisecond), 20*time.Millisecond)
	clock, limit := stepClock{used: cpuTime()}, stepLimit+2*wait.patience+4*wait.quiet
	var idle, longest time.Duration
	lastNews := time.Now()
	for last := w.gate.Activity(); clock.elapsed < limit; {
		time.Sleep(interval)
		clock.advance(interval, cpuTime())
		process := w.process.Load()
		if process != nil {
			if _, exited := process.Exited(); exited {
				return trial.Crashed, pause
			}
		}
		busy := goroutinesAtWork()
		now := w.gate.Activity()
		if now.Thrashing {
			break
		}
		// A timer runs on while the machine is busy, so it may be longer than the idle time that it showed.
		asleep := min(time.Since(lastNews), 2*idle)
		if now.Changes != last.Changes {
			pause = max(pause, longest, asleep)
		}
		switch {
		case now.News != last.News:
			longest, idle, lastNews = max(longest, asleep), 0, time.Now()
		case now.Looping && (now.Requests != last.Requests || now.Open > 0 && !busy):
			fallthrough // it will never be more idle than this
		case !busy && now.Open == 0 && (process == nil || !process.Running()):
			idle += interval
			w.asleep += interval
		}
		last = now
		if idle >= wait.quiet && (wait.expected == nil || idle >= wait.patience || wait.expected()) {
			return trial.Settled, pause
		}
	}
	return trial.Restless, pause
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

// goroutinesAtWork reports whether any goroutine but the caller can run. That
// covers every queue between etcd and a controller without knowing of any.
func goroutinesAtWork() bool {
	samples := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()+samples[1].Value.Uint64() > 1
}
