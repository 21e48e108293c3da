package runner

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// A start is a variant that takes the sample's place for the cases that go on from it. It is calibrated only for its noise and its
// children, and runs at the sample's pace. It follows from the resource alone, so a replay and a shrunk case have one too.
type start struct {
	// quick is for screening, and thorough for the later passes.
	quick, thorough func() check.Subject
}

// subjectFor is what a check is told of the sample, or of the resource that a case starts from.
func (s *session) subjectFor(ctx context.Context, resource json.RawMessage) check.Subject {
	if resource == nil {
		subject := s.of.Subject
		if s.pass > screening && !subject.IsLive { // more creates would take minutes
			subject.Noise = s.of.moreNoise()
		}
		return subject
	}
	known, _ := s.of.starts.LoadOrStore(digestOf(resource), s.runner.newStart(ctx, s.of, resource))
	if s.pass > screening {
		return known.(start).thorough()
	}
	return known.(start).quick()
}

func (r *Runner) newStart(ctx context.Context, of *subject, document json.RawMessage) start {
	const moreCreates = 2
	var s start
	s.quick = sync.OnceValue(func() check.Subject {
		subject, resource, session := of.Subject, field.Decode(document), r.session(of, screening, "")
		subject.Origin, subject.Sample, subject.Controls = of.Sample, resource, plan.Rebased(of.Controls, of.Sample, resource)
		subject.Baseline = session.sharedTrace(ctx, scenario.Create(resource))
		subject.Children = compare.StateOf(subject.Baseline)
		subject.Noise = withNoiseOf(subject.Noise, subject.Children, session.sharedTrace(ctx, scenario.CreateAgain(resource)))
		return subject
	})
	s.thorough = sync.OnceValue(func() check.Subject {
		subject := s.quick()
		create := scenario.Create(subject.Sample)
		session := r.session(of, confirmation, "start "+string(of.caseID(check.Case{Steps: create})))
		// A pace is no part of an ask, so the two sorts of create are asked for in turn.
		slow := session.newTraces(ctx, of.confirming, create)[0]
		more := session.newTraces(ctx, of.screening, slices.Repeat([]scenario.Scenario{create}, moreCreates)...)
		if check.IsUsable(slow) {
			subject.Baseline, subject.Children, more = slow, compare.StateOf(slow), append(more, subject.Baseline)
		}
		subject.Noise = withNoiseOf(subject.Noise.And(of.moreNoise()), subject.Children, more...)
		return subject
	})
	return s
}

// withNoiseOf adds what differs between some children and those of more creates. One that built less says nothing.
func withNoiseOf(noise compare.Noise, children compare.State, creates ...*trace.Trace) compare.Noise {
	states := []compare.State{children}
	for _, t := range creates {
		if state := compare.StateOf(t); t.Broken == "" && len(state) == len(children) {
			states = append(states, state)
		}
	}
	return noise.With(states...)
}
