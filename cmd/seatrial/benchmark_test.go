package main

import (
	"fmt"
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
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/pool"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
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

// benchCommand runs examples/flawed, or the operator in SEATRIAL_BENCH, which has arguments of `seatrial run` with absolute paths.
func benchCommand(b *testing.B, more ...string) *command {
	args := strings.Fields(os.Getenv("SEATRIAL_BENCH"))
	if len(args) == 0 {
		args = []string{projectDir(b, flawedConfig(b, "--bug=stale-annotations"))}
	}
	return seatrial(b, b.TempDir(), slices.Concat([]string{"run", "--fail-on", "never"}, args, more)...)
}

// benchRun also returns the seconds for each judged case.
func benchRun(b *testing.B, more ...string) (perCase float64, run *command) {
	run = benchCommand(b, more...).expect(exitPassed)
	return run.report().Summary.WallSeconds / judgedIn(run), run
}

func judgedIn(run *command) float64 {
	s := run.report().Summary
	return float64(s.Cases - s.Refused - s.Inconclusive)
}

// peakBytes is that of the largest process in a run's tree, which is a worker.
func peakBytes(run *command) float64 {
	peak := float64(run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	return peak
}

// BenchmarkRun says how fast a run is, and where its test clusters' time goes. With a field in SEATRIAL_BENCH_FIELD,
// it is set beside waiting for 45 s of silence after each step, which must give that field the same verdict.
// With a shard in SEATRIAL_BENCH_SHARD, such as 1/10, it is set beside that part of itself.
func BenchmarkRun(b *testing.B) {
	for b.Loop() {
		perCase, run := benchRun(b)
		r := run.report()
		s := r.Summary
		for unit, figure := range map[string]float64{
			"judged": judgedIn(run), "findings": float64(len(r.Findings)), "s/judged": perCase,
			"workers": float64(s.Workers), "MB/worker": peakBytes(run) / 1e6, "s-to-first-finding": s.FirstFindingSeconds,
			"s-busy": s.BusySeconds, "s-settling": s.SettlingSeconds, "s-confirming": s.ConfirmingSeconds, "s-starting": s.StartingSeconds,
		} {
			b.ReportMetric(figure, unit)
		}
		b.Log("\n" + run.output.String())

		if shard := os.Getenv("SEATRIAL_BENCH_SHARD"); shard != "" {
			perCaseOfPart, part := benchRun(b, "--shard="+shard)
			b.ReportMetric(judgedIn(run)/judgedIn(part), "times-the-cases")
			b.ReportMetric(perCase/perCaseOfPart, "times-the-s/judged")
			b.ReportMetric(peakBytes(run)/peakBytes(part), "times-the-memory")
		}
		if field := os.Getenv("SEATRIAL_BENCH_FIELD"); field != "" {
			waiting, slow := benchRun(b, "--quiet=45s", "--workers=2", "--focus="+field)
			if got, want := verdictOn(field, r), verdictOn(field, slow.report()); got != want {
				b.Errorf("%s is %s, and with long waits %s", field, got, want)
			}
			b.ReportMetric(waiting/perCase, "times-faster-than-waiting")
		}
	}
}

// BenchmarkBeside sets this seatrial beside the executable in SEATRIAL_BENCH_OTHER, and fails if it loses
// a finding of that one. A warning that the waiver timer now excuses is not lost.
func BenchmarkBeside(b *testing.B) {
	executable := os.Getenv("SEATRIAL_BENCH_OTHER")
	if executable == "" {
		b.Skip("SEATRIAL_BENCH_OTHER names no other seatrial")
	}
	for b.Loop() {
		other, own := benchCommand(b), benchCommand(b)
		other.Path, other.Args[0] = executable, executable
		theirs, ours := costOf(other.expect(exitPassed)), costOf(own.expect(exitPassed))
		b.Logf("\n%s\nThe other:\n%s", own.output.String(), other.output.String())
		for unit, figure := range ours {
			b.Logf("%s: %.3f, and the other's %.3f", unit, figure, theirs[unit])
			if theirs[unit] > 0 {
				b.ReportMetric(figure/theirs[unit], "times-the-"+unit)
			}
		}
		for _, f := range other.report().Findings {
			isWaived := f.Severity == check.Warning && slices.ContainsFunc(own.report().Waived, func(w finding.Waived) bool { return w.Check == f.Check && w.Waiver == "timer" })
			if !isWaived && !slices.ContainsFunc(own.report().Findings, func(own finding.Finding) bool {
				return slices.ContainsFunc(own.Symptoms, func(s finding.Symptom) bool { return s.ID == f.ID })
			}) {
				b.Errorf("only the other finds %s: %s", f.ID, f.Message)
			}
		}
	}
}

// BenchmarkFaults sets a plain run beside one without the checks stale, disruption and reference.
func BenchmarkFaults(b *testing.B) {
	for b.Loop() {
		_, whole := benchRun(b)
		var others []string
		for _, c := range whole.report().Checks {
			if c.Judged > 0 && !slices.Contains([]string{"stale", "disruption", "reference"}, c.Name) {
				others = append(others, c.Name)
			}
		}
		_, part := benchRun(b, "--checks="+strings.Join(others, ","))
		with, without := costOf(whole), costOf(part)
		b.Logf("with them: %v\nwithout: %v", with, without)
		b.ReportMetric(with["s"]/without["s"], "times-the-s")
	}
}

// BenchmarkSearch sets the lines that a plain run reaches beside those of the fixed plan, which
// gets as much time and goes on to every leaf. The operator must be a Go package.
func BenchmarkSearch(b *testing.B) {
	for b.Loop() {
		_, searching := benchRun(b)
		guided := searching.report()
		_, planned := benchRun(b, "--no-search", "--deep", fmt.Sprintf("--budget=%.0fs", guided.Summary.WallSeconds))
		fixed := planned.report()
		if len(guided.Code) == 0 {
			b.Fatal("seatrial has not built the operator")
		}
		b.Logf("guided: %s in %.0f s; fixed: %s in %.0f s",
			finding.LinesInWords(guided.Code...), guided.Summary.WallSeconds, finding.LinesInWords(fixed.Code...), fixed.Summary.WallSeconds)
		b.Log("\n" + searching.output.String())
		b.ReportMetric(linesReached(guided)/linesReached(fixed), "times-the-lines")
		b.ReportMetric(guided.Summary.WallSeconds/fixed.Summary.WallSeconds, "times-the-s")
	}
}

func linesReached(r finding.Report) (lines float64) {
	for _, file := range r.Code {
		lines += float64(file.Reached.Size())
	}
	return lines
}

// costOf has the figures of a run by their units.
func costOf(run *command) map[string]float64 {
	s, judged := run.report().Summary, judgedIn(run)
	processor := (run.ProcessState.UserTime() + run.ProcessState.SystemTime()).Seconds()
	return map[string]float64{
		"s": s.WallSeconds, "judged": judged, "s/judged": s.WallSeconds / judged, "s-to-first-finding": s.FirstFindingSeconds,
		"core-s/judged": processor / judged, "operator's-share": s.OperatorCPUSeconds / processor, "MB/worker": peakBytes(run) / 1e6,
	}
}

func verdictOn(field string, r finding.Report) string {
	verdict := string(coverageOf(r, field).Outcome)
	for _, f := range r.Findings {
		if slices.Contains(f.Fields, field) {
			verdict += " " + f.ID
		}
	}
	return verdict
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
	create := scenario.Create(p.Samples[0].Object)
	killed := slices.Clone(create)
	killed[0].Fault = &scenario.Fault{Type: scenario.Kill, Verb: "patch", Resource: "services", Nth: 1}
	restarted := append(slices.Clone(create), scenario.Step{Verb: scenario.Reconcile, Trigger: scenario.Restart})

	began := time.Now()
	err = withClusters(b.Context(), p, clusterFlags{workers: 1, allowUnisolated: true}, report.NewLive(report.NewPrinter(io.Discard)), func(clusters *pool.Pool) error {
		cluster := time.Since(began)
		lastStep := func(c scenario.Scenario) time.Duration {
			last := clusters.Record(b.Context(), protocol.Order{Scenario: c, Resource: p.Samples[0].Ref, Pace: protocol.Pace{Quiet: 70 * time.Millisecond}}).Last()
			if last.End != trace.Settled || last.FaultInjected != (c[len(c)-1].Fault != nil) {
				b.Fatalf("it ended as %q, and injected is %t", last.End, last.FaultInjected)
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
