package check

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

var panics = &Check{
	Name:    "panic",
	Passive: true,
	Edits:   true,
	Promise: "No input that the API server accepts crashes or hangs the operator, or panics a reconcile.",
	Doc: `A resource is created and deleted with each optional object absent, and empty.
Every edit of every field is watched too. A panic that the operator's library
recovers from counts: that resource is never reconciled. So does a hang: a minute
in which the operator does nothing, even for a new resource.

The bug: the schema makes a field optional, and the code relies on it.

    size := cluster.Spec.Storage.Size // Storage is nil

One such resource can stop the operator for the whole cluster, at every start.

The fix: check for nil, or give the field a default or make it required in the
schema, so that the API server keeps such a resource out.`,
	Plan: func(lab Lab) ([]Experiment, string) {
		experiments := []Experiment{{Steps: lab.createAndDelete(lab.Sample)}}
		if _, panicked := panicIn(lab.Baseline); panicked {
			return experiments, ""
		}
		for _, sparse := range lab.Plan.Sparse {
			experiments = append(experiments, Experiment{Field: sparse.Field, Root: sparse.Field, Steps: lab.createAndDelete(sparse.Resource)})
		}
		return append(experiments, editExperiments(lab.Plan.Edits)...), ""
	},
	Review: reviewPanics,
	Judge:  judgePanic,
}

// The check panic follows up what the cases of all checks have met.
const (
	elsewhere Aspect = "elsewhere"
	hangs     Aspect = "hangs"
)

// An Outage is a case in or after which the operator crashed, panicked or hung.
type Outage struct {
	Steps trial.Case
	// crash is nil for a hang.
	crash  *crash
	uptime time.Duration
}

// OutageIn returns the crash or the hang that a recording ends with. The check upgrade answers for its own.
func OutageIn(steps trial.Case, recording *trial.Recording) (Outage, bool) {
	if len(steps[0].Objects) == 0 || steps.Upgrades() {
		return Outage{}, false
	}
	if found, panicked := panicIn(recording); panicked {
		return Outage{steps[:found.step+1], &found, recording.Steps[found.step].Uptime}, true
	}
	return Outage{Steps: steps}, recording.Hung
}

// longestUptime is how many seconds a confirmation waits for a new process to reach the age of one that crashed.
const longestUptime = 60

// reviewPanics follows up each crash and a few hangs, since the cases of other checks meet some of their own.
func reviewPanics(lab Lab, _ Seen) (experiments []Experiment) {
	known := map[string]bool{}
	for _, outage := range lab.Outages {
		if outage.crash != nil && !known[outage.crash.cause()] {
			known[outage.crash.cause()] = true
			experiments = append(experiments, Experiment{
				Aspect: elsewhere, About: outage.crash.cause(), Steps: outage.Steps,
				UptimeSeconds: min(int(math.Ceil(outage.uptime.Seconds())), longestUptime),
			})
		}
	}
	return append(experiments, lab.hangsToConfirm()...)
}

func (l Lab) createAndDelete(resource field.Object) trial.Case {
	return trial.Case{apply(resource), {Verb: trial.Delete, Target: &l.Ref}}
}

func judgePanic(lab Lab, e Experiment) Verdict {
	switch e.Aspect {
	case hangs:
		return judgeHang(lab, e)
	case elsewhere:
		return judgeCrashElsewhere(lab, e)
	}
	recording := lab.record(e.Steps)
	if found, panicked := panicIn(recording); panicked {
		return suspect(lab.crashOnInput(e.Steps, found))
	}
	if verdict, bad := unusable(recording); bad {
		return verdict
	}
	return Verdict{Outcome: Pass, Effect: lab.hasEffect(e, recording)}
}

// judgeCrashElsewhere tries the case in a new process, then in one of the same age, and then counts how often the run met the crash.
func judgeCrashElsewhere(lab Lab, e Experiment) Verdict {
	var met []crash
	for _, outage := range lab.Outages {
		if outage.crash != nil && outage.crash.cause() == e.About {
			met = append(met, *outage.crash)
		}
	}
	if len(met) > 0 && !lab.confirming() {
		return suspect(intermittent(met[0], ""))
	}
	steps := lab.thorough(e.Steps) // a retry or a timer may have brought the reconcile that crashed, and need not come again
	recording := lab.record(steps)
	if found, panicked := panicIn(recording); panicked {
		return suspect(lab.crashOnInput(steps, found))
	}
	if e.UptimeSeconds > 0 {
		aged := slices.Clone(steps)
		aged[0].UptimeSeconds = min(e.UptimeSeconds, longestUptime)
		if found, panicked := panicIn(lab.record(aged)); panicked {
			s := intermittent(found, fmt.Sprintf(" once it has run for %d s", aged[0].UptimeSeconds))
			s.Scene = aged[:found.step+1]
			return suspect(s)
		}
	}
	// No program kills itself like that, and a machine short of memory does.
	if len(met) > 1 && met[0].message != "signal: killed" {
		return suspect(intermittent(met[0], " again and again, though no one case makes it"))
	}
	if verdict, bad := unusable(recording); bad {
		return verdictf(Inconclusive, "%s", verdict.Reason)
	}
	return Verdict{Outcome: Pass}
}

func (l Lab) crashOnInput(steps trial.Case, found crash) Suspicion {
	var when string
	if steps[found.step].Verb == trial.Delete {
		when = ", when the resource is deleted"
	}
	ofSample, _ := panicIn(l.Quick(l.createAndDelete(l.Sample))[0])
	return Suspicion{
		Cause: found.cause(), Severity: Error, Witnessed: true, AnyField: ofSample.cause() == found.cause(),
		Message: found.inWords(when), Log: found.log, Scene: steps[:found.step+1],
		Fix: "Handle this input, or keep it out with the schema: a default, a required field or a CEL rule.",
	}
}

func intermittent(found crash, when string) Suspicion {
	return Suspicion{
		Cause: found.cause(), Severity: Error, Witnessed: true, Intermittent: true, AnyField: true,
		Message: found.inWords(when), Log: found.log,
		Fix: "The input is not to blame. Look for a timer, a data race, or what the process keeps from earlier resources.",
	}
}
