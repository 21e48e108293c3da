// Package trace says what happened when a scenario was run: each step with the operator's requests,
// every version of every object, its log and its failed dials. A recording stores traces as JSON.
package trace

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
)

// A Trace is what became of a scenario.
type Trace struct {
	Steps []Step `json:"steps"`
	// Broken says why the trace is no evidence: the operator hung, or the test cluster failed.
	Broken string `json:"broken,omitempty"`
	// Lost is set if it is broken by our own trouble, such as a dead worker, and so says nothing about the operator.
	Lost bool `json:"lost,omitempty"`
	// Misconfigured is set if it is broken by a service or an observer of the user's.
	Misconfigured bool `json:"misconfigured,omitempty"`
	// Hung is set if it is broken because the operator fell silent, and did not answer a new resource either.
	Hung bool `json:"hung,omitempty"`
	// HungAfter is the serial of the cluster's previous order, if the operator turned out to have hung since then.
	HungAfter int `json:"-"`
	// MissingGroups are the API groups that the operator has asked for in vain, in this cluster so far.
	MissingGroups []string `json:"missingGroups,omitempty"`
	// Took includes starting the operator and cleaning up.
	Took time.Duration `json:"took,omitempty"`
	// Asleep is the part of that in which the cluster only waited to see whether more would come.
	Asleep time.Duration `json:"asleep,omitempty"`
	Cost   Cost          `json:"-"`
	Kept   *Kept         `json:"-"`
	// Secrets are those that stood before the first step.
	Secrets []json.RawMessage `json:"-"`
}

// Cost is for profiles and benchmarks.
type Cost struct {
	// CleaningUp is the part of [Trace.Took] after the last step.
	CleaningUp time.Duration
	// OperatorCPU and ClusterCPU are the processor time used since the cluster's previous trace.
	OperatorCPU, ClusterCPU time.Duration
}

// Kept is the way into a test cluster that was kept.
type Kept struct {
	// Kubeconfig and Log are files. The log is the operator's.
	Kubeconfig, Log string
	// PID is the operator's, or 0 if it does not run.
	PID int
}

// A Step is everything that happened in one step of a scenario.
type Step struct {
	End End `json:"end"`
	// Skipped is set for an optional step that was not run.
	Skipped bool `json:"skipped,omitempty"`
	// Reason is the message of a rejection, or the exit status of a crash.
	Reason   string    `json:"reason,omitempty"`
	Versions []Version `json:"versions,omitempty"`
	Requests []Request `json:"requests,omitempty"`
	Denials  []Denial  `json:"denials,omitempty"`
	Log      []string  `json:"log,omitempty"`
	// Observed has what each observer printed at the end. Its entries are among the Versions.
	Observed map[string]json.RawMessage `json:"observed,omitempty"`
	// Live is set if its pods ran their images. PodLog then has the last lines of the first container that is not ready.
	Live   bool     `json:"live,omitempty"`
	PodLog []string `json:"podLog,omitempty"`
	// Unobserved says which observers gave nothing in any pod, and why.
	Unobserved []string `json:"unobserved,omitempty"`
	// Data is set if the user's commands were run at its end.
	Data *Data `json:"data,omitempty"`
	// FaultInjected is set if the step's fault met its write, or its disruption a pod.
	FaultInjected bool `json:"faultInjected,omitempty"`
	// WatchesBehind counts the operator's watches from which an event was held back.
	WatchesBehind int `json:"watchesBehind,omitempty"`
	// HoldLapsed is set if they were let go before the end of the step.
	HoldLapsed bool `json:"holdLapsed,omitempty"`
	// Dials are the addresses and host names that the operator failed to reach, each once.
	Dials []string `json:"dials,omitempty"`
	// Reached are the blocks of the operator's code that ran, if seatrial built it. A first step also has those of a new process's start.
	Reached        []int `json:"reached,omitempty"`
	ReachedAtStart []int `json:"reachedAtStart,omitempty"`
	// Pause is the longest idle stretch after which something new still happened.
	Pause time.Duration `json:"pause,omitempty"`
	// Busy is the time to the last write that changed anything.
	Busy time.Duration `json:"busy,omitempty"`
	Took time.Duration `json:"took,omitempty"`
	// Uptime is the age of the operator's process, in a step that ended with its crash.
	Uptime time.Duration `json:"uptime,omitempty"`
}

// Data is what a step has done to the keys that the application had acknowledged before it.
type Data struct {
	Kept int `json:"kept,omitempty"`
	// Lost are those that no pod has, and some pod answers for as for a key that was never written. No pod answers for the Unreadable.
	Lost       int `json:"lost,omitempty"`
	Unreadable int `json:"unreadable,omitempty"`
	// Read is what a read gave for one of those.
	Read string `json:"read,omitempty"`
	// Refusal is set if a new key could not be written.
	Refusal string `json:"refusal,omitempty"`
	// Downtime is the longest time for which a key got no answer during the step.
	Downtime time.Duration `json:"downtime,omitempty"`
}

// End is how a step ended. After any but Settled, the rest of the scenario is not run.
type End string

// The ends of a step.
const (
	// Settled means that nothing more happens. It does not mean ready, nor free of errors.
	Settled End = "settled"
	// Rejected means that the API server or a webhook refused the step itself.
	Rejected End = "rejected"
	// Crashed means that the operator's process ended.
	Crashed End = "crashed"
	// Unsettled means that time ran out: the operator never converges.
	Unsettled End = "unsettled"
)

// HasAnswer reports whether the operator sent anything that one which hangs would not.
func (s Step) HasAnswer() bool {
	return slices.ContainsFunc(s.Requests, func(r Request) bool { return !r.KeepsLead() && !r.IsDeniedList() })
}

// Last is the last step that was run.
func (t *Trace) Last() Step {
	for _, step := range slices.Backward(t.Steps) {
		if !step.Skipped {
			return step
		}
	}
	return Step{}
}

// Until is the trace of the scenario's first n steps.
func (t *Trace) Until(n int) *Trace {
	if n >= len(t.Steps) {
		return t
	}
	return &Trace{Steps: t.Steps[:n], Broken: t.Broken, Lost: t.Lost, Misconfigured: t.Misconfigured}
}

// Latest is the newest version of an object, which may be its deletion.
func (t *Trace) Latest(ref scenario.Ref) (latest Version, found bool) {
	for _, step := range slices.Backward(t.Steps) {
		for _, version := range slices.Backward(step.Versions) {
			if version.Ref.Is(ref) {
				return version, true
			}
		}
	}
	return latest, false
}
