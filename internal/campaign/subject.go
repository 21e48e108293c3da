package campaign

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/trial"
)

// A subject is a sample, with the paces at which its cases run.
type subject struct {
	check.Subject
	sample         project.Sample
	quick, patient trial.Pace
	// canary is nil if the operator changes nothing even for the sample.
	canary *trial.Step
	// dials are where the operator looks for the sample's application.
	dials []string
	// unfinished is set if the sample's status never says that it is done, or the operator keeps logging failure for it.
	unfinished bool
	failure    string
	// waitsInVain counts the cases that a longer wait did not finish.
	waitsInVain atomic.Int32
	// unjudged counts, by their kind of reason, the cases that patience did not get judged either.
	unjudged counters
	outages  outages
	// secretValues are those of the sample that are known to be secret once it has been created.
	secretValues [][]byte
	// reviewed are the cases, and the beginnings of cases, that the reviews have had a whole recording of.
	reviewed []CaseID
	// falseAlarms counts the suspicions of edits that patience showed to be nothing.
	falseAlarms atomic.Int32
	// learned replaces Noise once the run has shown more of it.
	learned atomic.Pointer[compare.Noise]
}

func newSubject(sample project.Sample, options cases.Options) (*subject, error) {
	plan, err := cases.Generate(sample.Schema, sample.Object, options)
	if err != nil {
		return nil, err
	}
	broad := plan
	if len(options.Focus) > 0 || options.Deep {
		if broad, err = cases.Generate(sample.Schema, sample.Object, cases.Options{Seed: options.Seed}); err != nil {
			return nil, err
		}
	}
	const controls = 60
	return &subject{sample: sample, Subject: check.Subject{
		Ref: sample.Ref, Sample: sample.Object, Plan: plan, Controls: broad.Edits[:min(controls, len(broad.Edits))],
	}}, nil
}

// planEditsOf adds the edits of a field for which the plan had no room, since a verdict on one may ask the others.
func (s *subject) planEditsOf(name string, seed uint64) {
	if name == "" || slices.ContainsFunc(s.Plan.Edits, func(edit cases.Edit) bool { return edit.Field == name }) {
		return
	}
	// The schema may no longer have the field, and the steps can still be judged.
	if focused, err := cases.Generate(s.sample.Schema, s.sample.Object, cases.Options{Seed: seed, Focus: []string{name}}); err == nil {
		s.Plan.Edits = append(s.Plan.Edits, focused.Edits...)
	}
}

// An order is a case of a subject's, as a world gets it.
type order struct {
	trial.Order
	of *subject
	// steps are as the check gave them, without the prerequisites.
	steps trial.Case
	// chained is set if it is several cases in a row. If it breaks, each is run alone.
	chained bool
}

// order makes the first apply in each namespace bring the sample's prerequisites, and each apply what its values name.
func (s *subject) order(steps trial.Case, pace trial.Pace) order {
	c := slices.Clone(steps)
	supplied := map[string]bool{}
	for i, step := range c {
		c[i].Objects = slices.Concat(standIns(step.Objects), step.Objects)
		if step.Verb == trial.Apply && !supplied[step.Namespace] {
			supplied[step.Namespace], c[i].Objects = true, slices.Concat(s.sample.Before, c[i].Objects, s.sample.After)
		}
	}
	return order{Order: trial.Order{Case: c, Pace: pace, Resource: s.Ref, Canary: s.canary}, of: s, steps: steps}
}

// known is the subject with all that has been learned by now.
func (s *subject) known() *check.Subject {
	const several = 3
	known := s.Subject
	known.Dawdles = s.falseAlarms.Load() >= several
	known.Outages = s.outages.all()
	if noise := s.learned.Load(); noise != nil {
		known.Noise = *noise
	}
	return &known
}

func (c *Campaign) lab(ctx context.Context, s *subject) check.Lab {
	return check.Lab{Subject: s.known(), Quick: sideBySide(func(steps trial.Case) *trial.Recording {
		return c.noteLoss(ctx, c.store.shared(ctx, s, steps))
	})}
}

func (c *Campaign) patientLab(ctx context.Context, s *subject) check.Lab {
	lab := c.lab(ctx, s)
	lab.Patient = sideBySide(func(steps trial.Case) *trial.Recording {
		return c.noteLoss(ctx, c.store.anew(ctx, s.order(steps, s.patient)))
	})
	return lab
}

// noteLoss keeps a run from passing once a check has been given a recording that no worker could make.
func (c *Campaign) noteLoss(ctx context.Context, recording *trial.Recording) *trial.Recording {
	if recording.Lost && ctx.Err() == nil {
		c.lost.CompareAndSwap(nil, &recording.Broken)
	}
	return recording
}

func sideBySide(record func(trial.Case) *trial.Recording) check.Recorder {
	return func(all ...trial.Case) []*trial.Recording {
		recordings := make([]*trial.Recording, len(all))
		var running sync.WaitGroup
		for i, steps := range all {
			running.Go(func() { recordings[i] = record(steps) })
		}
		running.Wait()
		return recordings
	}
}
