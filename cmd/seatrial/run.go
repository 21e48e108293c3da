package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/pool"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/source"
)

type runFlags struct {
	project *project.Config
	options campaign.Options
	checks  []string
	workers int
	shard   string
	trace   bool
	gateFlags

	allowUnisolated bool
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [DIR]",
		Short: "Test an operator",
		Long: `Test the operator that DIR/seatrial.yaml describes. Flags override the file, or
stand in for it. What neither gives is looked for in DIR.

Exit status: 0 if no error was found, 1 if one was, 2 if it could not test, or
tested too little.`,
		Example: "  seatrial run -f install.yaml --operator ./bin/manager --sample config/samples/cluster.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd, append(args, ".")[0]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.project = projectFlags(flags)
	unisolatedFlag(flags, &f.allowUnisolated)
	flags.StringSliceVar(&f.checks, "checks", nil, "`NAMES` of the checks to run (default all; see seatrial explain)")
	flags.StringSliceVar(&f.options.Cases.Focus, "focus", nil, "test only the fields at or under this `PATH`, such as spec.pod")
	flags.BoolVar(&f.options.Cases.Deep, "deep", false, "walk every leaf of embedded Kubernetes types")
	flags.Uint64Var(&f.options.Cases.Seed, "seed", cases.DefaultSeed, "the same seed gives the same cases")
	flags.IntVar(&f.workers, "workers", 0, "clusters that run side by side (default three to eight a core, as memory allows)")
	flags.DurationVar(&f.options.Quiet, "quiet", 0, "end each step after this much silence (default learned from the operator)")
	flags.DurationVar(&f.options.Budget, "budget", 0, "begin no case once the operator has run this long")
	flags.StringVar(&f.shard, "shard", "", "run only part `i/n` of the cases, counted from 1; seatrial merge joins the parts")
	f.add(flags)
	flags.BoolVar(&f.trace, "trace", false, "write every case with its requests and log to trace.txt, beside the report")
	completeFlags(cmd)
	return cmd
}

func (f *runFlags) validate() (err error) {
	if err := cmp.Or(f.parseShard(), f.load()); err != nil {
		return err
	}
	if f.workers < 0 || f.options.Budget < 0 || f.options.Quiet < 0 {
		return errors.New("--workers, --budget and --quiet cannot be negative")
	}
	_, err = check.Named(f.checks...)
	return err
}

func (f *runFlags) run(cmd *cobra.Command, dir string) error {
	began := time.Now()
	if err := f.validate(); err != nil {
		return err
	}
	config, err := configure(cmd, dir, f.project)
	if err != nil {
		return err
	}
	if len(f.options.Cases.Focus) == 0 {
		f.options.Cases.Focus = config.Focus
	}
	if f.options.Checks, config.Skip, err = chooseChecks(f.checks, config.Skip, len(f.options.Cases.Focus) > 0); err != nil {
		return err
	}
	policy := config.Policy
	config.Policy = project.Policy{} // a finding file has no use for it
	p, err := project.Load(config)
	if err != nil {
		return err
	}
	c, err := campaign.New(p, f.options)
	if err != nil {
		return err
	}
	if err := report.Prepare(f.out); err != nil {
		return err
	}

	if f.trace {
		trace, err := report.NewTrace(f.out)
		if err != nil {
			return err
		}
		c.OnRecording(trace.Add)
		defer func() {
			if err := trace.Save(c.Mask); err != nil { // a trace that fails changes no verdict
				cmd.PrintErrln("seatrial:", report.Plain(err.Error()))
			}
		}()
	}

	live := report.NewLive(report.NewPrinter(cmd.ErrOrStderr()))
	var result *campaign.Result
	run := report.Run{Options: f.options, Policy: policy, Named: len(f.checks) > 0, Shard: f.shardOf(p, policy)}
	run.Locate = source.Open(dir, p.Config.Operator, p.Config.Install).Locate
	err = withWorlds(cmd.Context(), p, f.workers, f.allowUnisolated, live, func(worlds *pool.Pool) (err error) {
		if f.options.Budget > 0 {
			live.EndsIn(f.options.Budget)
		}
		result, err = c.Run(cmd.Context(), worlds, live)
		run.Workers, run.Starting, run.Notes = worlds.Size(), worlds.Starting(), p.Secrets().MaskAll(slices.Concat(p.Notes, worlds.Notes))
		return err
	})
	live.Close()
	if err != nil && cmd.Context().Err() != nil {
		result, err = &campaign.Result{Interrupted: true, Stopped: "the run was interrupted"}, nil
	}
	if err != nil {
		return errors.New(c.Mask(err.Error()))
	}

	run.Wall = time.Since(began)
	if first := live.FirstFinding(); !first.IsZero() {
		run.FirstFinding = first.Sub(began)
	}
	var unsaved error
	for _, finding := range result.Findings {
		unsaved = errors.Join(unsaved, report.SaveFinding(f.out, p, finding))
	}
	fmt.Fprintln(cmd.ErrOrStderr())
	return f.conclude(cmd, report.New(result, run), unsaved)
}
