// Package trial holds the data that passes between the stages of a run: a
// [Case] goes into a world, and a [Recording] comes out.
package trial

import (
	"encoding/json"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Ref names an object. In a step, an empty Namespace means the world's own.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (r Ref) String() string { return r.Kind + " " + r.Name }

// GroupKind is the object's kind, whichever version it is read in.
func (r Ref) GroupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind()
}

// Is reports whether r, as the world recorded it, is the object that a step calls other.
func (r Ref) Is(other Ref) bool {
	return r.Name == other.Name && r.GroupKind() == other.GroupKind() &&
		(other.Namespace == "" || r.Namespace == other.Namespace)
}

// Verb is what a step does.
type Verb string

// The verbs that a world executes.
const (
	// Apply creates Objects, or edits them as `kubectl apply` would.
	Apply Verb = "apply"
	// Delete deletes Target.
	Delete Verb = "delete"
	// Tamper applies Patches and deletes Removes by hand, as far as their targets exist and accept it.
	Tamper Verb = "tamper"
	// Prod makes the operator reconcile with nothing changed: by Means, or else by a restart.
	Prod Verb = "prod"
	// Wait does nothing, and so lets what the step before held go on.
	Wait Verb = "wait"
	// Upgrade applies the current release's manifests over the previous one's, and swaps the executable.
	Upgrade Verb = "upgrade"
)

// A Hold makes a part of Kubernetes stand still during a step.
type Hold struct {
	What Held `json:"what"`
	// Kind limits it to one kind of workload. Pods and Termination can do without.
	Kind string `json:"kind,omitempty"`
}

// Held is what a step can hold.
type Held string

// What a step can hold. The last three go from the mildest to the strictest.
const (
	// Termination has deleted pods take their time.
	Termination Held = "termination"
	// Pods start, and do not become ready.
	Pods Held = "pods"
	// Rollout has the workload's controller report on a new generation, and replace no pod.
	Rollout Held = "rollout"
	// Controller leaves the workload with the status that it had.
	Controller Held = "controller"
)

// A Patch is a JSON merge patch, or a strategic one for a built-in kind.
type Patch struct {
	Target Ref             `json:"target"`
	Patch  json.RawMessage `json:"patch"`
}

// A Step is one action, followed by the wait until the world has settled.
// Steps are stored in finding files.
type Step struct {
	Verb    Verb              `json:"verb"`
	Objects []json.RawMessage `json:"objects,omitempty"`
	Target  *Ref              `json:"target,omitempty"`
	Patches []Patch           `json:"patches,omitempty"`
	Means   Means             `json:"means,omitempty"`
	Hold    Hold              `json:"hold,omitzero"`
	Removes []Ref             `json:"removes,omitempty"`
	// Namespace, if set, is where an Apply puts all its Objects.
	Namespace string `json:"namespace,omitempty"`
	// Foreground has a Delete keep its target until the children are gone.
	Foreground bool   `json:"foreground,omitempty"`
	Fault      *Fault `json:"fault,omitempty"`
	// Long has a Wait outlast the timers of up to ten seconds with which operators retry.
	Long bool `json:"long,omitempty"`
	// OwnRole, on the first step, lends the operator nothing during the case.
	OwnRole bool `json:"ownRole,omitempty"`
	// UptimeSeconds, on the first step, holds it back until the operator's process is that old.
	UptimeSeconds int `json:"uptimeSeconds,omitempty"`
	// AwaitAnswer, on the last step, gives an operator that has fallen silent a minute to answer the canary.
	AwaitAnswer bool `json:"awaitAnswer,omitempty"`
}

// A Case is a list of steps, run in a world that holds nothing but the operator.
type Case []Step

// Upgrades reports whether the case has to begin with the previous release.
func (c Case) Upgrades() bool {
	for _, step := range c {
		if step.Verb == Upgrade {
			return true
		}
	}
	return false
}

// Means is a way to make an operator reconcile.
type Means string

// A touch gives the resource a new version, with nothing in it that an operator copies to its children, as
// many do with annotations. A decoy is a child that comes and goes at once. Operators that filter out
// changes of metadata still see that.
const (
	Touch            Means = "touch"
	Annotation       Means = "annotation"
	DecoyService     Means = "decoy-service"
	DecoyConfigMap   Means = "decoy-configmap"
	DecoyDeployment  Means = "decoy-deployment"
	DecoyStatefulSet Means = "decoy-statefulset"
	Restart          Means = "restart"
)

// Thorough is how many prods in vain outlast an operator that counts a few requeues without writing anything.
func (m Means) Thorough() int {
	if m == Restart {
		return 1
	}
	return 4
}

// CheapMeans are those worth trying before a restart, the cheapest first.
var CheapMeans = []Means{Touch, Annotation, DecoyConfigMap, DecoyService, DecoyDeployment, DecoyStatefulSet}

// ProdMark is what a prod leaves: as an annotation, in generateName, or as the name of a decoy.
const ProdMark = "seatrial-prod"

// NamePrefix is an object's generateName, unless that is a prod's, which the operator has copied.
func NamePrefix(generateName string) string {
	if strings.HasPrefix(generateName, ProdMark) {
		return ""
	}
	return generateName
}

// Unobtainable in the name of an image keeps it from being pulled. No node has it in a label either.
const Unobtainable = "does-not-exist"

// Pace says when a step has settled.
type Pace struct {
	// Quiet is how long everything must be idle. Time in which a process waits for a core does not count.
	Quiet time.Duration
	// Means is the cheapest prod that this operator is known to answer.
	Means Means
	// Prods is how many prods in a row must change nothing before a step ends.
	Prods int
	// Children is how many objects the operator makes for the sample. A first
	// step that ends with fewer waits for Patience, in case it is half built.
	Children int
	Patience time.Duration
	// Swift has pods and claims skip their states on the way, unless the case holds something or has a fault.
	Swift bool
	// NewProcess restarts the operator before the case, so that it remembers
	// nothing. Each Prod step then goes on until nothing more comes of it.
	NewProcess bool
}

// An Order asks a world for one recording.
type Order struct {
	// Serial tells the orders of a run apart, from 1.
	Serial int
	Case   Case
	Pace   Pace
	// Resource is the one under test, which prods are aimed at.
	Resource Ref
	// Canary is a step that a working operator answers. It tells silence from a hang.
	Canary *Step
	// Lent are the permissions that the operator gets beyond its role. See [Request.Permission].
	Lent []string
	// Secrets are the values to mask in the log of a world that is kept.
	Secrets []string
}
