package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/finding"
)

// completeFlags tells the shell what each of the command's flags takes. The default is any file.
func completeFlags(cmd *cobra.Command) {
	var levels []cobra.Completion
	for _, level := range finding.Levels {
		levels = append(levels, string(level))
	}
	documents := cobra.FixedCompletions([]cobra.Completion{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
	completions := map[string]cobra.CompletionFunc{
		"checks": completeChecks, "fail-on": cobra.FixedCompletions(levels, cobra.ShellCompDirectiveNoFileComp),
		"sample": documents, "values": documents, "from-acto": documents, "baseline": documents, "out": completeFolders, "record": completeFolders,
	}
	for _, name := range []string{"focus", "seed", "workers", "quiet", "budget", "shard", "since", "min-coverage", "set", "previous-ref", "kubernetes-version"} {
		completions[name] = cobra.NoFileCompletions
	}
	for name, complete := range completions {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails for a flag that this command does not have
	}
}

func completeFolders(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// completeChecks completes the last name of a list such as "update,va".
func completeChecks(_ *cobra.Command, _ []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	before := typed[:strings.LastIndex(typed, ",")+1]
	for _, c := range checks.All() {
		if strings.HasPrefix(before+c.Name, typed) && !slices.Contains(strings.Split(before, ","), c.Name) {
			names = append(names, cobra.CompletionWithDesc(before+c.Name, c.Promise))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
