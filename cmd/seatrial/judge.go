package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/recording"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
)

func judgeCommand() *cobra.Command {
	var g gateFlags
	cmd := &cobra.Command{
		Use:   "judge DIR",
		Short: "Judge a recording again, with no cluster",
		Long: `Run the checks on the traces that "seatrial run --record DIR" saved, and write the
whole report again. It needs no cluster and no project: the checks, the seed, skip
and accept are those of the recorded run.

Exit status: 0 if no error was found, 1 if one was, 2 if the recording cannot be
read, lacks a trace, or tested too little.`,
		Example:           "  seatrial run --record recorded\n  seatrial judge recorded --baseline seatrial-baseline.yaml",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFolders,
		RunE:              func(cmd *cobra.Command, args []string) error { return judge(cmd, args[0], &g) },
	}
	cmd.Flags().SortFlags = false
	g.add(cmd.Flags())
	completeFlags(cmd)
	return cmd
}

func judge(cmd *cobra.Command, dir string, g *gateFlags) error {
	if err := g.load(); err != nil {
		return err
	}
	rec, err := recording.Open(dir)
	if err != nil {
		return err
	}
	recorded, err := readRecordedRun(dir)
	if err != nil {
		return err
	}
	if recorded.Shard != nil {
		if err := g.suitShard(); err != nil {
			return err
		}
		recorded.Shard.Out = g.out
	}
	named, err := checks.Named(rec.Checks...)
	if err != nil {
		return fmt.Errorf("%s was recorded by another version of seatrial: %w", dir, err)
	}
	if err := report.Prepare(g.out); err != nil {
		return err
	}

	r := runner.FromRecording(rec, named)
	origin := recorded.origin(rec, r.Secrets())
	live := report.NewLive(report.NewPrinter(cmd.ErrOrStderr()))
	result, err := r.Judge(cmd.Context(), observer{live})
	live.Close()
	if err != nil {
		return fmt.Errorf("judging %s: %s", dir, r.Mask(err.Error()))
	}
	fmt.Fprintln(cmd.ErrOrStderr())
	return g.conclude(cmd, finding.NewReport(result, recorded.run(named, rec.Cases)), report.WriteFindingFiles(g.out, origin.Files(result.Symptoms...)...))
}
