package runner_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

func TestAReplayAsksTheOtherEditsOfAFieldThatItsPlanLacks(t *testing.T) {
	onlyAdds := func(c *cluster, _ protocol.Pace) {
		if c.Own("Store shop", "Service web", ""); c.Spec("tier") != nil {
			c.Own("Store shop", "Service web", "spec: {externalName: ?}", c.Spec("tier"))
		}
		c.Record.Dials = []string{"web:80"}
	}
	original := onlySymptom(t, run(t, runnerOf(runner.Options{}, "tier"), onlyAdds))
	r := runnerOf(runner.Options{Generate: only()}, "tier")
	all, err := r.Replay(t.Context(), checktest.Paced(onlyAdds), named("update")[0], original.Replay.Sample, original.Replay.Case, 1)
	if err != nil || all[0].Symptom == nil {
		t.Errorf("got %+v and %v", all, err)
	}
}

func TestReplay(t *testing.T) {
	original := onlySymptom(t, run(t, runnerOf(runner.Options{}, "tier"), stale))
	replay := func(s operator) (*finding.Symptom, error) {
		all, err := runnerOf(runner.Options{}, "tier").Replay(t.Context(), checktest.Paced(s), named("update")[0], original.Replay.Sample, original.Replay.Case, 2)
		if err != nil {
			return nil, err
		}
		return all[0].Symptom, nil
	}
	if found, err := replay(stale); found == nil || found.ID != original.ID {
		t.Errorf("with the bug, got %+v and %v", found, err)
	}
	if found, err := replay(correct); found != nil || err != nil {
		t.Errorf("with the fix, got %+v and %v", found, err)
	}
	if _, err := replay(func(c *cluster, pace protocol.Pace) {
		if stale(c, pace); c.Spec("tier") != nil {
			c.Record.End = trace.Unsettled
		}
	}); err == nil {
		t.Error("a replay that cannot tell must not pass")
	}
	asksNothing := &check.Check{Name: "restart", Judge: func(check.Env, check.Case) check.Verdict { return check.Verdict{Outcome: check.Vacuous} }}
	if _, err := runnerOf(runner.Options{}, "tier").Replay(t.Context(), checktest.Paced(correct), asksNothing, original.Replay.Sample, original.Replay.Case, 1); err == nil {
		t.Error("a replay whose steps no longer apply must not pass")
	}
}
