package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/report"
)

func mergeCommand() *cobra.Command {
	var g gateFlags
	cmd := &cobra.Command{
		Use:   "merge DIR...",
		Short: "Join the shards of a run into one report",
		Long: `Join the output folders of "seatrial run --shard i/n" into the reports that one
run would have given. Shards that are missing, doubled or from different runs
are refused.

Exit status: 0 if no error was found, 1 if one was, 2 if the shards do not make
a run or too little was tested.`,
		Example:           "  seatrial merge shards/* --out seatrial-out",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeFolders,
		RunE:              func(cmd *cobra.Command, dirs []string) error { return merge(cmd, dirs, &g) },
	}
	cmd.Flags().SortFlags = false
	g.add(cmd.Flags())
	completeFlags(cmd)
	return cmd
}

func merge(cmd *cobra.Command, dirs []string, g *gateFlags) error {
	if err := g.load(); err != nil {
		return err
	}
	parts, err := finding.ReadParts(dirs)
	if err != nil {
		return err
	}
	if isAmong(g.out, dirs) {
		return fmt.Errorf("%s holds a shard, which the merge would overwrite; choose another folder with --out", g.out)
	}
	if err := report.Prepare(g.out); err != nil {
		return err
	}
	files, unread := finding.MergedFiles(parts)
	return g.conclude(cmd, finding.Merge(parts), errors.Join(unread, report.WriteFindingFiles(g.out, files...)))
}
