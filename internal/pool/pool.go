// Package pool runs cases in worker processes, each of which is one world.
package pool

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/trial"
)

// A Pool is safe for concurrent use.
type Pool struct {
	// Size is the number of worlds that run side by side.
	Size int
	// Notes are things about the set-up that the user should know.
	Notes []string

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

// DefaultSize is more than the cores, because a world mostly waits for its operator to fall quiet.
func DefaultSize() int {
	const bytesPerWorker = 700 << 20
	return max(1, min(4*runtime.GOMAXPROCS(0), 32, int(availableMemory()/bytesPerWorker)))
}

// Start returns once one world works. The others are started as cases have to wait for one.
func Start(ctx context.Context, sweeper *janitor.Janitor, setup trial.Setup, size int) (*Pool, error) {
	p := &Pool{Size: size, sweeper: sweeper, setup: setup, previous: setup.Previous, idle: make(chan *worker, size), wanted: make(chan struct{})}
	p.setup.Previous, p.setup.Isolated = nil, runtime.GOOS == "linux"
	p.setup.OneCore = size >= runtime.GOMAXPROCS(0)
	first, err := startWorker(ctx, sweeper, p.setup)
	if errors.Is(err, errCannotIsolate) {
		p.setup.Isolated = false
		first, err = startWorker(ctx, sweeper, p.setup)
	}
	if err != nil && !p.setup.Isolated && ctx.Err() == nil {
		return nil, fmt.Errorf("%w\n\nThe operator ran as a plain process, since this system gives seatrial no user namespaces. "+
			"It then has no files at fixed paths, such as /var/run/secrets. If it needs those, %s", err, remedy())
	}
	if err != nil {
		return nil, err
	}
	p.Notes = first.notes
	started := []*worker{first}
	if !p.setup.Isolated {
		p.Notes = append(p.Notes, "The operator runs as a plain process and can reach your network, since this system gives seatrial no user namespaces. To isolate it, "+remedy())
		started = append(started, p.trySecond(ctx)...)
	}

	ctx, p.cancel = context.WithCancel(ctx)
	for _, w := range started {
		p.idle <- w
	}
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	for range p.Size - len(started) {
		p.starting.Go(func() {
			turns <- struct{}{}
			defer func() { <-turns }()
			var w *worker
			select {
			case <-p.wanted:
				w, _ = startWorker(ctx, sweeper, p.setup) // if it fails again, a case says why
			case <-ctx.Done():
			}
			p.idle <- w
		})
	}
	return p, nil
}

// take waits for a free world, and has one more started if it must wait.
func (p *Pool) take(ctx context.Context) (*worker, error) {
	select {
	case w := <-p.idle:
		return w, nil
	default:
	}
	for wanted := p.wanted; ; wanted = nil {
		select {
		case w := <-p.idle:
			return w, nil
		case wanted <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// trySecond finds out whether two plain processes of this operator can run at once.
func (p *Pool) trySecond(ctx context.Context) []*worker {
	if p.Size == 1 {
		return nil
	}
	second, err := startWorker(ctx, p.sweeper, p.setup)
	if err != nil {
		p.Size = 1
		p.Notes = append(p.Notes, "A second copy of the operator does not start, as when its ports are fixed, so there is one worker.")
		return nil
	}
	return []*worker{second}
}

// Record runs a case in the next free world. A world that fails costs this case, and is replaced.
func (p *Pool) Record(ctx context.Context, order trial.Order) *trial.Recording {
	w, err := p.take(ctx)
	if err != nil {
		return &trial.Recording{Broken: err.Error()}
	}
	defer func() { p.idle <- w }()
	if !order.Case.Upgrades() {
		var recording *trial.Recording
		recording, w = p.recordIn(ctx, w, p.setup, order)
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

// recordIn starts a worker if w is nil, and returns it if it still works.
func (p *Pool) recordIn(ctx context.Context, w *worker, setup trial.Setup, order trial.Order) (*trial.Recording, *worker) {
	var err error
	if w == nil {
		if w, err = startWorker(ctx, p.sweeper, setup); err != nil {
			return &trial.Recording{Broken: err.Error()}, nil
		}
	}
	recording := &trial.Recording{}
	limit := time.Duration(len(order.Case)+2) * (2*time.Minute + 10*order.Pace.Quiet)
	if err := w.ask(ctx, order, recording, limit); err != nil {
		w.stop()
		return &trial.Recording{Broken: err.Error()}, nil
	}
	return recording, w
}

// Close ends every world, once the calls of Record have returned.
func (p *Pool) Close() { p.empty() }

// empty leaves each world to be started anew.
func (p *Pool) empty() {
	p.cancel()
	p.starting.Wait()
	var stopping sync.WaitGroup
	for range p.Size {
		if w := <-p.idle; w != nil {
			stopping.Go(w.stop)
		}
		p.idle <- nil
	}
	stopping.Wait()
}
