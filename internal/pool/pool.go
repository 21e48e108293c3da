// Package pool runs cases in worker processes, each of which is one world.
package pool

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/trial"
)

// A Pool is safe for concurrent use.
type Pool struct {
	// Notes are things about the set-up that the user should know.
	Notes []string

	// most is how many worlds there may be.
	most     int
	growth   growth
	sweeper  *janitor.Janitor
	setup    trial.Setup
	previous *trial.Release
	// idle has one entry for each world that is free: its worker, or nil if that must be started first.
	idle chan *worker
	// wanted is read by the worlds that have not been needed yet.
	wanted   chan struct{}
	starting sync.WaitGroup
	cancel   context.CancelFunc
}

// Start returns once the first worlds work. The others are started as cases have to wait for one.
// A size of 0 leaves their number to the pool.
func Start(ctx context.Context, sweeper *janitor.Janitor, setup trial.Setup, size int, fallback Fallback) (*Pool, error) {
	fixed := size > 0
	if !fixed {
		size = mostWorlds()
	}
	p := &Pool{most: size, growth: growth{fixed: fixed}, sweeper: sweeper, setup: setup, previous: setup.Previous, idle: make(chan *worker, size), wanted: make(chan struct{})}
	p.setup.Previous, p.setup.Isolated = nil, runtime.GOOS == "linux"
	p.setup.OneCore = size >= runtime.GOMAXPROCS(0)
	// Calibration needs two worlds at once. Isolated ones cannot get in each other's way.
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
	p.growth.worlds = len(started)
	p.grow(ctx, p.most-len(started))
	return p, nil
}

// trySecond finds out whether two plain processes of this operator can run at once.
func (p *Pool) trySecond(ctx context.Context) []*worker {
	if p.most == 1 {
		return nil
	}
	second, err := p.startWorker(ctx, p.setup)
	if err != nil {
		p.most = 1
		p.Notes = append(p.Notes, "A second copy of the operator does not start, as when its ports are fixed, so there is one worker.")
		return nil
	}
	return []*worker{second}
}

// Record runs a case in the next free world. If that fails, it is replaced and the case is run again.
func (p *Pool) Record(ctx context.Context, order trial.Order) *trial.Recording {
	w, err := p.take(ctx)
	if err != nil {
		return lost(err)
	}
	defer func() { p.idle <- w }()
	if !order.Case.Upgrades() {
		var recording *trial.Recording
		recording, w = p.recordIn(ctx, w, p.setup, order)
		p.growth.note(recording)
		return recording
	}

	// An upgrade cannot be undone, so it gets a world of its own.
	if w != nil && !p.setup.Isolated {
		w.stop() // it may hold the ports
		w = nil
	}
	setup := p.setup
	setup.Previous = p.previous
	recording, used := p.recordIn(ctx, nil, setup, order)
	if used != nil {
		used.stop()
	}
	return recording
}

// recordIn starts a worker if w is nil or fails, and returns the one that still works.
func (p *Pool) recordIn(ctx context.Context, w *worker, setup trial.Setup, order trial.Order) (recording *trial.Recording, _ *worker) {
	for attempt := 1; attempt <= attempts; attempt++ {
		var err error
		if w == nil {
			w, err = p.startWorker(ctx, setup)
		}
		switch {
		case err == nil:
			if recording = w.record(ctx, order, attempt); !recording.Lost {
				return recording, w
			}
			w.stop()
		case setup.Previous != nil && !errors.Is(err, errWorker): // only the current release is known to start
			return &trial.Recording{Broken: err.Error()}, nil
		default:
			recording = lost(err)
		}
		if w = nil; ctx.Err() != nil || errors.Is(err, errWorker) { // its start has had its own attempts
			break
		}
	}
	return recording, nil
}

// record is more patient with each attempt, since the machine may only be slow.
func (w *worker) record(ctx context.Context, order trial.Order, attempt int) *trial.Recording {
	w.mayMiss = attempt * silenceLimit
	reply, err := w.ask(ctx, order, time.Duration(len(order.Case)+2)*(2*time.Minute+10*order.Pace.Quiet))
	if err != nil {
		return lost(err)
	}
	return reply.Recording
}

func lost(cause error) *trial.Recording { return &trial.Recording{Broken: cause.Error(), Lost: true} }

// Close ends every world, once the calls of Record have returned.
func (p *Pool) Close() { p.empty() }

// empty leaves each world to be started anew.
func (p *Pool) empty() {
	p.cancel()
	p.starting.Wait()
	var stopping sync.WaitGroup
	for range p.most {
		if w := <-p.idle; w != nil {
			stopping.Go(w.stop)
		}
		p.idle <- nil
	}
	stopping.Wait()
}
