package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/discover"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/recording"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenariofile"
	"github.com/seatrial/seatrial/internal/source"
	"github.com/seatrial/seatrial/internal/testenv/pool"
)

type runFlags struct {
	project *project.Config
	options runner.Options
	checks  []string
	shard   string
	since   string
	trace   bool
	record  string
	gateFlags
	clusterFlags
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
	f.addPods(flags)
	f.addUnisolated(flags)
	flags.StringSliceVar(&f.checks, "checks", nil, "`NAMES` of the checks to run (default all; see seatrial explain)")
	flags.StringSliceVar(&f.options.Cases.Focus, "focus", nil, "test only the fields at or under this `PATH`, such as spec.pod")
	flags.BoolVar(&f.options.Cases.Deep, "deep", false, "walk every leaf of embedded Kubernetes types")
	flags.Uint64Var(&f.options.Cases.Seed, "seed", plan.DefaultSeed, "the same seed gives the same cases")
	f.addWorkers(flags)
	flags.DurationVar(&f.options.Quiet, "quiet", 0, "end each step after this much silence (default learned from the operator)")
	flags.DurationVar(&f.options.Budget, "budget", 0, "begin no case once the operator has run this long")
	flags.StringVar(&f.shard, "shard", "", "run only part `i/n` of the cases, counted from 1; seatrial merge joins the parts")
	flags.StringVar(&f.since, "since", "", "run only the cases that reach Go code changed since this git `REF`, by the map that a whole run left under --out")
	flags.BoolVar(&f.options.NoSearch, "no-search", false, "keep to the edits of the sample, and go on from no variant of it")
	f.add(flags)
	flags.BoolVar(&f.trace, "trace", false, "write every case's verdict, and every request and log line, to trace.txt beside the report")
	flags.StringVar(&f.record, "record", "", "save every trace in `DIR`, with secrets masked, for seatrial judge")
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
	_, err = checks.Named(f.checks...)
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
	if err := scenariofile.Load(p); err != nil {
		return err
	}
	p.AddExamples(discover.Examples(projectDirOf(dir), p.Samples))
	notes, err := f.selectSince(cmd.Context(), p)
	if err != nil {
		return err
	}
	p.Notes, f.options.Record, f.options.Live = append(p.Notes, notes...), f.record != "", f.pods.areLive
	r, err := runner.New(p, f.options)
	if err != nil {
		return err
	}
	if err := report.Prepare(f.out); err != nil {
		return err
	}
	var traceFile *report.Trace
	if f.trace {
		if traceFile, err = report.NewTrace(f.out); err != nil {
			return err
		}
		r.OnTrace(traceFile.Add)
	}
	if f.options.Record { // last, since it removes the earlier recording
		if err := recording.Prepare(f.record); err != nil {
			return fmt.Errorf("--record %s: %w", f.record, err)
		}
	}

	run := finding.Run{
		Checks: f.options.Checks, Cases: f.options.Cases, Policy: policy, Named: len(f.checks) > 0, Shard: f.shardOf(p, policy),
		Locate: source.Open(dir, p.Config.Operator, p.Config.Install).Locate,
	}
	result, err := f.test(cmd, p, r, &run, began)
	var unsaved error
	switch {
	case err == nil && f.options.Record:
		unsaved = saveRecording(f.record, p, r, run, result)
	case err != nil && cmd.Context().Err() != nil: // no case has begun, so there is nothing to record
		result = &finding.Result{Interrupted: true, Stopped: "the run was interrupted"}
	case err != nil:
		saveTrace(cmd, traceFile, nil, r)
		return errors.New(r.Mask(err.Error()))
	}
	if err == nil {
		unsaved = errors.Join(unsaved, f.saveCodeMap(cmd.Context(), p, r))
	}
	unsaved = errors.Join(unsaved, report.WriteFindingFiles(f.out, finding.OriginOf(p).Files(result.Symptoms...)...))
	whole := finding.NewReport(result, run)
	saveTrace(cmd, traceFile, whole.Cases, r)
	fmt.Fprintln(cmd.ErrOrStderr())
	return f.conclude(cmd, whole, unsaved)
}

// test runs the cases on test clusters, and notes in run what that took.
func (f *runFlags) test(cmd *cobra.Command, p *project.Project, r *runner.Runner, run *finding.Run, began time.Time) (result *finding.Result, err error) {
	live := report.NewLive(report.NewPrinter(cmd.ErrOrStderr()))
	defer live.Close()
	err = withClusters(cmd.Context(), p, f.clusterFlags, live, func(clusters *pool.Pool) (err error) {
		if f.options.Budget > 0 {
			live.EndsIn(f.options.Budget)
		}
		if r.IsLong() {
			clusters.Prepare()
		}
		r.SetCode(p.Code)
		result, err = r.Run(cmd.Context(), clusters, observer{live})
		run.Workers, run.Starting, run.Notes = clusters.Size(), clusters.Starting(), p.Secrets().MaskAll(slices.Concat(p.Notes, clusters.Notes))
		return err
	})
	run.Wall = time.Since(began)
	if first := live.FirstFinding(); !first.IsZero() {
		run.FirstFinding = first.Sub(began)
	}
	return result, err
}

// saveTrace only prints its error, since --trace changes no verdict.
func saveTrace(cmd *cobra.Command, traceFile *report.Trace, cases []finding.CaseResult, r *runner.Runner) {
	if traceFile == nil {
		return
	}
	if err := traceFile.Save(cases, r.Mask); err != nil {
		cmd.PrintErrln("seatrial:", report.Plain(err.Error()))
	}
}
