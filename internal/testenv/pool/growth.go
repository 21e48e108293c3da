package pool

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/trace"
)

// A worker mostly waits for its operator to settle, so there are more workers than
// cores. An operator that throttles itself sleeps most of the time, and gets more still.
const (
	minPerCore, maxPerCore = 3, 24
	// awakePerCore is how many workers that are not idle it takes to keep a core busy.
	awakePerCore = 3
)

// bytesPerWorker is ample for a worker with its operator. Most need half of it.
const bytesPerWorker = 1 << 30

func maxWorkers(memory int64) int {
	const limit = 48
	return max(1, min(maxPerCore*runtime.GOMAXPROCS(0), limit, int(2*memory/bytesPerWorker)))
}

// growth decides whether to start another worker.
type growth struct {
	// fixed is set if the user chose the number of workers.
	fixed bool
	// memory is what was available before the first worker, and free says what is left of it.
	memory int64
	free   func() int64

	mu      sync.Mutex
	workers int
	// took and asleep are moving sums of the traces' total and idle time.
	took, asleep time.Duration
	starting     time.Duration
}

func (g *growth) note(result *trace.Trace) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.took, g.asleep = g.took*15/16+result.Took, g.asleep*15/16+result.Asleep
}

func (g *growth) allows() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	cores := runtime.GOMAXPROCS(0)
	if !g.fixed && g.workers >= minPerCore*cores && time.Duration(g.workers)*(g.took-g.asleep) >= time.Duration(awakePerCore*cores)*g.took {
		return false
	}
	if !g.fixed && !g.hasMemory() {
		return false
	}
	g.workers++
	return true
}

// hasMemory goes by what the workers really use only for those that an ample estimate would rule out.
func (g *growth) hasMemory() bool {
	return int64(g.workers+1)*bytesPerWorker <= g.memory || g.free() > max(2*bytesPerWorker, g.memory/4)
}

// grow starts up to room more workers, each only once a scenario has to wait for one.
func (p *Pool) grow(ctx context.Context, room int) {
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	for range room {
		p.starting.Go(func() {
			slots <- struct{}{}
			p.release(p.startIfWanted(ctx, sync.OnceFunc(func() { <-slots })))
		})
	}
}

func (p *Pool) startIfWanted(ctx context.Context, started func()) *worker {
	defer started()
	for {
		var isEarly bool
		select {
		case <-ctx.Done():
			return nil
		case <-p.wanted:
		case <-p.early:
			isEarly = true
		}
		if !p.growth.allows() {
			continue
		}
		w, _ := p.startWorker(ctx, p.setup) // after a failure the next scenario retries, and reports the error
		// Calibration would take its first scenario for the operator's usual pace, so it stays out until it is needed.
		if started(); isEarly {
			select {
			case <-ctx.Done():
			case <-p.wanted:
			}
		}
		return w
	}
}

// Prepare starts the workers that a long run will want, while calibration leaves the cores idle.
func (p *Pool) Prepare() {
	for range min(p.limit, minPerCore*runtime.GOMAXPROCS(0)) - p.growth.started() {
		p.early <- struct{}{}
	}
}

// take waits for a free worker, and asks for one more if it must wait.
func (p *Pool) take(ctx context.Context, isUrgent bool) (*worker, error) {
	select {
	case w := <-p.idle:
		return w, nil
	default:
	}
	var urgent chan *worker
	if isUrgent {
		urgent = p.urgent
	}
	for wanted := p.wanted; ; wanted = nil {
		select {
		case w := <-urgent:
			return w, nil
		case w := <-p.idle:
			return w, nil
		case wanted <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (p *Pool) release(w *worker) {
	select {
	case p.urgent <- w:
	default:
		p.idle <- w
	}
}

// Size is the current number of workers, with those of [Pool.Live].
func (p *Pool) Size() (size int) {
	if p.Live != nil {
		size = p.Live.Size()
	}
	if p.growth.fixed {
		return size + p.limit
	}
	return size + p.growth.started()
}

func (g *growth) started() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.workers
}

// Starting is the total time that the workers took to start.
func (p *Pool) Starting() (total time.Duration) {
	if p.Live != nil {
		total = p.Live.Starting()
	}
	p.growth.mu.Lock()
	defer p.growth.mu.Unlock()
	return total + p.growth.starting
}

func (g *growth) noteStart(began time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.starting += time.Since(began)
	profileStart(time.Since(began))
}
