package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/pool"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
)

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Run one finding again",
		Long: `Run the steps of a finding file against the operator as it is now. Flags
override the paths in the file.

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if that cannot be told.`,
		Args: cobra.ExactArgs(1),
	}
	overrides := projectFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return replay(cmd, args[0], overrides.Resolved(".")) }
	return cmd
}

func replay(cmd *cobra.Command, path string, overrides project.Config) error {
	file, err := report.ReadFinding(path)
	if err != nil {
		return err
	}
	checks, err := check.Named(file.Check)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	p, err := project.Load(file.Project.Overridden(overrides))
	if err != nil {
		return err
	}
	c, err := campaign.New(p, campaign.Options{Checks: checks, Lent: file.Lent})
	if err != nil {
		return err
	}
	live := report.NewLive(report.NewPrinter(cmd.ErrOrStderr()), time.Time{})
	var finding *campaign.Finding
	var verdict check.Verdict
	err = withWorlds(cmd.Context(), p, min(2, pool.DefaultSize()), live, func(worlds *pool.Pool) (err error) {
		live.Stage("replaying " + report.Plain(file.ID))
		finding, verdict, err = c.Replay(cmd.Context(), worlds, checks[0], file.Sample, file.Experiment)
		return err
	})
	live.Close()
	switch {
	case err != nil:
		return errors.New(c.Mask(err.Error()))
	case finding != nil:
		report.NewPrinter(cmd.OutOrStdout()).Finding(report.FindingOf(finding))
		return errFindings
	case verdict.Outcome == check.Refused:
		cmd.Println(report.Plain(file.ID + " is fixed: the input is now refused: " + verdict.Reason))
	default:
		cmd.Println(report.Plain(file.ID + " is fixed."))
	}
	return nil
}
