package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// Replayed is one confirmation of a case. It has no symptom if the bug is gone.
type Replayed struct {
	Symptom *finding.Symptom
	Outcome check.Outcome
	// Reason says why the input is refused now, or what a waiver excuses.
	Reason string
	// Scene leaves a test cluster as it is when the bug shows.
	Scene protocol.Order
}

// Replay confirms one case several times, and returns the worst outcome first.
// It returns an error if no confirmation shows the bug, and one cannot tell.
func (r *Runner) Replay(ctx context.Context, clusters Clusters, chk *check.Check, sample scenario.Ref, c check.Case, times int) ([]Replayed, error) {
	i := slices.IndexFunc(r.subjects, func(s *subject) bool { return s.Ref.Is(sample) })
	if i < 0 {
		return nil, fmt.Errorf("the samples no longer have %s; pass the file that has it with --sample", sample)
	}
	s := r.subjects[i]
	r.subjects, r.source = []*subject{s}, newStore(r, clusters)
	s.planEditsOf(c.Field, r.options.Cases.Seed)
	if err := r.calibrate(ctx); err != nil {
		return nil, err
	}
	if c.Live {
		r.addLiveTwins()
		if err := r.calibrateLive(ctx); err != nil {
			return nil, err
		}
		r.chooseLiveEdits(ctx, s, s.Controls)
		s = s.live
	}
	tasks := make([]*task, times)
	var running sync.WaitGroup
	for i := range tasks {
		running.Go(func() {
			tasks[i] = &task{plan: &checkPlan{subject: s, check: chk}, c: c}
			tasks[i].judgement = s.earned(chk, c, r.judge(ctx, tasks[i], c, confirmation, i))
		})
	}
	running.Wait()
	slices.SortStableFunc(tasks, func(a, b *task) int { return cmp.Compare(b.outcome, a.outcome) })

	var all []Replayed
	for _, t := range tasks {
		replayed := Replayed{Outcome: t.outcome, Reason: r.Mask(t.explanation())}
		switch {
		case t.violation != nil:
			symptom := r.symptomOf(t)
			replayed.Symptom, replayed.Scene = &symptom, r.sceneOf(t)
		case tasks[0].violation != nil:
		case t.outcome == check.Inconclusive || t.outcome == check.Blocked:
			return nil, fmt.Errorf("cannot tell whether the bug is there: %s", replayed.Reason)
		case t.outcome == check.Vacuous:
			return nil, fmt.Errorf("cannot tell whether the bug is there: the steps no longer meet the write or the child that they are about; run --checks %s", chk.Name)
		}
		all = append(all, replayed)
	}
	return all, nil
}

func (r *Runner) sceneOf(t *task) protocol.Order {
	of, steps := t.plan.subject, t.violation.Scene
	if steps == nil {
		steps = t.c.Steps
	}
	o := of.order(of.concrete(steps, ""), of.confirming)
	if o.Secrets = r.secrets.Values(); !steps[0].OwnRole {
		o.Granted = r.source.granted()
	}
	return o.Order
}
