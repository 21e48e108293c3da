package campaign

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

// manyFields are more than run at once, so that some are still waiting when a case ends with the sample.
var manyFields = func() (names []string) {
	for i := range 20 {
		names = append(names, fmt.Sprint("f", i))
	}
	return names
}()

// copies passes on every field but those that it is told to leave as they are.
func copies(w *world, stale ...string) {
	data := map[string]any{}
	for _, name := range manyFields {
		if data[name] = w.Spec(name); slices.Contains(stale, name) && w.Get("ConfigMap c") != nil {
			data[name] = w.Field("ConfigMap c", "data."+name)
		}
	}
	w.Sync("ConfigMap c", "data: ?", data)
}

func TestChainedEditsSpareCreates(t *testing.T) {
	var creates atomic.Int32
	result := run(t, campaignOf(Options{}, manyFields...), func(w *world, pace trial.Pace) {
		if copies(w); w.Index == 0 && pace.Children > 0 {
			creates.Add(1)
		}
	})
	if len(result.Findings)+len(result.Flaky) > 0 || result.Tallies["update"].Judged != result.Cases || int(creates.Load()) > result.Cases-len(manyFields)/2 {
		t.Errorf("%d creates for %s", creates.Load(), trialtest.JSON(result))
	}
}

func TestAChainBlamesEachBugOnItsOwnField(t *testing.T) {
	for _, guilty := range manyFields[:3] {
		for name, operator := range map[string]func(*world){
			"it is stale": func(w *world) { copies(w, guilty) },
			"it sets off no update": func(w *world) {
				if w.Get("ConfigMap c") == nil || slices.ContainsFunc(manyFields, func(name string) bool {
					return name != guilty && w.Spec(name) != w.Field("ConfigMap c", "data."+name)
				}) {
					copies(w)
				}
			},
			"it crashes the operator": func(w *world) {
				if copies(w); w.Index > 0 && w.Spec(guilty) != nil {
					w.Record.End, w.Record.Reason = trial.Crashed, "exit status 2"
				}
			},
		} {
			options := Options{Checks: must(check.Named("update", "panic"))}
			finding := onlyFinding(t, run(t, campaignOf(options, manyFields...), func(w *world, _ trial.Pace) { operator(w) }))
			if !slices.Equal(finding.Fields, []string{"spec." + guilty}) {
				t.Errorf("%s, %s: the finding names %v", guilty, name, finding.Fields)
			}
		}
	}
}

func TestAnOperatorThatLeavesTracesIsNotChainedForLong(t *testing.T) {
	c := campaignOf(Options{}, manyFields...)
	result := run(t, c, func(w *world, _ trial.Pace) {
		if copies(w); w.Index > 0 && w.Step.Verb == trial.Apply {
			w.Sync("ConfigMap c", "metadata: {annotations: {edited: 'yes'}}")
		}
	})
	if s := c.store.sequels; len(result.Findings)+len(result.Flaky) > 0 || s.used > 0 || s.wasted == 0 || s.wasted >= len(manyFields)*3/2 {
		t.Errorf("%d sequels used and %d wasted, for %s", s.used, s.wasted, trialtest.JSON(result))
	}
}

func TestAMarkThatOnlyUpdatesLeaveKeepsAnEditFromBeingASequel(t *testing.T) {
	c := campaignOf(Options{}, manyFields...)
	run(t, c, func(w *world, _ trial.Pace) {
		if copies(w); w.Index > 0 && w.Step.Verb == trial.Apply {
			w.Sync("ConfigMap c", "metadata: {annotations: {last-applied: ?}}", fmt.Sprint(w.Index))
		}
	})
	if s := c.store.sequels; s.used > 0 || s.wasted == 0 {
		t.Errorf("%d sequels used and %d wasted", s.used, s.wasted)
	}
}

func TestAChainThatIsCutShortStillOutlastsATimer(t *testing.T) {
	result := run(t, campaignOf(Options{}, manyFields...), func(w *world, pace trial.Pace) {
		copies(w)
		w.Status("phase: Ready")
		switch {
		case w.Index > 1 && w.Step.Verb == trial.Apply && pace.Quiet < outlastingQuiet:
			w.Record.End = trial.Rejected
		case w.Spec("f0") == nil:
		case pace.Quiet < outlastingQuiet:
			w.Status("phase: Pending")
		default:
			w.PutOnce("Service late", "")
		}
	})
	if finding := onlyFinding(t, result); !slices.Equal(finding.Fields, []string{"spec.f0"}) {
		t.Errorf("got %+v", finding)
	}
}
