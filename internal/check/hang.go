package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// This file is the part of the check panic that tells a hang from a sleep or a wait.

// hangsToConfirm takes the shortest hang that is of no field, and of each field. Each costs over a minute, so there are only a few.
func (l Lab) hangsToConfirm() (experiments []Experiment) {
	const most = 4
	for _, outage := range l.Outages {
		if outage.crash != nil {
			continue
		}
		e := Experiment{Aspect: hangs, Steps: outage.Steps}
		from := l.Sample
		if versions := e.resources(); len(versions) > 1 {
			from = versions[len(versions)-2]
		}
		for _, path := range slices.Backward(field.Changes(from, e.last())) {
			if name := l.fieldAt(path); e.Field == "" && name != nameField.String() {
				e.Field, e.Root = name, name
			}
		}
		if !slices.ContainsFunc(experiments, func(other Experiment) bool { return other.Field == e.Field }) {
			experiments = append(experiments, e)
		}
	}
	slices.SortStableFunc(experiments, func(a, b Experiment) int { return min(len(a.Field), 1) - min(len(b.Field), 1) })
	return experiments[:min(most, len(experiments))]
}

func judgeHang(lab Lab, e Experiment) Verdict {
	s := Suspicion{
		Cause: string(hangs), Severity: Error, Witnessed: true,
		Message: "The operator hangs: it sends no request for over a minute, though it has work to do.",
		Fix:     "Look for a lock that is never released, a channel that no one reads, an endless loop, or a call with no timeout. A Go program prints where it stands on SIGQUIT.",
	}
	if !lab.confirming() { // the review has seen it
		return Verdict{Outcome: Suspect, Suspicion: &s}
	}
	wait := trial.Case{{Verb: trial.Wait, Long: true, AwaitAnswer: true}}
	both := lab.Patient(slices.Concat(e.Steps, wait), slices.Concat(Create(lab.Sample), trial.Case{{Verb: trial.Wait, AwaitAnswer: true}}))
	recording, control := both[0], both[1]
	if !recording.Hung {
		if verdict, bad := unusable(recording); bad {
			return verdict
		}
		return Verdict{Outcome: Pass}
	}
	if control.Broken != "" { // it may only remember the name, since its finalizer never ran
		return verdictf(Inconclusive, "the operator does not answer a second sample in any case")
	}
	waitedFor := survivors(recording).pods().where(func(o *object) bool { return !isReady(o.pod()) && o.pod().Status.Phase != corev1.PodSucceeded })
	holds := slices.ContainsFunc(e.Steps, func(step trial.Step) bool { return step.Hold.What != "" })
	if last := recording.Last(); last.End != trial.Restless && (last.HasAnswer() || len(Dials(last)) > 0 || len(waitedFor) > 0 || holds) {
		return verdictf(Inconclusive, "the operator waits inside a reconcile, perhaps for a pod or its application")
	}
	const lastWords = 5
	for _, step := range recording.Steps {
		s.Log = append(s.Log, step.Log...)
	}
	s.Log = s.Log[max(0, len(s.Log)-lastWords):]
	return Verdict{Outcome: Suspect, Suspicion: &s} // it shows nothing of what the field does
}
