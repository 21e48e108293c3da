package campaign

import (
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

func TestASampleThatNeverFinishesPassesNothing(t *testing.T) {
	result := run(t, campaignOf(Options{}, "tier"), func(w *world, _ trial.Pace) {
		w.PutOnce("ServiceAccount web", "metadata: {}")
		w.Status("phase: Pending")
	})
	if result.Judged["update"] > 0 || len(result.Notes) != 1 {
		t.Errorf("got %s", trialtest.JSON(result))
	}
}

func TestATimerThatOnlyOneSpecSetsOffIsOutlasted(t *testing.T) {
	result := run(t, campaignOf(Options{}, "tier"), func(w *world, pace trial.Pace) {
		w.PutOnce("Service web", "metadata: {}")
		if w.Spec("tier") != nil && pace.Quiet < outlastingQuiet {
			w.Status("phase: Provisioning")
			return
		}
		if w.Spec("tier") != nil {
			w.Put("ConfigMap tier", "data: {tier: ?}", w.Spec("tier"))
		}
		w.Status("phase: Ready")
	})
	if finding := onlyFinding(t, result); finding.Severity != check.Error || finding.Objects[0].Ref.Name != "tier" {
		t.Errorf("want the ConfigMap that stays, got %+v", finding)
	}
}

func TestEditsThatATimerBringsAreNotAllConfirmed(t *testing.T) {
	result := run(t, campaignOf(Options{}, manyFields...), func(w *world, _ trial.Pace) {
		if w.Index == 0 || w.Step.Verb != trial.Apply {
			copies(w)
		}
	})
	if len(result.Findings) > 0 || len(result.Flaky) == 0 || len(result.Flaky) > len(manyFields)/2 || result.Judged["update"] != result.Cases {
		t.Errorf("got %s", trialtest.JSON(result))
	}
}
