package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/pool"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/shell"
	"github.com/seatrial/seatrial/internal/trial"
)

const mostReplays = 1000

type replayFlags struct {
	project *project.Config
	times   int
	keep    bool

	allowUnisolated bool
}

func replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Run one finding again",
		Long: `Run the steps of a finding file against the operator as it is now. Flags
override the paths in the file.

Exit status: 1 if the steps show that bug or another, 0 if they pass or their
input is now refused, 2 if that cannot be told.`,
		Args: cobra.ExactArgs(1),
	}
	f.project = projectFlags(cmd.Flags())
	unisolatedFlag(cmd.Flags(), &f.allowUnisolated)
	cmd.Flags().IntVar(&f.times, "times", 1, "replay it this often, and count how often it shows")
	cmd.Flags().BoolVar(&f.keep, "keep", false, "if it shows, leave a cluster up at the failing step, for kubectl and a debugger")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return f.replay(cmd, args[0]) }
	completeFlags(cmd)
	return cmd
}

func (f *replayFlags) replay(cmd *cobra.Command, path string) error {
	if f.times < 1 || f.times > mostReplays {
		return fmt.Errorf("--times is from 1 to %d", mostReplays)
	}
	file, err := report.ReadFinding(path)
	if err != nil {
		return err
	}
	checks, err := check.Named(file.Check)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	p, err := file.Load(f.project.Resolved("."))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	options := file.Options()
	options.Checks = checks
	c, err := campaign.New(p, options)
	if err != nil {
		return err
	}
	live := report.NewLive(report.NewPrinter(cmd.ErrOrStderr()))
	defer live.Close()
	err = withWorlds(cmd.Context(), p, 0, f.allowUnisolated, live, func(worlds *pool.Pool) error {
		live.Stage("replaying " + report.Plain(file.ID))
		all, err := c.Replay(cmd.Context(), worlds, checks[0], file.Sample, file.Experiment, f.times)
		live.Close()
		if err != nil {
			return err
		}
		shown, err := report.NewPrinter(cmd.OutOrStdout()).Replays(file, all)
		if shown == nil {
			return err
		}
		if f.keep {
			if err := worlds.Keep(cmd.Context(), shown.Scene, func(kept trial.Kept) { stay(cmd, kept, len(shown.Scene.Case)) }); err != nil {
				return fmt.Errorf("keeping the cluster: %w", err)
			}
		}
		return errFindings
	})
	if err != nil && !errors.Is(err, errFindings) {
		return errors.New(c.Mask(err.Error()))
	}
	return err
}

// stay tells the way into a kept cluster, and waits until the user is done with it.
func stay(cmd *cobra.Command, kept trial.Kept, step int) {
	operator := "The operator has ended."
	if kept.PID != 0 {
		operator = fmt.Sprintf("The operator is process %d, for a debugger to attach to.", kept.PID)
	}
	cmd.Printf("\nThe cluster stands as step %d left it. %s\n  tail -f %s\n  export KUBECONFIG=%s\nCtrl-C ends it.\n",
		step, operator, shell.Word(kept.Log), shell.Word(kept.Kubeconfig))
	<-cmd.Context().Done()
}
