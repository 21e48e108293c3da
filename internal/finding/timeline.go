package finding

import (
	"net/http"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// An operator in a hot loop sends thousands of requests.
const mostRequests = 200

// A TimedStep is one step of the trace that confirmed a symptom.
type TimedStep struct {
	Verb     scenario.Verb `json:"verb"`
	TookMs   int64         `json:"tookMs"`
	Requests []Request     `json:"requests"`
	// Omitted counts the requests that are not listed.
	Omitted int `json:"omitted,omitempty"`
}

// A Request is one that the operator sent.
type Request struct {
	// AtMs counts from the start of the step.
	AtMs int64  `json:"atMs"`
	Verb string `json:"verb"`
	// Resource is like statefulsets.apps/status. For an HTTP call to a service it is the host, and Name the path.
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Code      int    `json:"code"`
	Changed   bool   `json:"changed,omitempty"`
	Error     string `json:"error,omitempty"`
}

// Timeline has one entry for each of a case's own steps. Those that its check put in between count towards the step before.
func Timeline(own, run scenario.Scenario, t *trace.Trace) (timeline []TimedStep) {
	for i, step := range t.Steps {
		if next := len(timeline); next == 0 || next < len(own) && own[next].Verb == run[i].Verb {
			timeline = append(timeline, TimedStep{Verb: run[i].Verb, Requests: []Request{}})
		}
		last := &timeline[len(timeline)-1]
		for _, r := range step.Requests {
			request := RequestOf(r)
			request.AtMs += last.TookMs
			last.Requests = append(last.Requests, request)
		}
		last.TookMs += step.Took.Milliseconds()
	}
	for i := range timeline {
		timeline[i].cut()
	}
	return timeline
}

// cut drops requests from the end, and first those that neither changed anything nor failed.
func (s *TimedStep) cut() {
	s.Omitted = max(0, len(s.Requests)-mostRequests)
	for i := len(s.Requests) - 1; i >= 0 && len(s.Requests) > mostRequests; i-- {
		if r := s.Requests[i]; !r.Changed && r.Code < http.StatusBadRequest {
			s.Requests = slices.Delete(s.Requests, i, i+1)
		}
	}
	s.Requests = s.Requests[:min(mostRequests, len(s.Requests))]
}

// RequestOf is a request as a report shows it.
func RequestOf(r trace.Request) Request {
	resource := strings.TrimSuffix(r.Resource+"."+r.Group, ".")
	return Request{
		AtMs: r.At.Milliseconds(), Verb: r.Verb, Resource: strings.TrimSuffix(resource+"/"+r.Subresource, "/"),
		Namespace: r.Namespace, Name: r.Name, Code: r.Code, Changed: r.Changed, Error: r.Error,
	}
}
