package testenv

import (
	"testing"
	"time"
)

func TestAStepsClockCountsOnlySleepAndWork(t *testing.T) {
	const ms = time.Millisecond
	clock := stepClock{used: 100 * ms}
	clock.advance(20*ms, 101*ms) // however long it then waited for a core
	clock.advance(20*ms, 601*ms)
	if clock.elapsed != 520*ms {
		t.Errorf("got %s", clock.elapsed)
	}
}
