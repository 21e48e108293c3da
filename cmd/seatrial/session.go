package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/seatrial/seatrial/internal/discover"
	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/testenv/pool"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/validation"
)

// projectFlags adds the flags that override a config, and returns where they land.
func projectFlags(flags *pflag.FlagSet) *project.Config {
	config := &project.Config{Previous: &project.ReleaseConfig{}}
	flags.StringArrayVarP(&config.Install, "install", "f", nil, "`PATH` of the operator's manifests: a file, a folder, a kustomization, a chart, or - for standard input; repeatable")
	flags.StringArrayVar(&config.Helm.Files, "values", nil, "`FILE` with values for a chart; repeatable")
	flags.StringArrayVar(&config.Helm.Set, "set", nil, "`KEY=VALUE` for a chart, as Helm reads it; repeatable")
	flags.StringVar(&config.Operator, "operator", "", "`PATH` of an executable, or of a Go main package to build")
	flags.StringVar(&config.OperatorImage, "operator-image", "", "`IMAGE` to run in place of --operator: a reference, or the path of an OCI layout or an archive")
	flags.StringArrayVar(&config.Samples, "sample", nil, "`FILE` with resources to test, and their prerequisites; repeatable")
	flags.StringVar(&config.Previous.Ref, "previous-ref", "", "git `TAG` or commit to build the previous release from")
	flags.StringArrayVar(&config.Previous.Install, "previous-install", nil, "`PATH` of the previous release's manifests; repeatable")
	flags.StringVar(&config.Previous.Operator, "previous-operator", "", "`PATH` of the previous release's operator, for the check upgrade")
	flags.StringVar(&config.Previous.OperatorImage, "previous-operator-image", "", "`IMAGE` of the previous release's operator")
	flags.StringVar(&config.KubernetesVersion, "kubernetes-version", "", "older `VERSION` for the API server to emulate, up to three releases back")
	return config
}

// clusterFlags are not among projectFlags, which finding files keep: they are one user's choice, for one command.
type clusterFlags struct {
	workers         int
	allowUnisolated bool
	pods            podsFlag
}

func (f *clusterFlags) addUnisolated(flags *pflag.FlagSet) {
	flags.BoolVar(&f.allowUnisolated, "allow-unisolated", false, "where nothing can confine the operator, as on macOS, let it run with your files and network")
}

func (f *clusterFlags) addWorkers(flags *pflag.FlagSet) {
	flags.IntVar(&f.workers, "workers", 0, "clusters that run side by side (default 3 to 24 a core, as memory allows)")
}

func (f *clusterFlags) addPods(flags *pflag.FlagSet) {
	flags.Var(&f.pods, "pods", "`simulated` pods run nothing; live ones run their images")
}

// podsFlag is the value of --pods.
type podsFlag struct{ areLive bool }

func (p *podsFlag) Type() string { return "string" }

func (p *podsFlag) String() string {
	return map[bool]string{false: "simulated", true: "live"}[p.areLive]
}

func (p *podsFlag) Set(text string) error {
	if p.areLive = text == "live"; text != p.String() {
		return errors.New("write simulated or live")
	}
	return nil
}

// configure returns what dir's config and the flags say, and looks in dir for the rest.
func configure(cmd *cobra.Command, dir string, flags *project.Config) (project.Config, error) {
	config, err := project.ReadConfig(dir)
	if err != nil {
		return config, err
	}
	if len(flags.Samples) > 0 {
		config.CRDs = nil // it chose among the file's samples, and would leave these untested
	}
	layout, err := discover.Complete(projectDirOf(dir), config.Overridden(flags.Resolved(".")))
	if err != nil {
		return config, err
	}
	for _, line := range layout.Summary() {
		cmd.PrintErrln(report.Plain(line))
	}
	return layout.Config, nil
}

// projectDirOf takes the argument of run, which may be the config itself.
func projectDirOf(path string) string {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return filepath.Dir(path)
	}
	return path
}

// withClusters checks the manifests, builds the operator, starts the test clusters, and leaves nothing of either once use returns.
func withClusters(ctx context.Context, p *project.Project, f clusterFlags, live *report.Live, use func(*pool.Pool) error) error {
	if err := p.CheckManifests(validation.Create); err != nil {
		return err
	}
	sweeper, err := janitor.Start()
	if err != nil {
		return err
	}
	defer sweeper.Close()
	live.Stage("preparing the operator")
	if err := p.Build(ctx, sweeper, live.Stage); err != nil {
		return err
	}
	if err := os.Setenv(protocol.EmulationEnv, p.Emulated); err != nil {
		return err
	}
	outside, inPods := p.Config.World()
	setup := protocol.Setup{Current: p.Current, Previous: p.Previous, Outside: outside, UID: os.Geteuid(), GID: os.Getegid()}
	for _, sample := range p.Samples {
		if !slices.Contains(setup.Resources, sample.Resource) {
			setup.Resources = append(setup.Resources, sample.Resource)
		}
	}
	live.Stage("starting the cluster and the operator")
	var withLivePods *pool.Pool
	if f.pods.areLive {
		if withLivePods, err = startLive(ctx, sweeper, p.Config.Own, setup, f.workers, live.Stage); err != nil {
			return err
		}
		defer withLivePods.Close()
	} else if len(inPods.Observers) > 0 {
		p.Notes = append(p.Notes, "The observer "+inPods.Observers[0].Name+" runs in pods, and so only with --pods live.")
	}
	setup.Yields = f.pods.areLive
	clusters, err := pool.Start(ctx, sweeper, setup, f.workers, pool.Fallback{AllowUnisolated: f.allowUnisolated || p.Config.AllowUnisolated, Warn: live.Warn}, nil)
	if err != nil {
		return err
	}
	clusters.Live = withLivePods
	defer clusters.Close()
	return use(clusters)
}

// startLive starts the workers whose pods run their images.
func startLive(ctx context.Context, sweeper *janitor.Janitor, own project.Own, setup protocol.Setup, workers int, progress func(string)) (*pool.Pool, error) {
	images, err := own.PodImages(ctx, sweeper, progress)
	if err != nil {
		return nil, err
	}
	_, inPods := own.World()
	setup.Live = &inPods
	return pool.Start(ctx, sweeper, setup, workers, pool.Fallback{}, images)
}

// An observer shows what the runner tells.
type observer struct{ *report.Live }

func (o observer) Progress(p runner.Progress) { o.Show(report.Progress(p)) }
