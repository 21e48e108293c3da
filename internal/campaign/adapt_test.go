package campaign

import (
	"strings"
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
	if result.Tallies["update"].Judged > 0 || len(result.Notes) != 1 {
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
	if len(result.Findings) > 0 || len(result.Flaky) == 0 || len(result.Flaky) > len(manyFields)/2 || result.Tallies["update"].Judged != result.Cases {
		t.Errorf("got %s", trialtest.JSON(result))
	}
}

func TestASampleThatAlwaysFailsPassesNothing(t *testing.T) {
	const failure = `{"level":"error","msg":"Reconciler error","error":"open plugins: no such file"}`
	for name, lasts := range map[string]bool{"for ever": true, "at first": false} {
		result := run(t, campaignOf(Options{}, "tier"), func(w *world, _ trial.Pace) {
			if w.PutOnce("ServiceAccount web", "metadata: {}"); lasts || w.Index == 0 {
				w.Log(strings.Repeat(failure+"\n", 3))
			}
		})
		noted := len(result.Notes) == 1 && strings.Contains(result.Notes[0], `"open plugins: no such file"`)
		if noted != lasts || (result.Tallies["update"].Judged == 0) != lasts {
			t.Errorf("an error %s gives %s", name, trialtest.JSON(result))
		}
	}
}

func TestASampleThatWaitsForItsApplicationIsJudgedAsFarAsItGot(t *testing.T) {
	result := run(t, campaignOf(Options{Checks: must(check.Named("update", "deletion"))}, "tier"), func(w *world, _ trial.Pace) {
		if w.Own("Store shop", "Service web", ""); w.Get("Store shop") != nil {
			w.Status("phase: Pending")
			w.Record.Dials = []string{"web:8000"}
		}
	})
	if result.Tallies["update"].Judged > 0 || result.Tallies["deletion"].Judged == 0 {
		t.Errorf("got %s", trialtest.JSON(result))
	}
}
