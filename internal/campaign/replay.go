package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
)

// A Replayed is one patient judgement of an experiment. It has no finding if the bug is gone.
type Replayed struct {
	Finding *Finding
	Verdict check.Verdict
	// Scene leaves a world as it is when the bug shows.
	Scene trial.Order
}

// Replay judges one experiment several times, each with new processes of the operator.
// It returns an error if no judgement shows the bug, and one cannot tell.
func (c *Campaign) Replay(ctx context.Context, worlds Worlds, chk *check.Check, sample trial.Ref, e check.Experiment, times int) ([]Replayed, error) {
	i := slices.IndexFunc(c.subjects, func(s *subject) bool { return s.Ref.Is(sample) })
	if i < 0 {
		return nil, fmt.Errorf("the samples no longer have %s; pass the file that has it with --sample", sample)
	}
	s := c.subjects[i]
	c.subjects, c.store.worlds = []*subject{s}, worlds
	s.planEditsOf(e.Field, c.options.Cases.Seed)
	if err := c.calibrate(ctx); err != nil {
		return nil, err
	}
	all := make([]Replayed, times)
	var running sync.WaitGroup
	for i := range all {
		running.Go(func() {
			verdict := s.earned(chk, e, chk.Decide(c.patientLab(ctx, s), e))
			verdict.Reason = c.Mask(verdict.Reason)
			if all[i].Verdict = verdict; verdict.Suspicion != nil {
				all[i].Finding = c.findingOf(chk, s, e, verdict.Suspicion)
				all[i].Finding.add(s, suspicion{check: chk, experiment: e, Suspicion: verdict.Suspicion})
				all[i].Scene = c.sceneOf(s, e, verdict.Suspicion)
			}
		})
	}
	running.Wait()
	for _, r := range all {
		c.maskFinding(r.Finding)
	}
	slices.SortStableFunc(all, func(a, b Replayed) int { return cmp.Compare(b.Verdict.Outcome, a.Verdict.Outcome) })
	if all[0].Finding != nil {
		return all, nil
	}
	for _, r := range all {
		switch r.Verdict.Outcome {
		case check.Inconclusive, check.Blocked:
			return nil, fmt.Errorf("cannot tell whether the bug is there: %s", r.Verdict.Reason)
		case check.Moot:
			return nil, fmt.Errorf("cannot tell whether the bug is there: the steps no longer meet the write or the child that they are about; run --checks %s", chk.Name)
		}
	}
	return all, nil
}

func (c *Campaign) sceneOf(s *subject, e check.Experiment, suspected *check.Suspicion) trial.Order {
	steps := suspected.Scene
	if steps == nil {
		steps = e.Steps
	}
	order := s.order(steps, s.patient)
	order.Secrets = c.store.secrets.Values()
	if !steps[0].OwnRole {
		order.Lent = c.store.loans()
	}
	return order.Order
}
