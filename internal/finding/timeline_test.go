package finding

import (
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

func TestALateWriteStaysOnAFullTimeline(t *testing.T) {
	steps := scenario.Scenario{{Verb: scenario.Apply}}
	step := Timeline(steps, steps, &trace.Trace{Steps: []trace.Step{{Requests: append(make([]trace.Request, 2*mostRequests), trace.Request{Changed: true})}}})[0]
	if len(step.Requests) != mostRequests || !step.Requests[mostRequests-1].Changed || step.Omitted != mostRequests+1 {
		t.Errorf("got %+v", step)
	}
}
