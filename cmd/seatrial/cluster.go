package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/world"
)

func clusterCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cluster",
		Short: "Start a cluster with simulated nodes, and print its kubeconfig",
		Long: `Start a real API server with Kubernetes' own controllers and three simulated
nodes, on the loopback interface. Its kubeconfig goes to standard output, which
is then closed, and to a temporary file. The cluster ends with the command, and
keeps nothing.`,
		Example: "  seatrial cluster > kubeconfig &\n  kubectl --kubeconfig kubeconfig get nodes",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			sweeper, err := janitor.Start()
			if err != nil {
				return err
			}
			defer sweeper.Close()
			// The cluster ends with the process, which is quicker than a shutdown.
			kubeconfig, err := world.StartCluster(context.WithoutCancel(cmd.Context()), sweeper.Dir)
			if err != nil {
				return err
			}
			file := filepath.Join(sweeper.Dir, "kubeconfig")
			if err := os.WriteFile(file, kubeconfig, 0o600); err != nil {
				return err
			}
			if _, err := os.Stdout.Write(kubeconfig); err != nil {
				return err
			}
			if err := os.Stdout.Close(); err != nil { // so that a pipe's reader sees the end
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "\nKubernetes %s is ready. Ctrl-C ends it.\n  export KUBECONFIG=%s\n", world.KubernetesVersion, file)
			<-cmd.Context().Done()
			return nil
		},
	}
}
