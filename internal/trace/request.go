package trace

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/scenario"
)

// A Request is one that the operator sent, watches aside.
type Request struct {
	// ID tells the requests of a trace apart, from 1.
	ID          int    `json:"id,omitempty"`
	Verb        string `json:"verb"`
	Group       string `json:"group,omitempty"`
	Resource    string `json:"resource,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	// Kind is that of the resource, as the API server's discovery has it.
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Code      int    `json:"code"`
	// Error is the API server's message for a code of 400 or more, and Causes has the fields that it found invalid.
	Error  string               `json:"error,omitempty"`
	Causes []metav1.StatusCause `json:"causes,omitempty"`
	// Changed tells a real write from one that left the object as it was.
	Changed bool          `json:"changed,omitempty"`
	DryRun  bool          `json:"dryRun,omitempty"`
	At      time.Duration `json:"at"`
	// Outside is set for an HTTP call to a service. Its Verb is the method, its Resource the host, and its Name the path.
	Outside bool `json:"outside,omitempty"`
}

// Writes reports whether the request asks for a change.
func (r Request) Writes() bool {
	return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch" && r.Verb != "head" && r.Verb != "options"
}

// IsAbout reports whether the request names this object.
func (r Request) IsAbout(ref scenario.Ref) bool {
	return r.Name == ref.Name && r.Kind == ref.Kind && r.Group == ref.GroupKind().Group
}

// InvalidField is the first field that the API server found invalid, up to its first index: spec.ports for spec.ports[0].name.
func (r Request) InvalidField() string {
	if len(r.Causes) == 0 {
		return ""
	}
	return fieldName.FindString(r.Causes[0].Field)
}

var fieldName = regexp.MustCompile(`^[\w.]+`)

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

// Matches reports whether the request is of the sort that a fault counts.
func (r Request) Matches(f scenario.Fault) bool {
	return r.Verb == f.Verb && r.Resource == f.Resource && r.Subresource == f.Subresource && (f.Name == "" || r.Name == f.Name) && !r.DryRun
}

// Permission is the request's resource as a role names it, with its group: deployments/scale.apps.
// For a request that is about no resource, it is the path.
func (r Request) Permission() string {
	if r.Resource == "" {
		return r.Name
	}
	return strings.TrimSuffix(strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/")+"."+r.Group, ".")
}

// A Denial is a request that the operator's role does not allow. Its Error is the API server's message.
type Denial struct {
	Request
	// Granted is set if it was served all the same, and Asked if it was only the subject of an access review.
	Granted bool `json:"granted,omitempty"`
	Asked   bool `json:"asked,omitempty"`
}
