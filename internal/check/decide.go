package check

import (
	"encoding/json"
	"sync"

	"github.com/seatrial/seatrial/internal/trial"
)

// Decide is Judge, under the rules that hold for every check: the user's own
// times and UIDs are no noise, and no verdict rests on a broken recording.
func (c *Check) Decide(lab Lab, e Experiment) Verdict {
	written := []json.RawMessage{encode(lab.Sample)}
	for _, step := range e.Steps {
		written = append(written, step.Objects...)
	}
	subject := *lab.Subject
	subject.Noise, lab.Subject = subject.Noise.Sparing(written...), &subject

	var first firstBroken
	verdict := c.Judge(first.watch(lab), e)
	switch broken := first.recording; {
	case broken == nil:
	case broken.Lost || verdict.Outcome != Inconclusive && (verdict.Suspicion == nil || !verdict.Suspicion.Witnessed):
		return Verdict{Outcome: Inconclusive, Reason: broken.Broken, Lost: broken.Lost}
	}
	return verdict
}

// Experiments is Plan, but does not call a check inapplicable for what a broken recording lacks.
func (c *Check) Experiments(lab Lab) (experiments []Experiment, notApplicable string) {
	var first firstBroken
	if experiments, notApplicable = c.Plan(first.watch(lab)); notApplicable != "" && first.recording != nil {
		return nil, "its cases could not be planned: " + first.recording.Broken
	}
	return experiments, notApplicable
}

// firstBroken notes the first broken recording that a check is given. A lost one goes before any other.
type firstBroken struct {
	mu        sync.Mutex
	recording *trial.Recording
}

func (f *firstBroken) watch(lab Lab) Lab {
	isBroken := func(r *trial.Recording) bool { return r.Broken != "" }
	lab.search = f.noting(lab.Quick, func(r *trial.Recording) bool { return r.Lost })
	if lab.Quick = f.noting(lab.Quick, isBroken); lab.confirming() {
		lab.Patient = f.noting(lab.Patient, isBroken)
	}
	return lab
}

func (f *firstBroken) noting(record Recorder, counts func(*trial.Recording) bool) Recorder {
	return func(all ...trial.Case) []*trial.Recording {
		recordings := record(all...)
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, r := range recordings {
			if counts(r) && (f.recording == nil || r.Lost && !f.recording.Lost) {
				f.recording = r
			}
		}
		return recordings
	}
}
