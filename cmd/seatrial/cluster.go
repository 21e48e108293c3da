package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/shell"
	"github.com/seatrial/seatrial/internal/testenv"
)

func clusterCommand() *cobra.Command {
	var nodes int
	command := &cobra.Command{
		Use:   "cluster [-- COMMAND...]",
		Short: "Start a cluster with simulated nodes, and print its kubeconfig",
		Long: `Start a real API server with Kubernetes' own controllers and simulated
nodes, on the loopback interface. Its kubeconfig goes to standard output, which
is then closed, and to a temporary file. The cluster ends with the command, and
keeps nothing.

With a COMMAND, the cluster lasts as long as that, and its exit status is
seatrial's. It gets KUBECONFIG, and USE_EXISTING_CLUSTER for an envtest suite.`,
		Example: "  seatrial cluster > kubeconfig &\n  kubectl --kubeconfig kubeconfig get nodes\n\n  seatrial cluster -- go test -count=1 ./internal/controller",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("unknown argument %q; to run a command against the cluster, put -- before it", args[0])
			}
			if nodes < 1 || nodes > mostNodes {
				return fmt.Errorf("--nodes is %d; give a number from 1 to %d", nodes, mostNodes)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return runCluster(cmd, nodes, args) },
	}
	command.Flags().IntVar(&nodes, "nodes", 3, "how many nodes the cluster has")
	return command
}

const mostNodes = 1000

func runCluster(cmd *cobra.Command, nodes int, args []string) (err error) {
	var guest *exec.Cmd
	if len(args) > 0 {
		if guest, err = guestCommand(cmd.Context(), args); err != nil {
			return err
		}
	}
	sweeper, err := janitor.Start()
	if err != nil {
		return err
	}
	defer sweeper.Close()
	// The cluster ends with the process, which is quicker than a shutdown.
	kubeconfig, err := testenv.StartCluster(context.WithoutCancel(cmd.Context()), sweeper.Dir, nodes)
	if err != nil {
		return err
	}
	file := filepath.Join(sweeper.Dir, "kubeconfig")
	if err := os.WriteFile(file, kubeconfig, 0o600); err != nil {
		return err
	}
	if guest != nil {
		guest.Env = append(guest.Environ(), "KUBECONFIG="+file, "USE_EXISTING_CLUSTER=true")
		return statusOf(guest.Run())
	}
	if _, err := os.Stdout.Write(kubeconfig); err != nil {
		return err
	}
	if err := os.Stdout.Close(); err != nil { // so that a pipe's reader sees the end
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "\nKubernetes %s is ready. Ctrl-C ends it.\n  export KUBECONFIG=%s\n", testenv.KubernetesVersion, shell.Word(file))
	<-cmd.Context().Done()
	return nil
}

// guestCommand notes the working directory, which a cluster changes as it starts.
func guestCommand(ctx context.Context, args []string) (guest *exec.Cmd, err error) {
	guest = exec.CommandContext(ctx, args[0], args[1:]...)
	guest.Stdin, guest.Stdout, guest.Stderr = os.Stdin, os.Stdout, os.Stderr
	guest.Cancel = func() error { return guest.Process.Signal(syscall.SIGTERM) }
	guest.Dir, err = os.Getwd()
	return guest, errors.Join(guest.Err, err)
}

func statusOf(err error) error {
	var exit *exec.ExitError
	if errors.As(err, &exit) && exit.Exited() {
		return exitStatus(exit.ExitCode())
	}
	return err
}
