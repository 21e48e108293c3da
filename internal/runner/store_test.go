package runner

import (
	"context"
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

type countingClusters int

func (n *countingClusters) Record(_ context.Context, order protocol.Order) *trace.Trace {
	*n++
	return tracetest.Run(order.Scenario, func(*tracetest.Cluster) {})
}

func (*countingClusters) Size() int { return 1 }

func countingStore() (*store, *countingClusters) {
	runs := new(countingClusters)
	return newStore(&Runner{secrets: secrets{Set: secret.NewSet()}}, runs), runs
}

func TestSamplesShareNoTrace(t *testing.T) {
	s, runs := countingStore()
	for _, name := range []string{"a", "b", "a"} {
		s.shared(t.Context(), &subject{Subject: check.Subject{Ref: scenario.Ref{Name: name}}}, scenario.Scenario{{Verb: scenario.Reconcile}})
	}
	if *runs != 2 {
		t.Errorf("%d runs, want one for each sample", *runs)
	}
}

func TestTheHistoryIsTheSameWhicheverScenarioCameFirst(t *testing.T) {
	create, edit := scenario.Create(tracetest.Store("")), scenario.Edit(tracetest.Store(""), tracetest.Store("tier: gold"))
	for name, test := range map[string]struct {
		asks []scenario.Scenario
		runs countingClusters
	}{
		"the create comes first":     {[]scenario.Scenario{create, edit}, 2},
		"the edit serves the create": {[]scenario.Scenario{edit, create}, 1},
	} {
		s, runs := countingStore()
		of := &subject{Subject: check.Subject{Plan: &plan.Plan{}}}
		for _, steps := range test.asks {
			s.shared(t.Context(), of, steps)
		}
		var lengths []int
		for steps, got := range s.history(of).Runs {
			lengths = append(lengths, len(steps), len(got.Steps))
		}
		if !slices.Equal(lengths, []int{1, 1, 2, 2}) || *runs != test.runs {
			t.Errorf("%s: %d runs, and a history with the lengths %v", name, *runs, lengths)
		}
	}
}

// editedAndCreated returns an edit to spec.tier gold, and a create with it, by an operator that does more on an edit.
func editedAndCreated(onEdit tracetest.Operator) (of *subject, steps scenario.Scenario, edited, created *trace.Trace) {
	operator := func(c *tracetest.Cluster) {
		c.Sync("Service web", "metadata: {labels: {tier: ?}}", c.Spec("tier"))
		if c.Status("phase: Ready, conditions: [{type: Synced, status: 'True'}]"); c.Index > 0 {
			onEdit(c)
		}
	}
	steps = scenario.Edit(tracetest.Store(""), tracetest.Store("tier: gold"))
	created = tracetest.Run(steps[1:], operator)
	return &subject{Subject: check.Subject{Ref: tracetest.Shop, Baseline: created}}, steps, tracetest.Run(steps, operator), created
}

func TestEndsLike(t *testing.T) {
	type cluster = tracetest.Cluster
	for name, test := range map[string]struct {
		onEdit tracetest.Operator
		want   bool
	}{
		"it ends as a create does": {func(*cluster) {}, true},
		"a child is stale":         {func(c *cluster) { c.Sync("Service web", "metadata: {labels: {tier: old}}") }, false},
		"a child is left":          {func(c *cluster) { c.Sync("Service old", "") }, false},
		"a masked mark is left":    {func(c *cluster) { c.Sync("Service web", "metadata: {annotations: {last-applied: x}}") }, false},
		"the spec was filled in":   {func(c *cluster) { c.Sync("Store shop", "spec: {size: 3}") }, false},
		"it is unfinished":         {func(c *cluster) { c.Status("phase: Pending") }, false},
		"a condition disagrees":    {func(c *cluster) { c.Status("phase: Ready, conditions: [{type: Synced, status: 'False'}]") }, false},
		"a write is rejected":      {func(c *cluster) { c.Invalid("Service web", "spec.clusterIP", "field is immutable") }, false},
		"the operator crashed":     {func(c *cluster) { c.Record.End = trace.Crashed }, false},
	} {
		if of, _, edited, created := editedAndCreated(test.onEdit); of.endsLike(edited, created) != test.want {
			t.Errorf("%s: want %t", name, test.want)
		}
	}
}

func TestEndedTooSoon(t *testing.T) {
	type cluster = tracetest.Cluster
	for name, test := range map[string]struct {
		also tracetest.Operator
		want bool
	}{
		"nothing shows why":      {func(*cluster) {}, true},
		"it finishes after all":  {func(c *cluster) { c.Status("phase: Ready") }, false},
		"a dial failed":          {func(c *cluster) { c.Dial("web:80") }, false},
		"the reconcile failed":   {func(c *cluster) { c.Fail("no such tier") }, false},
		"a write is rejected":    {func(c *cluster) { c.Invalid("Service web", "spec.clusterIP", "field is immutable") }, false},
		"it warns":               {func(c *cluster) { c.Warn("BadTier", "no such tier") }, false},
		"the step never settled": {func(c *cluster) { c.Record.End = trace.Unsettled }, false},
	} {
		of, steps, edited, _ := editedAndCreated(func(c *cluster) {
			c.Status("phase: Pending")
			test.also(c)
		})
		if of.endedTooSoon(steps, edited) != test.want {
			t.Errorf("%s: want %t", name, test.want)
		}
	}
}
