package pool

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatrial/seatrial/internal/trace"
)

func TestAMostlyIdleOperatorGetsMoreWorkers(t *testing.T) {
	workersFor := func(g *growth, asleep time.Duration) int {
		g.note(&trace.Trace{Took: time.Second, Asleep: asleep})
		for g.workers < 1000 && g.allows() {
			continue
		}
		return g.workers
	}
	cores := runtime.GOMAXPROCS(0)
	for asleep, want := range map[time.Duration]int{0: minPerCore * cores, 750 * time.Millisecond: 4 * awakePerCore * cores} {
		if got := workersFor(&growth{memory: 1000 * bytesPerWorker}, asleep); got != want {
			t.Errorf("asleep for %s of a second gives %d workers, want %d", asleep, got, want)
		}
	}
	if got := workersFor(&growth{fixed: true}, 0); got != 1000 {
		t.Errorf("a number that the user gave was held to %d", got)
	}
}

func TestAnUrgentScenarioGetsTheNextWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &Pool{idle: make(chan *worker, 1), urgent: make(chan *worker), wanted: make(chan struct{})}
		served := make(chan bool, 2)
		for _, isUrgent := range []bool{false, true} {
			go func() {
				w, _ := p.take(t.Context(), isUrgent)
				served <- isUrgent
				p.release(w)
			}()
			synctest.Wait()
		}
		p.release(&worker{})
		if first, second := <-served, <-served; !first || second {
			t.Error("the scenario that came first was served first")
		}
	})
}

func TestMoreWorkersThanTheEstimateAllowsNeedFreeMemory(t *testing.T) {
	for name, row := range map[string]struct{ memory, each, want int64 }{
		"small workers":   {16 << 30, 512 << 20, 24},
		"large workers":   {16 << 30, 1 << 30, 16},
		"a small machine": {3 << 30, 512 << 20, 3},
	} {
		g := &growth{memory: row.memory}
		g.free = func() int64 { return row.memory - int64(g.workers)*row.each }
		g.note(&trace.Trace{Took: time.Minute, Asleep: time.Minute})
		for g.allows() {
			continue
		}
		if int64(g.workers) != row.want {
			t.Errorf("%s: %d workers, want %d", name, g.workers, row.want)
		}
	}
}
