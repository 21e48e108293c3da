package campaign

import (
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/trial"
)

// This file has what a run learns after its calibration.

// learnMoreNoise creates the sample once more. A suspicion that did not
// reproduce is often noise on which the first creates agreed by chance.
func (c *Campaign) learnMoreNoise(ctx context.Context, s *subject) {
	again := c.store.anew(ctx, s.order(check.Create(s.Sample), s.quick))
	if state := compare.StateOf(again); again.Broken == "" && len(state) == len(s.Children) {
		noise := c.lab(ctx, s).Noise.With(s.Children, state)
		s.learned.Store(&noise)
	}
}

const (
	outlastingQuiet = 4 * time.Second
	// Some resources are never done, as when their pods cannot be placed.
	mostWaitsInVain = 4
)

// outlast runs a case again, slowly, if a step ended while the resource said
// that more was to come. A spec can set off a timer that the sample does not.
func (c *Campaign) outlast(ctx context.Context, order order, recording *trial.Recording) *trial.Recording {
	s := order.of
	if order.Pace.Quiet >= outlastingQuiet || s.waitsInVain.Load() >= mostWaitsInVain || !s.EndedTooSoon(order.Case, recording) {
		return recording
	}
	order.Pace.Quiet = outlastingQuiet
	if recording = c.store.anew(ctx, order); s.EndedTooSoon(order.Case, recording) {
		s.waitsInVain.Add(1)
	}
	return recording
}
