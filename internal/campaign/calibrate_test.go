package campaign

import (
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

func TestCheapestProd(t *testing.T) {
	for name, test := range map[string]struct {
		operator func(*world)
		want     trial.Means
	}{
		"it answers none": {func(*world) {}, trial.Restart},
		"it only logs":    {func(w *world) { w.Log("reconciling") }, trial.Touch},
		"it filters out a touch": {func(w *world) {
			if w.Step.Means == trial.Annotation {
				w.Put("Service web", "")
			}
		}, trial.Annotation},
		"a retry falls on each touch": {func(w *world) {
			if w.Step.Means == trial.Touch || w.Step.Means == trial.DecoyService {
				w.Put("Service web", "")
			}
		}, trial.DecoyService},
		"another controller keeps logging": {func(w *world) {
			if w.Log("the pod is not ready"); w.Step.Means == trial.DecoyService {
				w.Put("Service web", "")
			}
		}, trial.DecoyService},
	} {
		got, _ := cheapestProd(check.Create(trialtest.Store("")), func(c trial.Case, _ trial.Pace) *trial.Recording { return trialtest.Run(c, test.operator) })
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestASleepThatNoProdCutsShortIsWaitedFor(t *testing.T) {
	const sleep = 1500 * time.Millisecond
	for condition, wantProds := range map[string]bool{"reason: NotFound, message: no instance has answered": false, "reason: Checking": true} {
		c := campaignOf(Options{}, "tier")
		result := run(t, c, func(w *world, pace trial.Pace) {
			stale(w, pace)
			if pace.Quiet < sleep {
				w.Status("conditions: [{type: Consistent, status: 'False', " + condition + "}]")
				return
			}
			w.Record.Pause = sleep
			w.Status("conditions: [{type: Consistent, status: 'True'}]")
		})
		if pace := c.subjects[0].quick; pace.Prods > 0 != wantProds || result.Refused > 0 {
			t.Errorf("with %q, the pace is %+v, and %d cases count as refused", condition, pace, result.Refused)
		}
		onlyFinding(t, result)
	}
}
