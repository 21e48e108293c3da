// Command seatrial finds the bugs that Kubernetes operators ship with.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/world"
)

// The exit statuses are part of the contract.
const (
	exitPassed       = 0
	exitFindings     = 1
	exitCouldNotTest = 2
)

// errFindings ends a command that has already said what it found.
var errFindings = errors.New("there are findings")

func main() {
	world.ServeIfWorker()
	os.Exit(execute())
}

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait for the report

	root := &cobra.Command{
		Use:           "seatrial",
		Short:         "Find the bugs that Kubernetes operators ship with",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetOut(os.Stdout)
	root.AddCommand(runCommand(), initCommand(), schemaCommand(), mergeCommand(), replayCommand(), explainCommand(), clusterCommand(), versionCommand())
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitPassed
	case errors.Is(err, errFindings):
		return exitFindings
	default:
		fmt.Fprintln(os.Stderr, "seatrial:", report.Plain(err.Error()))
		return exitCouldNotTest
	}
}
