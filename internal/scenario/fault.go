package scenario

// A Fault is injected at one of the operator's writes. Its Type is empty in a control, where nothing happens.
type Fault struct {
	Type FaultType `json:"type,omitempty"`
	// The write is the Nth, from 1, that changes something and has this verb, resource and name.
	// Its place among all writes would differ from run to run.
	Verb        string `json:"verb,omitempty"`
	Resource    string `json:"resource,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	// Name is empty for any.
	Name string `json:"name,omitempty"`
	Nth  int    `json:"nth,omitempty"`
}

// A FaultType is what a fault does to its write.
type FaultType string

// The types of fault.
const (
	// Kill lets the write through, and replaces the process before it has the reply.
	Kill FaultType = "kill"
	// KillBefore replaces the process, and the write never arrives.
	KillBefore FaultType = "kill-before"
	// Stop is Kill, with no new process until the next step has been taken.
	Stop FaultType = "stop"
	// Conflict and Failure turn the write away, with 409 and 500.
	Conflict FaultType = "conflict"
	Failure  FaultType = "failure"
	// LostReply lets it through, and tells the operator that it timed out.
	LostReply FaultType = "lost-reply"
	// Delay keeps it on its way until the next step has been taken, which so lands in the middle of a reconcile.
	Delay FaultType = "delay"
	// Lag lets it through, and begins a hold of the [Watch] of its resource.
	Lag FaultType = "lag"
)

// FaultTypes lists them all.
var FaultTypes = []FaultType{Kill, KillBefore, Stop, Conflict, Failure, LostReply, Delay, Lag}

// WithFault returns the step with a fault of a type at a write.
func (s Step) WithFault(write Fault, what FaultType) Step {
	write.Type, s.Fault = what, &write
	return s
}
