// Package scenario says what to do to a test cluster: named steps and faults.
// Finding files store a scenario as YAML.
package scenario

import (
	"encoding/json"
	"slices"
)

// A Scenario is a list of steps, run in a cluster that holds nothing but the operator.
type Scenario []Step

// Then returns a copy with more steps.
func (s Scenario) Then(steps ...Step) Scenario { return slices.Concat(s, steps) }

// Upgrades reports whether the scenario has to begin with the previous release.
func (s Scenario) Upgrades() bool {
	return slices.ContainsFunc(s, func(step Step) bool { return step.Verb == Upgrade })
}

// IsLive reports whether its pods run their images.
func (s Scenario) IsLive() bool { return len(s) > 0 && s[0].Live }

// A Step is one action, followed by the wait until the cluster has settled.
type Step struct {
	Verb    Verb              `json:"verb"`
	Objects []json.RawMessage `json:"objects,omitempty"`
	Target  *Ref              `json:"target,omitempty"`
	Patches []Patch           `json:"patches,omitempty"`
	Trigger Trigger           `json:"trigger,omitempty"`
	Hold    Hold              `json:"hold,omitzero"`
	Removes []Ref             `json:"removes,omitempty"`
	// Others are objects of a user's scenario that are not under test. They are applied first.
	Others []json.RawMessage `json:"others,omitempty"`
	// Expect is what must hold at the end of the step. Only the check scenario reads it.
	Expect []Expectation `json:"expect,omitempty"`
	// Withholds are among an Apply's Objects, and are not created until a Supply.
	Withholds  []Ref      `json:"withholds,omitempty"`
	Disruption Disruption `json:"disruption,omitempty"`
	// IfMissing are created once an Apply has settled, unless the operator has made them by then. A reconcile follows.
	IfMissing []json.RawMessage `json:"ifMissing,omitempty"`
	// Namespace, if set, is where an Apply puts all its Objects.
	Namespace string `json:"namespace,omitempty"`
	// Foreground has a Delete keep its target until the children are gone.
	Foreground bool   `json:"foreground,omitempty"`
	Fault      *Fault `json:"fault,omitempty"`
	// Long has a Wait outlast the timers of up to ten seconds with which operators retry.
	Long bool `json:"long,omitempty"`
	// Until has a Wait last until the operator has written each of these objects, or else for a minute.
	Until []Ref `json:"until,omitempty"`
	// Optional marks a step that only rules out doubt. Screening leaves it out until something looks wrong.
	Optional bool `json:"optional,omitempty"`
	// OwnRole, on the first step, grants the operator nothing beyond its role.
	OwnRole bool `json:"ownRole,omitempty"`
	// Live has pods run their images. The runner sets it on all steps of a scenario, or on none.
	Live bool `json:"live,omitempty"`
	// UptimeSeconds holds the step back until the operator's process is that old.
	UptimeSeconds int `json:"uptimeSeconds,omitempty"`
	// AwaitAnswer, on the last step, gives an operator that has fallen silent a minute to answer a new resource.
	AwaitAnswer bool `json:"awaitAnswer,omitempty"`
}

// An Expectation has one of its two keys.
type Expectation struct {
	// Object has a kind, and some of the fields of an object that must exist.
	Object json.RawMessage `json:"object,omitempty"`
	// Rule is CEL, as in an invariant.
	Rule string `json:"rule,omitempty"`
}

// LongestUptime is the most that [Step.UptimeSeconds] can be.
const LongestUptime = 60

// Verb is what a step does.
type Verb string

// The verbs that a test cluster executes.
const (
	// Apply creates Objects, or edits them as `kubectl apply` would. It first deletes Removes, and merges Patches into the Objects.
	Apply Verb = "apply"
	// Delete deletes Target.
	Delete Verb = "delete"
	// Tamper applies Patches and deletes Removes by hand, as far as their targets exist and accept it.
	Tamper Verb = "tamper"
	// Reconcile makes the operator reconcile with nothing changed: by Trigger, or else by a restart.
	Reconcile Verb = "reconcile"
	// Wait does nothing, and so lets what the step before held go on.
	Wait Verb = "wait"
	// Upgrade applies the current release's manifests over the previous one's, and swaps the executable.
	Upgrade Verb = "upgrade"
	// Supply creates Target as an earlier Apply had it, after it was withheld or deleted.
	Supply Verb = "supply"
	// Disrupt does its Disruption to the pods of Target, which is one of the operator's children, or else to those of all.
	Disrupt Verb = "disrupt"
)

// A Patch is a JSON merge patch, or a strategic one for a built-in kind.
type Patch struct {
	Target Ref             `json:"target"`
	Patch  json.RawMessage `json:"patch"`
}

// Unobtainable in the name of an image keeps it from being pulled. No node has it in a label either.
const Unobtainable = "does-not-exist"

// The storage classes of every test cluster.
const (
	DefaultStorageClass = "standard"
	OtherStorageClass   = "fast"
)

// Tampered is the value that an edit by hand writes.
const Tampered = "edited-by-hand"
