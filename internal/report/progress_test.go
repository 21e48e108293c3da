package report

import (
	"testing"
	"time"
)

func TestTheTimeLeftIgnoresASlowStart(t *testing.T) {
	const total = 600
	var doneAt []time.Time
	var now time.Time
	for i := range total {
		if now = now.Add(time.Second); i < 50 {
			now = now.Add(5 * time.Second)
		}
		doneAt = append(doneAt, now)
	}
	for done, want := range map[int]time.Duration{3: 0, 60: 0, 100: 500 * time.Second, 590: 10 * time.Second, total: 0} {
		if got, known := timeLeft(doneAt[:done], total); got != want || known != (want > 0) {
			t.Errorf("after %d cases: %s left (known: %t), want %s", done, got, known, want)
		}
	}
}
