package report

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/campaign"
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
	// MinCoverage is the least percentage of fields with a judged edit.
	MinCoverage int `json:"minCoverage,omitempty"`
}

func (g Gate) fails(f Finding) bool {
	return g.FailOn != Never && (f.Severity == check.Error || g.FailOn == Level(check.Warning))
}

// Failed reports whether a finding fails the gate.
func (r *Report) Failed() bool { return slices.ContainsFunc(r.Findings, r.Gate.fails) }

// Shortfall says why the run tested too little to pass, if it did.
func (r *Report) Shortfall() error {
	switch {
	case r.Summary.Interrupted:
		return errors.New("interrupted")
	case !r.Conclusive() && r.Shard != nil:
		return errors.New("no case was conclusive in this shard; its report can still be merged")
	case !r.Conclusive():
		return errors.New("no case was conclusive; the coverage and the checks say why")
	case r.percentCovered() < r.Gate.MinCoverage:
		return fmt.Errorf("%s had a judged edit, and --min-coverage asks for %d%%; the coverage says why the rest had none", r.coverageInWords(), r.Gate.MinCoverage)
	}
	return nil
}

func (c Coverage) judged() bool {
	return c.Outcome == campaign.Effect || c.Outcome == campaign.NoEffect
}

func covered(coverage []Coverage) (n int) {
	for _, c := range coverage {
		if c.judged() {
			n++
		}
	}
	return n
}

// percentCovered rounds down, so that 100 means all.
func (r *Report) percentCovered() int { return 100 * covered(r.Coverage) / max(1, len(r.Coverage)) }

// A standing is a finding, with why it does not count if it does not.
type standing struct {
	Finding
	Excuse string
}

func (r *Report) standings() []standing {
	return slices.Concat(
		each(r.Findings, func(f Finding) standing { return standing{f, ""} }),
		each(r.Baseline.Known, func(f Finding) standing { return standing{f, "known: it is in " + r.Baseline.File} }),
		each(r.Accepted, func(a Accepted) standing { return standing{a.Finding, "accepted: " + a.Reason} }),
	)
}
