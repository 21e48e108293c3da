package runner_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

// manyFields are more than run at once, so that some are still waiting when a case ends with the sample.
var manyFields = func() (names []string) {
	for i := range 20 {
		names = append(names, fmt.Sprint("f", i))
	}
	return names
}()

// copies passes on every field but those that it is told to leave as they are.
func copies(c *cluster, stale ...string) {
	data := map[string]any{}
	for _, name := range manyFields {
		if data[name] = c.Spec(name); slices.Contains(stale, name) && c.Get("ConfigMap c") != nil {
			data[name] = c.Field("ConfigMap c", "data."+name)
		}
	}
	c.Sync("ConfigMap c", "data: ?", data)
}

func TestChainedEditsSpareCreates(t *testing.T) {
	var creates atomic.Int32
	result := run(t, runnerOf(runner.Options{}, manyFields...), func(c *cluster, pace protocol.Pace) {
		if copies(c); c.Index == 0 && pace.Children > 0 {
			creates.Add(1)
		}
	})
	if len(result.Symptoms)+len(result.Flaky) > 0 || result.Tallies["update"].Judged != result.Cases || int(creates.Load()) > result.Cases-len(manyFields)/2 {
		t.Errorf("%d creates for %s", creates.Load(), tracetest.JSON(result))
	}
}

func TestAChainBlamesEachBugOnItsOwnField(t *testing.T) {
	for _, guilty := range manyFields[:3] {
		for name, operator := range map[string]func(*cluster){
			"it is stale": func(c *cluster) { copies(c, guilty) },
			"it sets off no update": func(c *cluster) {
				if c.Get("ConfigMap c") == nil || slices.ContainsFunc(manyFields, func(name string) bool {
					return name != guilty && c.Spec(name) != c.Field("ConfigMap c", "data."+name)
				}) {
					copies(c)
				}
			},
			"it crashes the operator": func(c *cluster) {
				if copies(c); c.Index > 0 && c.Spec(guilty) != nil {
					c.Record.End, c.Record.Reason = trace.Crashed, "exit status 2"
				}
			},
		} {
			options := runner.Options{Checks: named("update", "panic")}
			found := onlySymptom(t, run(t, runnerOf(options, manyFields...), func(c *cluster, _ protocol.Pace) { operator(c) }))
			if !slices.Equal(found.Fields, []string{"spec." + guilty}) {
				t.Errorf("%s, %s: the finding names %v", guilty, name, found.Fields)
			}
		}
	}
}

func TestAnOperatorThatLeavesMarksIsNotChainedForLong(t *testing.T) {
	r := runnerOf(runner.Options{}, manyFields...)
	result := run(t, r, func(c *cluster, _ protocol.Pace) {
		if copies(c); c.Index > 0 && c.Step.Verb == scenario.Apply {
			c.Sync("ConfigMap c", "metadata: {annotations: {edited: 'yes'}}")
		}
	})
	if used, wasted := r.Chains(); len(result.Symptoms)+len(result.Flaky) > 0 || used > 0 || wasted == 0 || wasted >= len(manyFields)*3/2 {
		t.Errorf("%d chained edits used and %d wasted, for %s", used, wasted, tracetest.JSON(result))
	}
}

func TestAMarkThatOnlyUpdatesLeaveKeepsAnEditFromBeingChained(t *testing.T) {
	r := runnerOf(runner.Options{}, manyFields...)
	run(t, r, func(c *cluster, _ protocol.Pace) {
		if copies(c); c.Index > 0 && c.Step.Verb == scenario.Apply {
			c.Sync("ConfigMap c", "metadata: {annotations: {last-applied: ?}}", fmt.Sprint(c.Index))
		}
	})
	if used, wasted := r.Chains(); used > 0 || wasted == 0 {
		t.Errorf("%d chained edits used and %d wasted", used, wasted)
	}
}

func TestAChainThatIsCutShortStillOutlastsATimer(t *testing.T) {
	result := run(t, runnerOf(runner.Options{}, manyFields...), func(c *cluster, pace protocol.Pace) {
		copies(c)
		c.Status("phase: Ready")
		switch {
		case c.Index > 1 && c.Step.Verb == scenario.Apply && pace.Quiet < runner.OutlastingQuiet:
			c.Record.End = trace.Rejected
		case c.Spec("f0") == nil:
		case pace.Quiet < runner.OutlastingQuiet:
			c.Status("phase: Pending")
		default:
			c.PutOnce("Service late", "")
		}
	})
	if found := onlySymptom(t, result); !slices.Equal(found.Fields, []string{"spec.f0"}) {
		t.Errorf("got %+v", found)
	}
}
