package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/pool"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
)

const mostReplays = 1000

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
	times := cmd.Flags().Int("times", 1, "replay it this often, and count how often it shows")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *times < 1 || *times > mostReplays {
			return fmt.Errorf("--times is from 1 to %d", mostReplays)
		}
		return replay(cmd, args[0], overrides.Resolved("."), *times)
	}
	return cmd
}

func replay(cmd *cobra.Command, path string, overrides project.Config, times int) error {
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
	var all []campaign.Replayed
	err = withWorlds(cmd.Context(), p, min(1+times, pool.DefaultSize()), live, func(worlds *pool.Pool) (err error) {
		live.Stage("replaying " + report.Plain(file.ID))
		all, err = c.Replay(cmd.Context(), worlds, checks[0], file.Sample, file.Experiment, times)
		return err
	})
	live.Close()
	switch {
	case err != nil:
		return errors.New(c.Mask(err.Error()))
	case all[0].Finding != nil:
		report.NewPrinter(cmd.OutOrStdout()).Finding(report.FindingOf(all[0].Finding))
		if times > 1 {
			same := slices.DeleteFunc(all, func(r campaign.Replayed) bool { return r.Finding == nil || r.Finding.ID != file.ID })
			cmd.Printf("\n%s showed in %d of %d replays.\n", report.Plain(file.ID), len(same), times)
		}
		return errFindings
	case all[0].Verdict.Outcome == check.Refused:
		cmd.Println(report.Plain(file.ID + " is fixed: the input is now refused: " + all[0].Verdict.Reason))
	default:
		cmd.Println(report.Plain(file.ID + " is fixed."))
	}
	return nil
}
