// Package pool runs scenarios in worker processes, each of which has one test cluster.
package pool

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// A Pool is safe for concurrent use.
type Pool struct {
	// Notes are things about the set-up that the user should know.
	Notes []string
	// Live, if set, gets the scenarios whose pods run their images. Its workers are not closed with these.
	Live *Pool

	// limit is the maximum number of workers.
	limit    int
	growth   growth
	sweeper  *janitor.Janitor
	setup    protocol.Setup
	previous *protocol.Release
	images   Images
	// idle has one entry for each free slot: its worker, or nil if that must be started first.
	idle chan *worker
	// urgent hands a worker past those who wait for idle.
	urgent chan *worker
	// wanted asks for one more worker, and early for one to be started before it is wanted.
	wanted, early chan struct{}
	starting      sync.WaitGroup
	cancel        context.CancelFunc
}

// Start returns once the first workers are ready. More are started when scenarios have to wait.
// A size of 0 leaves their number to the pool. Only live pods need images.
func Start(ctx context.Context, sweeper *janitor.Janitor, setup protocol.Setup, size int, fallback Fallback, images Images) (*Pool, error) {
	fixed, memory := size > 0, availableMemory()
	if !fixed {
		size = maxWorkers(memory)
	}
	if setup.Live != nil {
		size, setup.Live.AllIDs = min(size, mostLive()), hasAllIDs()
	}
	p := &Pool{
		limit: size, growth: growth{fixed: fixed, memory: memory, free: freeMemory}, sweeper: sweeper, setup: setup, previous: setup.Previous, images: images,
		idle: make(chan *worker, size), urgent: make(chan *worker), wanted: make(chan struct{}), early: make(chan struct{}, size),
	}
	p.setup.Previous, p.setup.Isolated = nil, runtime.GOOS == "linux"
	p.setup.OneCore = size >= runtime.GOMAXPROCS(0)
	// Calibration needs two clusters at once. Isolated ones cannot conflict over ports, so they start in parallel.
	var second *worker
	var early sync.WaitGroup
	if isolated := p.setup; isolated.Isolated && size > 1 {
		early.Go(func() { second, _ = p.startWorker(ctx, isolated) })
	}
	var first *worker
	err := errCannotIsolate
	if p.setup.Isolated {
		first, err = p.startWorker(ctx, p.setup)
	}
	if early.Wait(); err != nil && second != nil {
		second.stop()
		second = nil
	}
	if errors.Is(err, errCannotIsolate) && setup.Live != nil {
		return nil, fmt.Errorf("--pods live needs Linux, and %w. To get them, %s", err, namespaceAdvice())
	}
	if errors.Is(err, errCannotIsolate) {
		if err := p.fallBack(fallback); err != nil {
			return nil, err
		}
		first, err = p.startWorker(ctx, p.setup)
	}
	if err != nil && !p.setup.Isolated && ctx.Err() == nil {
		return nil, p.explain(err)
	}
	if err != nil {
		return nil, err
	}
	p.Notes = append(p.Notes, first.notes...)
	started := []*worker{first}
	if second != nil {
		started = append(started, second)
	}
	if !p.setup.Isolated {
		started = append(started, p.trySecond(ctx)...)
	}

	ctx, p.cancel = context.WithCancel(ctx)
	for _, w := range started {
		p.idle <- w
	}
	p.growth.workers = len(started)
	p.grow(ctx, p.limit-len(started))
	return p, nil
}

// trySecond finds out whether two plain processes of this operator can run at once.
func (p *Pool) trySecond(ctx context.Context) []*worker {
	if p.limit == 1 {
		return nil
	}
	second, err := p.startWorker(ctx, p.setup)
	if err != nil {
		p.limit = 1
		p.Notes = append(p.Notes, "A second copy of the operator does not start, as when its ports are fixed, so there is one worker.")
		return nil
	}
	return []*worker{second}
}

// Record runs a scenario on the next free worker. A worker that fails is replaced, and the scenario is run again.
func (p *Pool) Record(ctx context.Context, task protocol.Order) (result *trace.Trace) {
	if p.Live != nil && task.Scenario.IsLive() {
		return p.Live.Record(ctx, task)
	}
	asked := time.Now()
	w, err := p.take(ctx, task.Urgent)
	if err != nil {
		return lost(err)
	}
	queued := time.Since(asked)
	defer func() {
		p.release(w)
		profileScenario(task, result, queued)
	}()
	if !task.Scenario.Upgrades() {
		result, w = p.recordIn(ctx, w, p.setup, task)
		p.growth.note(result)
		return result
	}

	// An upgrade cannot be undone, so it gets a new test cluster.
	if w != nil && !p.setup.Isolated {
		w.stop() // it may hold the ports
		w = nil
	}
	setup := p.setup
	setup.Previous = p.previous
	result, used := p.recordIn(ctx, nil, setup, task)
	if used != nil {
		used.stop()
	}
	return result
}

// recordIn starts a worker if w is nil or fails, and returns the one that still works.
func (p *Pool) recordIn(ctx context.Context, w *worker, setup protocol.Setup, task protocol.Order) (result *trace.Trace, _ *worker) {
	for attempt := 1; attempt <= attempts; attempt++ {
		var err error
		if w == nil {
			w, err = p.startWorker(ctx, setup)
		}
		switch {
		case err == nil:
			if result = w.record(ctx, task, attempt); !result.Lost {
				return result, w
			}
			w.stop()
		case setup.Previous != nil && !errors.Is(err, errWorker): // only the current release is known to start
			return &trace.Trace{Broken: err.Error()}, nil
		default:
			result = lost(err)
		}
		if w = nil; ctx.Err() != nil || errors.Is(err, errWorker) { // startWorker has already retried
			break
		}
	}
	return result, nil
}

// record tolerates more missed heartbeats with each attempt, since the machine may only be slow.
func (w *worker) record(ctx context.Context, task protocol.Order, attempt int) *trace.Trace {
	w.maxMissed = attempt * missedHeartbeatLimit
	reply, err := w.ask(ctx, task, timeLimit(task))
	if err != nil {
		return lost(err)
	}
	return reply.Trace
}

// timeLimit is how long a worker that keeps sending heartbeats may take for a task.
func timeLimit(task protocol.Order) time.Duration {
	limit := time.Duration(len(task.Scenario)+2) * (2*time.Minute + 10*task.Pace.Quiet)
	for _, step := range task.Scenario {
		if len(step.Until) > 0 {
			limit += protocol.UntilTimeout
		}
	}
	if task.Scenario.IsLive() {
		const longestPull = 15 * time.Minute
		limit += time.Duration(len(task.Scenario))*protocol.LiveStepLimit + longestPull
	}
	return limit
}

func lost(cause error) *trace.Trace { return &trace.Trace{Broken: cause.Error(), Lost: true} }

// Close stops every worker, once the calls of Record have returned.
func (p *Pool) Close() { p.stopAll() }

// stopAll stops every worker, and leaves its slot free for a new one.
func (p *Pool) stopAll() {
	p.cancel()
	p.starting.Wait()
	var stopping sync.WaitGroup
	for range p.limit {
		if w := <-p.idle; w != nil {
			stopping.Go(w.stop)
		}
		p.idle <- nil
	}
	stopping.Wait()
}
