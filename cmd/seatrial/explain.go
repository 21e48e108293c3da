package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/world"
)

func explainCommand() *cobra.Command {
	var names []string
	for _, c := range check.All() {
		names = append(names, c.Name)
	}
	return &cobra.Command{
		Use:       "explain [CHECK]",
		Short:     "List the checks, or tell one's promise, its bug and the usual fix",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			checks, err := check.Named(args...)
			for _, c := range checks {
				if len(args) == 0 {
					cmd.Printf("%-10s %s\n", c.Name, c.Promise)
				} else {
					cmd.Printf("%s: %s\n\n%s\n", c.Name, c.Promise, c.Doc)
				}
			}
			return err
		},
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
	return "seatrial " + own + ", with Kubernetes " + world.KubernetesVersion
}
