package campaign

import (
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
)

// A TimedStep is one step of the recording that confirmed a finding. Secret values are masked.
type TimedStep struct {
	Verb     trial.Verb
	Took     time.Duration
	Requests []trial.Request
}

// judgePatiently also returns how the experiment's own steps went.
func (c *Campaign) judgePatiently(ctx context.Context, s *subject, chk *check.Check, e check.Experiment) (verdict check.Verdict, timeline []TimedStep) {
	lab := c.patientLab(ctx, s)
	record := lab.Patient
	lab.Patient = func(all ...trial.Case) []*trial.Recording {
		recordings := record(all...)
		if timeline == nil && keyOf(all[0][0].Objects) == keyOf(e.Steps[0].Objects) {
			timeline = c.timelineOf(e.Steps, all[0], recordings[0])
		}
		return recordings
	}
	verdict = chk.Decide(lab, e)
	return verdict, timeline
}

// timelineOf has one entry for each step of the experiment. The prods that a check put in between count towards the step before.
func (c *Campaign) timelineOf(own, run trial.Case, recording *trial.Recording) (timeline []TimedStep) {
	for i, step := range recording.Steps {
		if next := len(timeline); next == 0 || next < len(own) && own[next].Verb == run[i].Verb {
			timeline = append(timeline, TimedStep{Verb: run[i].Verb})
		}
		last := &timeline[len(timeline)-1]
		for _, request := range step.Requests {
			request.At, request.Error = last.Took+request.At, c.Mask(request.Error)
			last.Requests = append(last.Requests, request)
		}
		last.Took += step.Took
	}
	return timeline
}
