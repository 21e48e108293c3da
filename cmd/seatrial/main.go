// Command seatrial finds the bugs that Kubernetes operators ship with.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/seatrial/seatrial/internal/profile"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/testenv"
)

// The exit statuses are part of the contract.
const (
	exitPassed       = 0
	exitFindings     = 1
	exitCouldNotTest = 2
)

// An exitStatus ends a command that has already said why.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

const errFindings = exitStatus(exitFindings)

func main() {
	testenv.ServeIfWorker()
	os.Exit(execute())
}

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A later Ctrl-C does not wait for the report. One that follows at once is the same: timeout(1) signals a process, and then its group.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })

	// Kubernetes puts a --version of its own there, which cobra would offer on every command.
	pflag.CommandLine = pflag.NewFlagSet("", pflag.ContinueOnError)
	root := &cobra.Command{
		Use:           "seatrial",
		Short:         "Find the bugs that Kubernetes operators ship with",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			err := profile.Prepare()
			if err == nil {
				profile.Start("main")
			}
			return err
		},
	}
	defer profile.Stop()
	root.SetOut(os.Stdout)
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(
		clearsOut(runCommand()), clearsOut(judgeCommand()), clearsOut(mergeCommand()), replayCommand(),
		initCommand(), schemaCommand(), explainCommand(), clusterCommand(), versionCommand(),
	)
	var status exitStatus
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitPassed
	case errors.As(err, &status):
		return int(status)
	default:
		fmt.Fprintln(os.Stderr, "seatrial:", report.Plain(err.Error()))
		return exitCouldNotTest
	}
}
