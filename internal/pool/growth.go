package pool

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/trial"
)

// A world mostly waits for its operator to fall quiet, so there are more than
// cores. An operator that throttles itself sleeps most of the time, and gets more still.
const (
	leastPerCore, mostPerCore = 3, 8
	// awakePerCore is how many worlds that have work to do keep a core busy.
	awakePerCore = 3
)

func mostWorlds() int {
	const bytesPerWorld, most = 1 << 30, 32
	return max(1, min(mostPerCore*runtime.GOMAXPROCS(0), most, int(availableMemory()/bytesPerWorld)))
}

// growth decides whether another world is worth its start.
type growth struct {
	// fixed is set if the user has said how many there are to be.
	fixed bool

	mu     sync.Mutex
	worlds int
	// took and asleep sum up the recordings, the latest counting most.
	took, asleep time.Duration
	starting     time.Duration
}

func (g *growth) note(recording *trial.Recording) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.took, g.asleep = g.took*15/16+recording.Took, g.asleep*15/16+recording.Asleep
}

func (g *growth) allows() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	cores := runtime.GOMAXPROCS(0)
	if !g.fixed && g.worlds >= leastPerCore*cores && time.Duration(g.worlds)*(g.took-g.asleep) >= time.Duration(awakePerCore*cores)*g.took {
		return false
	}
	g.worlds++
	return true
}

// grow starts the worlds that the pool has room for, each once a case waits for it.
func (p *Pool) grow(ctx context.Context, room int) {
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	for range room {
		p.starting.Go(func() {
			turns <- struct{}{}
			defer func() { <-turns }()
			p.idle <- p.startIfWanted(ctx)
		})
	}
}

func (p *Pool) startIfWanted(ctx context.Context) *worker {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-p.wanted:
			if p.growth.allows() {
				w, _ := p.startWorker(ctx, p.setup) // if it fails again, a case says why
				return w
			}
		}
	}
}

// take waits for a free world, and asks for one more if it must wait.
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

// Size is the number of worlds that run side by side by now.
func (p *Pool) Size() int {
	p.growth.mu.Lock()
	defer p.growth.mu.Unlock()
	if p.growth.fixed {
		return p.most
	}
	return p.growth.worlds
}

// Starting is the time that all worlds together took to start.
func (p *Pool) Starting() time.Duration {
	p.growth.mu.Lock()
	defer p.growth.mu.Unlock()
	return p.growth.starting
}

func (g *growth) noteStart(began time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.starting += time.Since(began)
}
