package campaign

import (
	"testing"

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
