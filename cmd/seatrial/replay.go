package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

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

Exit status: 1 while the bug is there, 0 once it is fixed, 2 if that cannot be told.`,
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
	c, err := campaign.New(p, campaign.Options{Checks: checks, Lent: file.Lent})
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
		printReplays(cmd, file.ID, all)
		if all[0].Finding == nil {
			return nil
		}
		if f.keep {
			if err := worlds.Keep(cmd.Context(), all[0].Scene, func(kept trial.Kept) { stay(cmd, kept, len(all[0].Scene.Case)) }); err != nil {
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

func printReplays(cmd *cobra.Command, id string, all []campaign.Replayed) {
	switch {
	case all[0].Finding != nil:
		report.NewPrinter(cmd.OutOrStdout()).Finding(report.FindingOf(all[0].Finding))
		if len(all) > 1 {
			same := slices.DeleteFunc(slices.Clone(all), func(r campaign.Replayed) bool { return r.Finding == nil || !report.FindingOf(r.Finding).Is(id) })
			cmd.Printf("\n%s showed in %d of %d replays.\n", report.Plain(id), len(same), len(all))
			for _, r := range all {
				if r.Finding == nil {
					cmd.Println(report.Plain("One did not show it: " + cmp.Or(r.Verdict.Reason, "nothing went wrong")))
				} else if !report.FindingOf(r.Finding).Is(id) {
					cmd.Println(report.Plain("One showed " + r.Finding.ID + ": " + r.Finding.Message))
				}
			}
		}
	case all[0].Verdict.Outcome == check.Refused:
		cmd.Println(report.Plain(id + " is fixed: the input is now refused: " + all[0].Verdict.Reason))
	default:
		cmd.Println(report.Plain(id + " is fixed."))
	}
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
