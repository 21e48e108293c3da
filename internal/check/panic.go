package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

var panics = &Check{
	Name:    "panic",
	Passive: true,
	Promise: "No input that the API server accepts crashes the operator or panics a reconcile.",
	Doc: `A resource is created and deleted with each optional object absent, and empty.
Every edit of every field is watched too. A panic that the operator's library
recovers from counts: that resource is never reconciled.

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

// elsewhere is a case of another check's.
const elsewhere Aspect = "elsewhere"

// reviewPanics follows up each crash, since the cases of other checks meet some of their own.
func reviewPanics(_ Lab, seen Seen) (experiments []Experiment) {
	known := map[string]bool{}
	for steps, recording := range seen {
		if found, panicked := panicIn(recording); panicked && !steps.Upgrades() && !known[found.cause()] {
			known[found.cause()] = true
			experiments = append(experiments, Experiment{Aspect: elsewhere, Steps: steps[:found.step+1]})
		}
	}
	return experiments
}

func (l Lab) createAndDelete(resource field.Object) trial.Case {
	return trial.Case{apply(resource), {Verb: trial.Delete, Target: &l.Ref}}
}

func judgePanic(lab Lab, e Experiment) Verdict {
	steps := e.Steps
	if e.Aspect == elsewhere { // a retry or a timer may have brought the reconcile that crashed, and need not come again
		steps = lab.thorough(steps)
	}
	recording := lab.record(steps)
	found, panicked := panicIn(recording)
	if !panicked {
		if verdict, bad := unusable(recording); bad {
			return verdict
		}
		return Verdict{Outcome: Pass, Effect: lab.hasEffect(e, recording)}
	}
	ofSample, _ := panicIn(lab.Quick(lab.createAndDelete(lab.Sample))[0])
	s := Suspicion{
		Cause: found.cause(), Severity: Error, Log: found.log, Scene: steps[:found.step+1], AnyField: ofSample.cause() == found.cause(),
		Message: "A reconcile panics",
		Fix:     "Handle this input, or keep it out with the schema: a default, a required field or a CEL rule.",
	}
	if found.fatal {
		s.Message = "The operator crashes"
	}
	if found.function != "" {
		s.Message += " in " + found.function[strings.LastIndex(found.function, "/")+1:]
	}
	if steps[found.step].Verb == trial.Delete {
		s.Message += ", when the resource is deleted"
	}
	s.Message += ": " + found.message
	return suspect(s)
}

// A crash is a panic or an exit, as the log tells it.
type crash struct {
	step     int
	fatal    bool
	message  string
	function string
	log      []string
}

func (c crash) cause() string {
	// What follows a colon or stands in quotes is mostly the input. In a runtime error it is the kind of error.
	what, _, _ := strings.Cut(strings.TrimPrefix(c.message, "runtime error: "), ":")
	return strings.TrimSpace(c.function + " " + gist(quoted.ReplaceAllString(what, "")))
}

var (
	panicStart   = regexp.MustCompile(`^panic: |^fatal error: |Observed a panic|http: panic serving|panic: .*\[recovered\]`)
	runtimeError = regexp.MustCompile(`runtime error: [^"\t()]*[^"\t() ]`)
	panicMessage = regexp.MustCompile(`(?:panic"?[=:] ?"?|fatal error: |panic in reconciler: |panic serving \S+ )([^"\n\t]+)`)
	quoted       = regexp.MustCompile(`\\?["'].*`)
	recovered    = regexp.MustCompile(` \[recovered.*`)
	// A frame is a function on one line, and its file on the next.
	frame = regexp.MustCompile(`(?m)^\t?(\S+?)(?:\([^()\n]*\))?\n\t+(\S+\.go:\d+)`)
	// The frames of a panic on its way up, and of the libraries that it passed.
	library   = regexp.MustCompile(`^(panic$|runtime[./]|k8s\.io/|sigs\.k8s\.io/controller-runtime|go\.uber\.org/|github\.com/go-logr/|(internal|net|reflect|strings|strconv|slices|sync|time|regexp|math|encoding)[./])`)
	unescaper = strings.NewReplacer(`\n`, "\n", `\t`, "\t")
)

// startsPanic spares most lines the expression, since every line of every case comes here.
func startsPanic(line string) bool {
	return (strings.Contains(line, "panic") || strings.HasPrefix(line, "fatal")) && panicStart.MatchString(line)
}

func panicIn(recording *trial.Recording) (crash, bool) {
	for i, step := range recording.Steps {
		found := crash{step: i, fatal: step.End == trial.Crashed}
		if start := slices.IndexFunc(step.Log, startsPanic); start >= 0 {
			found.read(step.Log[start:])
			return found, true
		}
		if found.fatal {
			const lastWords = 5
			found.message, found.log = step.Reason, step.Log[max(0, len(step.Log)-lastWords):]
			return found, true
		}
	}
	return crash{}, false
}

// read takes the message and the operator's own topmost frame from a log that begins with a panic.
func (c *crash) read(log []string) {
	const longestTrace = 120
	text := unescaper.Replace(strings.Join(log[:min(len(log), longestTrace)], "\n"))
	c.message = "panic"
	if match := panicMessage.FindStringSubmatch(text); match != nil {
		c.message = match[1]
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	c.message = recovered.ReplaceAllString(strings.TrimSpace(cmp.Or(runtimeError.FindString(firstLine), c.message)), "")
	c.log = []string{"panic: " + c.message}
	for _, match := range frame.FindAllStringSubmatch(text, -1) {
		if !library.MatchString(match[1]) {
			c.function = match[1]
			c.log = append(c.log, match[1], "    "+match[2])
			return
		}
	}
}
