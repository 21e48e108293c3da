package campaign

import (
	"context"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
)

// Replay judges one experiment patiently. It returns no finding if the bug is
// gone, and an error if it cannot tell.
func (c *Campaign) Replay(ctx context.Context, worlds Worlds, chk *check.Check, sample trial.Ref, e check.Experiment) (*Finding, check.Verdict, error) {
	i := slices.IndexFunc(c.subjects, func(s *subject) bool { return s.Ref.Is(sample) })
	if i < 0 {
		return nil, check.Verdict{}, fmt.Errorf("the samples no longer have %s; pass the file that has it with --sample", sample)
	}
	s := c.subjects[i]
	c.subjects, c.store.worlds = []*subject{s}, worlds
	if err := c.calibrate(ctx); err != nil {
		return nil, check.Verdict{}, err
	}
	verdict := chk.Judge(c.patientLab(ctx, s), e)
	verdict.Reason = c.Mask(verdict.Reason)
	switch verdict.Outcome {
	case check.Inconclusive, check.Blocked:
		return nil, verdict, fmt.Errorf("cannot tell whether the bug is there: %s", verdict.Reason)
	case check.Suspect:
		finding := c.findingOf(chk, s, e, verdict.Suspicion)
		finding.addField(suspicion{experiment: e, Suspicion: verdict.Suspicion})
		return finding, verdict, nil
	}
	return nil, verdict, nil
}
