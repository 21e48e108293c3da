package trial

import "strings"

// A Fault befalls one of the operator's writes. Its Mishap is empty in a control, where nothing does.
type Fault struct {
	Mishap Mishap `json:"mishap,omitempty"`
	// The write is the Nth, from 1, that changes something and has this verb, resource and name.
	// Its place among all writes would differ from run to run.
	Verb        string `json:"verb,omitempty"`
	Resource    string `json:"resource,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	// Name is empty for any.
	Name string `json:"name,omitempty"`
	Nth  int    `json:"nth,omitempty"`
}

// A Mishap is what a fault does.
type Mishap string

// The mishaps of a write.
const (
	// Kill lets it through, and replaces the process before it has the reply.
	Kill Mishap = "kill"
	// KillBefore replaces the process, and the write never arrives.
	KillBefore Mishap = "kill-before"
	// Stop is Kill, with no new process until the next step has been taken.
	Stop Mishap = "stop"
	// Conflict and Failure turn it away, with 409 and 500.
	Conflict Mishap = "conflict"
	Failure  Mishap = "failure"
	// LostReply lets it through, and tells the operator that it timed out.
	LostReply Mishap = "lost-reply"
)

// Matches reports whether a request is of the sort that the fault counts.
func (f Fault) Matches(r Request) bool {
	return r.Verb == f.Verb && r.Resource == f.Resource && r.Subresource == f.Subresource && (f.Name == "" || r.Name == f.Name) && !r.DryRun
}

// A Denial is a request that the operator's role does not allow. Its Error is the API server's message.
type Denial struct {
	Request
	// Lent is set if it was served all the same, and Asked if it was only the subject of an access review.
	Lent, Asked bool
}

// Permission is the request's resource as a role names it, with its group: deployments/scale.apps.
// For a request that is about no resource, it is the path.
func (r Request) Permission() string {
	if r.Resource == "" {
		return r.Name
	}
	return strings.TrimSuffix(strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/")+"."+r.Group, ".")
}
