package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/shell"
	"github.com/seatrial/seatrial/internal/testenv"
	"github.com/seatrial/seatrial/internal/testenv/pool"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

func clusterCommand() *cobra.Command {
	var nodes int
	var dir string
	f := clusterFlags{workers: 1}
	command := &cobra.Command{
		Use:   "cluster [-- COMMAND...]",
		Short: "Start a cluster with simulated nodes, and print its kubeconfig",
		Long: `Start a real API server with Kubernetes' own controllers and simulated
nodes, on the loopback interface. Its kubeconfig goes to standard output, which
is then closed, and to a temporary file. The cluster ends with the command, and
keeps nothing.

With a COMMAND, the cluster lasts as long as that, and its exit status is
seatrial's. It gets KUBECONFIG, and USE_EXISTING_CLUSTER for an envtest suite.

With --project, the operator is installed and runs as in "seatrial run", with its
services. A Chainsaw or KUTTL suite then needs no other cluster.

With --pods live, pods run their images, as replaced under images in seatrial.yaml.`,
		Example: "  seatrial cluster > kubeconfig &\n  kubectl --kubeconfig kubeconfig get nodes\n\n  seatrial cluster -- go test -count=1 ./internal/controller\n  seatrial cluster --project . -- chainsaw test",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("unknown argument %q; to run a command against the cluster, put -- before it", args[0])
			}
			if nodes < 1 || nodes > mostNodes {
				return fmt.Errorf("--nodes is %d; give a number from 1 to %d", nodes, mostNodes)
			}
			if dir != "" && cmd.Flags().Changed("nodes") {
				return errors.New("with --project, the nodes are those of a run; put Node objects in the manifests in place of --nodes")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var guest *exec.Cmd
			if len(args) > 0 {
				if guest, err = guestCommand(cmd.Context(), args); err != nil {
					return err
				}
			}
			if dir != "" {
				return runWithOperator(cmd, dir, f, guest)
			}
			if f.pods.areLive {
				return runLiveCluster(cmd, nodes, guest)
			}
			return runCluster(cmd, nodes, guest)
		},
	}
	command.Flags().IntVar(&nodes, "nodes", 3, "how many nodes the cluster has")
	command.Flags().StringVar(&dir, "project", "", "also install and run the operator in this `DIR`, as seatrial run finds it")
	f.addPods(command.Flags())
	f.addUnisolated(command.Flags())
	return command
}

const mostNodes = 1000

func runCluster(cmd *cobra.Command, nodes int, guest *exec.Cmd) error {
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
	return offer(cmd, file, guest)
}

// runLiveCluster needs a worker, for its namespaces. It takes the images from the config in the working directory, if there is one.
func runLiveCluster(cmd *cobra.Command, nodes int, guest *exec.Cmd) error {
	config, err := project.ReadConfig(".")
	if err != nil {
		return err
	}
	sweeper, err := janitor.Start()
	if err != nil {
		return err
	}
	defer sweeper.Close()
	clusters, err := startLive(cmd.Context(), sweeper, config.Own, protocol.Setup{BareNodes: nodes}, 1, func(line string) { cmd.PrintErrln(report.Plain(line)) })
	if err != nil {
		return err
	}
	defer clusters.Close()
	var offered error
	err = clusters.Keep(cmd.Context(), protocol.Order{}, func(kept trace.Kept) { offered = offer(cmd, kept.Kubeconfig, guest) })
	return cmp.Or(err, offered)
}

func runWithOperator(cmd *cobra.Command, dir string, f clusterFlags, guest *exec.Cmd) error {
	config, err := configure(cmd, dir, &project.Config{})
	if err != nil {
		return err
	}
	config.Previous = nil
	p, err := project.Load(config)
	if err != nil {
		return err
	}
	live := report.NewLive(report.NewPrinter(cmd.ErrOrStderr()))
	defer live.Close()
	var offered error
	err = withClusters(cmd.Context(), p, f, live, func(clusters *pool.Pool) error {
		return clusters.Keep(cmd.Context(), protocol.Order{Secrets: p.Secrets().Values()}, func(kept trace.Kept) {
			live.Close()
			cmd.PrintErrln("The operator runs. Its log: tail -f", shell.Word(kept.Log))
			offered = offer(cmd, kept.Kubeconfig, guest)
		})
	})
	if err != nil {
		return p.Secrets().MaskError(err)
	}
	return offered
}

// offer hands a kubeconfig to the guest, or else to the user, and returns once they are done with it.
func offer(cmd *cobra.Command, file string, guest *exec.Cmd) error {
	if guest != nil {
		guest.Env = append(guest.Environ(), "KUBECONFIG="+file, "USE_EXISTING_CLUSTER=true")
		return statusOf(guest.Run())
	}
	kubeconfig, err := os.ReadFile(file)
	if err != nil {
		return err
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
