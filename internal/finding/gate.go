package finding

import (
	"slices"

	"github.com/seatrial/seatrial/internal/check"
)

// A Level is the mildest severity that fails a run: a [check.Severity], or [Never].
type Level string

// Never lets no finding fail a run.
const Never Level = "never"

// Levels are the values of --fail-on.
var Levels = []Level{Level(check.Error), Level(check.Warning), Never}

// A Gate is what a run has to meet. It is part of the report, so that every view agrees with the exit status.
type Gate struct {
	FailOn Level `json:"failOn"`
	// MinCoverage is the least percentage of the spec's fields with a judged edit. If it is nil, most of those tried must not be inconclusive.
	MinCoverage *int `json:"minCoverage,omitempty"`
}

// Fails reports whether a finding that counts is severe enough to fail the run.
func (g Gate) Fails(f Finding) bool {
	return g.FailOn != Never && (f.Severity == check.Error || g.FailOn == Level(check.Warning))
}

// Failed reports whether a finding fails the gate.
func (r *Report) Failed() bool { return slices.ContainsFunc(r.Findings, r.Gate.Fails) }
