package main

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/testenv"
	"github.com/seatrial/seatrial/internal/waiver"
)

func explainCommand() *cobra.Command {
	var waivers []string
	for _, w := range waiver.All {
		waivers = append(waivers, w.Name)
	}
	return &cobra.Command{
		Use:   "explain [CHECK | WAIVER]",
		Short: "List the checks and the waivers, or explain one",
		Long: `For a check, tell its promise, an example of the bug and the usual fix. For a
waiver, tell the evidence on which it excuses what would otherwise be a finding.`,
		Example:   "  seatrial explain update\n  seatrial explain our bad value",
		ValidArgs: slices.Concat(checks.Names(), waivers),
		Args:      cobra.ArbitraryArgs, // a waiver's name may have several words
		RunE: func(cmd *cobra.Command, words []string) error {
			if len(words) == 0 {
				listChecksAndWaivers(cmd)
				return nil
			}
			name := strings.Join(words, " ")
			if i := slices.Index(waivers, name); i >= 0 {
				cmd.Printf("%s: a waiver. What it excuses is no finding, and stays in the report with its evidence.\n\n%s\n", name, waiver.All[i].Doc)
				return nil
			}
			named, err := checks.Named(name)
			if err != nil {
				return fmt.Errorf("%w; the waivers are %s", err, strings.Join(waivers, ", "))
			}
			cmd.Printf("%s: %s\n\n%s\n", name, named[0].Promise, named[0].Doc)
			return nil
		},
	}
}

func listChecksAndWaivers(cmd *cobra.Command) {
	for _, c := range checks.All() {
		cmd.Printf("%-10s %s\n", c.Name, c.Promise)
	}
	cmd.Println("\nWaivers, and the evidence on which each excuses what would otherwise be a finding:")
	for _, w := range waiver.All {
		cmd.Printf("%-14s %s\n", w.Name, w.Doc)
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of seatrial and of the Kubernetes inside it",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { cmd.Println(version()) },
	}
}

func version() string {
	own := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		own = info.Main.Version
	}
	return "seatrial " + own + ", with Kubernetes " + testenv.KubernetesVersion
}
