package main

import (
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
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
