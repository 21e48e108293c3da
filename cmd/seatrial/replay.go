package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenariofile"
	"github.com/seatrial/seatrial/internal/shell"
	"github.com/seatrial/seatrial/internal/testenv/pool"
	"github.com/seatrial/seatrial/internal/trace"
)

const mostReplays = 1000

type replayFlags struct {
	project *project.Config
	times   int
	keep    bool
	clusterFlags
}

func replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Run one finding again",
		Long: `Run the steps of a finding file against the operator as it is now. Flags
override the paths in the file.

Exit status: 1 if the steps show that bug or another, 0 if they pass, are waived
or their input is now refused, 2 if that cannot be told.`,
		Args: cobra.ExactArgs(1),
	}
	f.project = projectFlags(cmd.Flags())
	f.addUnisolated(cmd.Flags())
	cmd.Flags().IntVar(&f.times, "times", 1, "replay it this often, and count how often it shows")
	f.addWorkers(cmd.Flags())
	cmd.Flags().BoolVar(&f.keep, "keep", false, "if it shows, leave a cluster up at the failing step, for kubectl and a debugger")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return f.replay(cmd, args[0]) }
	completeFlags(cmd)
	return cmd
}

func (f *replayFlags) replay(cmd *cobra.Command, path string) error {
	if f.times < 1 || f.times > mostReplays {
		return fmt.Errorf("--times is from 1 to %d", mostReplays)
	}
	if f.workers < 0 {
		return errors.New("--workers must be 1 or more")
	}
	file, err := finding.ReadFile(path)
	if err != nil {
		return err
	}
	named, err := checks.Named(file.Check)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	p, err := file.Load(f.project.Resolved("."), scenariofile.Load)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	r, err := runner.New(p, runner.Options{
		Checks: named, Cases: plan.Options{Seed: file.Run.Seed, Deep: file.Run.Deep},
		Quiet: file.Run.Quiet.Duration, Patience: file.Run.Patience.Duration, Granted: file.Granted,
	})
	if err != nil {
		return err
	}
	f.pods.areLive = file.Case.Live
	live := report.NewLive(report.NewPrinter(cmd.ErrOrStderr()))
	defer live.Close()
	err = withClusters(cmd.Context(), p, f.clusterFlags, live, func(clusters *pool.Pool) error {
		live.Stage("replaying " + report.Plain(file.ID))
		r.SetCode(p.Code)
		all, err := r.Replay(cmd.Context(), clusters, named[0], file.Sample, file.Case, f.times)
		live.Close()
		if err != nil {
			return err
		}
		var replays []report.Replay
		for _, one := range all {
			replays = append(replays, report.Replay{Symptom: one.Symptom, Outcome: one.Outcome, Reason: one.Reason})
		}
		shown, err := report.NewPrinter(cmd.OutOrStdout()).Replays(file, replays)
		if shown < 0 {
			return err
		}
		if scene := all[shown].Scene; f.keep {
			if err := clusters.Keep(cmd.Context(), scene, func(kept trace.Kept) { stay(cmd, kept, len(scene.Scenario)) }); err != nil {
				return fmt.Errorf("keeping the cluster: %w", err)
			}
		}
		return errFindings
	})
	if err != nil && !errors.Is(err, errFindings) {
		return errors.New(r.Mask(err.Error()))
	}
	return err
}

// stay tells the way into a kept cluster, and waits until the user is done with it.
func stay(cmd *cobra.Command, kept trace.Kept, step int) {
	operator := "The operator has ended."
	if kept.PID != 0 {
		operator = fmt.Sprintf("The operator is process %d, for a debugger to attach to.", kept.PID)
	}
	cmd.Printf("\nThe cluster stands as step %d left it. %s\n  tail -f %s\n  export KUBECONFIG=%s\nCtrl-C ends it.\n",
		step, operator, shell.Word(kept.Log), shell.Word(kept.Kubeconfig))
	<-cmd.Context().Done()
}
