package pool

import (
	"time"

	"github.com/seatrial/seatrial/internal/profile"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

var processBegan = time.Now()

// A span is a line of a profile's timeline. Times are in seconds. It holds none of the user's values.
type span struct {
	// What is "start" for a worker's, and otherwise the pace of a scenario: "screening" or "new process".
	What string `json:"what"`
	// At is when it ended, since the run began.
	At     float64 `json:"at"`
	Took   float64 `json:"took"`
	Queued float64 `json:"queued,omitempty"`
	// Preparing, the steps and CleaningUp add up to Took. Asleep is a part of those.
	Preparing   float64    `json:"preparing,omitempty"`
	Steps       []stepSpan `json:"steps,omitempty"`
	CleaningUp  float64    `json:"cleaningUp,omitempty"`
	Asleep      float64    `json:"asleep,omitempty"`
	OperatorCPU float64    `json:"operatorCPU,omitempty"`
	ClusterCPU  float64    `json:"clusterCPU,omitempty"`
}

type stepSpan struct {
	Verb     scenario.Verb `json:"verb"`
	Took     float64       `json:"took"`
	Busy     float64       `json:"busy"`
	Requests int           `json:"requests"`
	Versions int           `json:"versions"`
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

func profileStart(took time.Duration) {
	profile.Note(span{What: "start", At: seconds(time.Since(processBegan)), Took: seconds(took)})
}

func profileScenario(task protocol.Order, t *trace.Trace, queued time.Duration) {
	s := span{
		What: "screening", At: seconds(time.Since(processBegan)), Took: seconds(t.Took), Queued: seconds(queued), Asleep: seconds(t.Asleep),
		CleaningUp: seconds(t.Cost.CleaningUp), OperatorCPU: seconds(t.Cost.OperatorCPU), ClusterCPU: seconds(t.Cost.ClusterCPU),
	}
	if task.Pace.NewProcess {
		s.What = "new process"
	}
	preparing := t.Took - t.Cost.CleaningUp
	for i, step := range t.Steps {
		preparing -= step.Took
		s.Steps = append(s.Steps, stepSpan{task.Scenario[i].Verb, seconds(step.Took), seconds(step.Busy), len(step.Requests), len(step.Versions)})
	}
	s.Preparing = seconds(preparing)
	profile.Note(s)
}
