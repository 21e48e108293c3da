package trial

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Client is who sent a request: one of the constants, or a built-in controller by its name.
type Client string

// The clients that are not built-in controllers.
const (
	Operator Client = "operator"
	User     Client = "user"
	Node     Client = "node"
	// Server is the API server acting by itself, as when it allocates an address.
	Server Client = "server"
)

// A Version is an object as one write left it.
type Version struct {
	Ref     Ref
	UID     types.UID
	Writer  Client
	Created bool
	Deleted bool
	// Status is set if the write went to the status subresource.
	Status bool
	// At is the time since the step began.
	At time.Duration
	// Object is without managedFields.
	Object json.RawMessage
	// Sent is the body of an operator's create or apply, before the API server filled in defaults.
	Sent json.RawMessage
}

// A Request is one that the operator sent, watches aside.
type Request struct {
	Verb        string
	Group       string
	Resource    string
	Subresource string
	Namespace   string
	Name        string
	Code        int
	// Error is the API server's message for a code of 400 or more.
	Error string
	// Changed tells a real write from one that left the object as it was.
	Changed bool
	DryRun  bool
	At      time.Duration
}

// Writes reports whether the request asks for a change.
func (r Request) Writes() bool {
	return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch"
}

// IsChatter reports whether the request is about a lease or an event, and so no work on any resource.
func (r Request) IsChatter() bool { return r.Resource == "leases" || r.Resource == "events" }

// KeepsLead reports whether the request is one of those that a leader sends even while it hangs.
func (r Request) KeepsLead() bool { return r.Resource == "leases" }

// IsDeniedList reports whether the request is one that a client's cache repeats for ever.
func (r Request) IsDeniedList() bool {
	return r.Code == http.StatusForbidden && (r.Verb == "list" || r.Verb == "watch")
}

// Target is what the request asks, apart from how it went.
func (r Request) Target() string {
	return r.Verb + " " + r.Resource + "." + r.Group + "/" + r.Subresource + " " + r.Namespace + "/" + r.Name
}

// End is how a step ended. After any but Settled, the rest of the case is not run.
type End string

// The ends of a step.
const (
	// Settled means that nothing more happens. It does not mean ready, nor free of errors.
	Settled End = "settled"
	// Rejected means that the API server or a webhook refused the step itself.
	Rejected End = "rejected"
	// Crashed means that the operator's process ended.
	Crashed End = "crashed"
	// Restless means that time ran out.
	Restless End = "restless"
)

// A StepRecord is everything that happened in one step.
type StepRecord struct {
	End End
	// Reason is the message of a rejection, or the exit status of a crash.
	Reason   string
	Versions []Version
	Requests []Request
	Denials  []Denial
	Log      []string
	// Struck is set if the step's fault met its write.
	Struck bool
	// Dials are the addresses and host names that the operator failed to reach, each once.
	Dials []string
	// Pause is the longest idle stretch after which something new still happened.
	Pause time.Duration
	// Busy is the time to the last write that changed anything.
	Busy time.Duration
	Took time.Duration
	// Uptime is the age of the operator's process, in a step that ended with its crash.
	Uptime time.Duration
}

// HasAnswer reports whether the operator sent anything that one which hangs would not.
func (s StepRecord) HasAnswer() bool {
	return slices.ContainsFunc(s.Requests, func(r Request) bool { return !r.KeepsLead() && !r.IsDeniedList() })
}

// A Recording is what became of a case.
type Recording struct {
	Steps []StepRecord
	// Broken says why the recording is no evidence: the operator hung, or the world failed.
	Broken string
	// Lost is set if it is broken by our own trouble, such as a dead worker, and so says nothing about the operator.
	Lost bool
	// Hung is set if it is broken because the operator fell silent, and did not answer the canary either.
	Hung bool
	// HungAfter is the serial of the world's previous order, if the operator turned out to have hung since then.
	HungAfter int
	// Took includes starting the operator and cleaning up.
	Took time.Duration
	// Asleep is the part of that in which the world only waited to see whether more would come.
	Asleep time.Duration
	Kept   *Kept
	// Secrets are those that stood before the first step.
	Secrets []json.RawMessage
}

// Last is the last step that was run.
func (r *Recording) Last() StepRecord {
	if len(r.Steps) == 0 {
		return StepRecord{}
	}
	return r.Steps[len(r.Steps)-1]
}

// Until is the recording of the case's first n steps.
func (r *Recording) Until(n int) *Recording {
	if n >= len(r.Steps) {
		return r
	}
	return &Recording{Steps: r.Steps[:n], Broken: r.Broken, Lost: r.Lost}
}

// Latest is the newest version of an object, which may be its deletion.
func (r *Recording) Latest(ref Ref) (latest Version, found bool) {
	for _, step := range r.Steps {
		for _, version := range step.Versions {
			if version.Ref.Is(ref) {
				latest, found = version, true
			}
		}
	}
	return latest, found
}

// IsChatter reports whether objects of this kind only tell about others, or about who leads.
func IsChatter(kind string) bool { return kind == "Event" || kind == "Lease" }

// PodOwner is the kind that makes the pods of a kind of workload.
func PodOwner(kind string) string {
	if kind == "Deployment" {
		return "ReplicaSet"
	}
	return kind
}

// IsLeaderLock recognises a Lease, and the ConfigMaps with which older libraries elect a leader.
func IsLeaderLock(v Version) bool {
	if v.Ref.Kind != "ConfigMap" {
		return v.Ref.Kind == "Lease"
	}
	var lock corev1.ConfigMap
	if json.Unmarshal(v.Object, &lock) != nil || len(lock.Data) > 0 {
		return false
	}
	return metav1.HasAnnotation(lock.ObjectMeta, "control-plane.alpha.kubernetes.io/leader") ||
		len(lock.OwnerReferences) == 1 && lock.OwnerReferences[0].Kind == "Pod"
}
