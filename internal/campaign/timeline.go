package campaign

import (
	"time"

	"github.com/seatrial/seatrial/internal/trial"
)

// A TimedStep is one step of the recording that confirmed a finding. Secret values are masked.
type TimedStep struct {
	Verb     trial.Verb
	Took     time.Duration
	Requests []trial.Request
}
