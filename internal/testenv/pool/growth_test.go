package pool

import (
	"runtime"
	"testing"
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
		if got := workersFor(&growth{}, asleep); got != want {
			t.Errorf("asleep for %s of a second gives %d workers, want %d", asleep, got, want)
		}
	}
	if got := workersFor(&growth{fixed: true}, 0); got != 1000 {
		t.Errorf("a number that the user gave was held to %d", got)
	}
}
