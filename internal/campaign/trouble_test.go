package campaign

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

// troubled is a script whose recordings a function may spoil.
type troubled struct {
	script
	spoil func(trial.Order, *trial.Recording)
}

func (w troubled) Record(ctx context.Context, order trial.Order) *trial.Recording {
	recording := w.script.Record(ctx, order)
	w.spoil(order, recording)
	return recording
}

func editsTier(order trial.Order) bool {
	return len(order.Case) > 1 && strings.Contains(string(trialtest.JSON(order.Case[1])), "tier")
}

func lose(recording *trial.Recording) {
	*recording = trial.Recording{Broken: "the worker died", Lost: true}
}

func TestALostConfirmationIsSaidAndIsNotFlaky(t *testing.T) {
	result := must(campaignOf(Options{}, "tier").Run(t.Context(), troubled{stale, func(order trial.Order, r *trial.Recording) {
		if order.Pace.NewProcess && order.Canary != nil {
			lose(r)
		}
	}}, unobserved{}))
	if result.Lost != "the worker died" || len(result.Flaky)+len(result.Findings) > 0 || result.Inconclusive == 0 {
		t.Errorf("got %s", trialtest.JSON(result))
	}
}

func TestALostCalibrationEndsTheRun(t *testing.T) {
	_, err := campaignOf(Options{}, "tier").Run(t.Context(), troubled{correct, func(order trial.Order, r *trial.Recording) {
		if len(order.Case) > 1 {
			lose(r)
		}
	}}, unobserved{})
	if err == nil || !strings.Contains(err.Error(), "the worker died") {
		t.Errorf("got %v", err)
	}
}

func TestABrokenRecordingIsMadeAgain(t *testing.T) {
	var broken sync.Map
	result := must(campaignOf(Options{}, "tier").Run(t.Context(), troubled{stale, func(order trial.Order, r *trial.Recording) {
		if _, before := broken.LoadOrStore(keyOf([]any{order.Case, order.Pace}), true); !before {
			r.Broken = "cleaning up failed"
		}
	}}, unobserved{}))
	if onlyFinding(t, result); result.Inconclusive > 0 {
		t.Errorf("got %s", trialtest.JSON(result))
	}
}

func TestACrashThatRecursIsNeverFlaky(t *testing.T) {
	var edits atomic.Int32
	result := run(t, campaignOf(Options{Checks: must(check.Named("update", "panic"))}, manyFields...), func(w *world, pace trial.Pace) {
		if copies(w); !pace.NewProcess && pace.Children > 0 && w.Index == 1 && edits.Add(1)%7 == 0 {
			w.Record.End, w.Record.Reason = trial.Crashed, "exit status 1"
		}
	})
	if f := onlyFinding(t, result); !f.Intermittent || len(f.Fields) > 0 || result.Inconclusive > 0 {
		t.Errorf("got %s", trialtest.JSON(result))
	}
}

func TestAHangThatShowsOnlyInTheNextCaseIsPutDownToItsOwn(t *testing.T) {
	var culprit atomic.Int64
	result := must(campaignOf(Options{Checks: must(check.Named("panic"))}, "tier", "team").Run(t.Context(), troubled{correct, func(order trial.Order, r *trial.Recording) {
		r.HungAfter = int(culprit.Swap(0))
		if editsTier(order) && order.Pace.NewProcess {
			r.Broken, r.Hung = "the operator stopped answering", true
		} else if editsTier(order) && len(order.Case) == 2 {
			culprit.Store(int64(order.Serial))
		}
	}}, unobserved{}))
	if f := onlyFinding(t, result); !strings.Contains(f.Message, "hangs") || len(f.Fields) != 1 || f.Fields[0] != "spec.tier" {
		t.Errorf("got %+v", f)
	}
}

func TestAHangInAChainOfEditsIsPutDownToItsOwnField(t *testing.T) {
	name := manyFields[0]
	result := must(campaignOf(Options{Checks: must(check.Named("update", "panic"))}, manyFields...).Run(t.Context(), troubled{func(w *world, _ trial.Pace) { copies(w) },
		func(order trial.Order, r *trial.Recording) {
			if strings.Contains(string(trialtest.JSON(order.Case[1:])), `"spec":{"`+name+`"`) {
				r.Broken, r.Hung = "the operator stopped answering", true
			}
		}}, unobserved{}))
	if f := onlyFinding(t, result); len(f.Fields) != 1 || f.Fields[0] != "spec."+name {
		t.Errorf("got %v", f.Fields)
	}
}

func TestACheckIsNotCalledInapplicableInHaste(t *testing.T) {
	result := run(t, campaignOf(Options{Checks: must(check.Named("ready"))}, "tier"), func(w *world, pace trial.Pace) {
		w.Own("Store shop", "Deployment web", "spec: {template: {spec: {containers: [{name: web}]}}}")
		if w.Roll("Deployment web"); pace.Quiet >= leastPatience {
			w.Status("conditions: [{type: Ready, status: 'True'}]")
		}
	})
	if len(result.Skipped) > 0 || len(result.Findings) != 1 || result.Findings[0].Check != "ready" {
		t.Errorf("got %s", trialtest.JSON(result))
	}
}

type lastProgress struct {
	unobserved
	atomic.Pointer[Progress]
}

func (l *lastProgress) Progress(p Progress) { l.Store(&p) }

func TestTheCountsAddUp(t *testing.T) {
	var last lastProgress
	result := must(campaignOf(Options{Checks: check.All()}, "tier", "team", "fixed").Run(t.Context(), script(func(w *world, pace trial.Pace) {
		if stale(w, pace); w.Spec("fixed") != nil {
			w.Record.End, w.Record.Reason = trial.Rejected, "not allowed"
		}
	}), &last))
	if want := (Progress{result.Cases, result.Cases, len(result.Findings)}); *last.Load() != want || result.Refused == 0 {
		t.Errorf("the progress ends with %+v, want %+v", last.Load(), want)
	}
	for name, tally := range result.Tallies {
		if tally.Judged == 0 && tally.Reason == "" || tally.Judged < tally.Cases-tally.Refused-tally.Inconclusive {
			t.Errorf("%s has %+v", name, tally)
		}
	}
}
