package pool

import (
	"runtime"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/trial"
)

func TestASleepyOperatorGetsMoreWorlds(t *testing.T) {
	worldsFor := func(g *growth, asleep time.Duration) int {
		g.note(&trial.Recording{Took: time.Second, Asleep: asleep})
		for g.worlds < 1000 && g.allows() {
			continue
		}
		return g.worlds
	}
	cores := runtime.GOMAXPROCS(0)
	for asleep, want := range map[time.Duration]int{0: leastPerCore * cores, 750 * time.Millisecond: 4 * awakePerCore * cores} {
		if got := worldsFor(&growth{}, asleep); got != want {
			t.Errorf("asleep for %s of a second gives %d worlds, want %d", asleep, got, want)
		}
	}
	if got := worldsFor(&growth{fixed: true}, 0); got != 1000 {
		t.Errorf("a number that the user gave was held to %d", got)
	}
}
