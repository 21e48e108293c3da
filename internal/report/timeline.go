package report

import (
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/trial"
)

// An operator in a hot loop sends thousands of requests.
const mostRequests = 200

// A TimedStep is one step of the recording that confirmed a finding.
type TimedStep struct {
	Verb     trial.Verb `json:"verb"`
	TookMs   int64      `json:"tookMs"`
	Requests []Request  `json:"requests"`
	// Omitted counts the requests that are not listed.
	Omitted int `json:"omitted,omitempty"`
}

// A Request is one that the operator sent.
type Request struct {
	// AtMs counts from the start of the step.
	AtMs int64  `json:"atMs"`
	Verb string `json:"verb"`
	// Resource is like statefulsets.apps/status.
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Code      int    `json:"code"`
	Changed   bool   `json:"changed,omitempty"`
	Error     string `json:"error,omitempty"`
}

func timelineOf(steps []campaign.TimedStep) (timeline []TimedStep) {
	for _, step := range steps {
		listed := mostTelling(each(step.Requests, requestOf))
		timeline = append(timeline, TimedStep{step.Verb, step.Took.Milliseconds(), listed, len(step.Requests) - len(listed)})
	}
	return timeline
}

// mostTelling cuts from the end, and first the requests that neither changed anything nor failed.
func mostTelling(requests []Request) []Request {
	for i := len(requests) - 1; i >= 0 && len(requests) > mostRequests; i-- {
		if requests[i].tone() == "idle" {
			requests = slices.Delete(requests, i, i+1)
		}
	}
	return requests[:min(mostRequests, len(requests))]
}

func requestOf(r trial.Request) Request {
	resource := strings.TrimSuffix(r.Resource+"."+r.Group, ".")
	return Request{
		AtMs: r.At.Milliseconds(), Verb: r.Verb, Resource: strings.TrimSuffix(resource+"/"+r.Subresource, "/"),
		Namespace: r.Namespace, Name: r.Name, Code: r.Code, Changed: r.Changed, Error: r.Error,
	}
}
