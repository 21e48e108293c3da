package main

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/pool"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/trial"
)

// BenchmarkClusterReady times `seatrial cluster` from its start to its kubeconfig.
func BenchmarkClusterReady(b *testing.B) {
	for b.Loop() {
		cluster, _ := startCluster(b)
		b.StopTimer()
		cluster.interrupt()
		b.StartTimer()
	}
}

// BenchmarkRun times `seatrial run` on examples/flawed, or with the arguments
// in SEATRIAL_BENCH, whose paths must be absolute.
func BenchmarkRun(b *testing.B) {
	args := strings.Fields(os.Getenv("SEATRIAL_BENCH"))
	if len(args) == 0 {
		args = []string{projectDir(b, flawedConfig(b, "--bug=stale-annotations"))}
	}
	for b.Loop() {
		run := seatrial(b, b.TempDir(), append([]string{"run", "--fail-on", "never"}, args...)...).expect(exitPassed)
		r := run.report()
		judged := float64(r.Summary.Cases - r.Summary.Refused - r.Summary.Inconclusive)
		b.ReportMetric(judged, "judged")
		b.ReportMetric(float64(len(r.Findings)), "findings")
		b.ReportMetric(r.Summary.WallSeconds/judged, "s/judged")
		b.ReportMetric(r.Summary.BusySeconds/r.Summary.WallSeconds/float64(r.Summary.Workers), "busy-share")
		// The peak of a process tree is that of its largest member, which is a worker.
		peak := float64(run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		if runtime.GOOS == "linux" {
			peak *= 1024
		}
		b.ReportMetric(peak/1e6, "MB/worker")
		b.Log("\n" + run.output.String())
	}
}

// BenchmarkCrashPoint sets what a kill adds to a create beside a restart of the operator, and beside a new cluster.
func BenchmarkCrashPoint(b *testing.B) {
	config, err := project.ReadConfig(filepath.Join(examples, "zookeeper"))
	if err != nil {
		b.Fatal(err)
	}
	config.Operator = built(b, config.Operator)
	p, err := project.Load(config)
	if err != nil {
		b.Fatal(err)
	}
	create := check.Create(p.Samples[0].Object)
	killed := slices.Clone(create)
	killed[0].Fault = &trial.Fault{Mishap: trial.Kill, Verb: "patch", Resource: "services", Nth: 1}
	restarted := append(slices.Clone(create), trial.Step{Verb: trial.Prod, Means: trial.Restart})

	began := time.Now()
	err = withWorlds(b.Context(), p, 1, report.NewLive(report.NewPrinter(io.Discard), time.Time{}), func(worlds *pool.Pool) error {
		cluster := time.Since(began)
		lastStep := func(c trial.Case) time.Duration {
			last := worlds.Record(b.Context(), trial.Order{Case: c, Resource: p.Samples[0].Ref, Pace: trial.Pace{Quiet: 70 * time.Millisecond}}).Last()
			if last.End != trial.Settled || last.Struck != (c[len(c)-1].Fault != nil) {
				b.Fatalf("it ended as %q, and struck is %t", last.End, last.Struck)
			}
			return last.Took
		}
		lastStep(create) // the first is cold
		var crash, restart time.Duration
		for b.Loop() {
			crash, restart = crash+lastStep(killed)-lastStep(create), restart+lastStep(restarted)
		}
		b.ReportMetric(crash.Seconds()/float64(b.N), "s/crash")
		b.ReportMetric(float64(crash)/float64(restart), "restarts/crash")
		b.ReportMetric(float64(crash)/float64(b.N)/float64(cluster), "clusters/crash")
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
}
