package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/report"
)

// gateFlags are those that run, judge and merge share: what passes, and where the report goes.
type gateFlags struct {
	gate           finding.Gate
	baselinePath   string
	updateBaseline bool
	minCoverage    int
	out            string
	flags          *pflag.FlagSet

	baseline *finding.Baseline
}

func (g *gateFlags) add(flags *pflag.FlagSet) {
	g.flags = flags
	flags.StringVar((*string)(&g.gate.FailOn), "fail-on", string(check.Error), "the `LEVEL` of finding that gives exit status 1: error, warning or never")
	flags.StringVar(&g.baselinePath, "baseline", "", "`FILE` of known findings, which fail nothing")
	flags.BoolVar(&g.updateBaseline, "update-baseline", false, "add the new findings to the --baseline file, and take out the fixed ones")
	flags.IntVar(&g.minCoverage, "min-coverage", 0, "exit with status 2 unless this `PERCENT` of the spec's fields had a judged edit (default: if most of those tried are inconclusive)")
	flags.StringVar(&g.out, "out", "seatrial-out", "`DIR` for the reports and the finding files")
}

// load checks the flags and reads the baseline, so that a mistake costs no run.
func (g *gateFlags) load() (err error) {
	if g.flags.Changed("min-coverage") {
		g.gate.MinCoverage = &g.minCoverage
	}
	switch {
	case !slices.Contains(finding.Levels, g.gate.FailOn):
		return fmt.Errorf("--fail-on is error, warning or never, and not %q", g.gate.FailOn)
	case g.minCoverage < 0 || g.minCoverage > 100:
		return fmt.Errorf("--min-coverage is a percentage from 0 to 100, and not %d", g.minCoverage)
	case g.baselinePath == "" && g.updateBaseline:
		return errors.New("--update-baseline needs a file; add --baseline seatrial-baseline.yaml")
	case g.baselinePath == "":
		return nil
	}
	if _, err := os.Stat(filepath.Dir(g.baselinePath)); err != nil {
		return fmt.Errorf("--baseline %s: make its folder first: %w", g.baselinePath, err)
	}
	g.baseline, err = finding.ReadBaseline(g.baselinePath, g.updateBaseline)
	return err
}

// conclude holds the report against the gate, saves and prints it, and returns what decides the
// exit status. unsaved is what went wrong with the finding files or the recording.
func (g *gateFlags) conclude(cmd *cobra.Command, r *finding.Report, unsaved error) error {
	r.Gate = g.gate
	if g.updateBaseline {
		unsaved = errors.Join(unsaved, g.baseline.Update(r))
	}
	if g.baseline != nil {
		r.Compare(g.baseline)
	}
	unsaved = errors.Join(unsaved, report.Write(r, g.out))
	report.NewPrinter(cmd.OutOrStdout()).Report(r, g.out)
	switch {
	case unsaved != nil:
		return unsaved
	case r.Failed():
		return errFindings
	}
	return r.Shortfall()
}
