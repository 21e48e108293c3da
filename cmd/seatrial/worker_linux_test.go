package main

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

func TestAConfirmationOutlivesBothWorkers(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "stopped": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := seatrial(t, t.TempDir(), "run", "--checks", "update", "--focus", "spec.service.annotations", "--workers", "2")
			config, mark := flawedConfig(t, "--bug=stale-annotations"), filepath.Join(run.Dir, "operator")
			config.Env = map[string]string{"STARTED_AS": mark}
			writeConfig(t, run.Dir, config)
			run.start().await("running the cases")

			// Only a confirmation starts a new process of the operator.
			first := processes(mark)
			for !slices.ContainsFunc(processes(mark), func(pid int) bool { return !slices.Contains(first, pid) }) {
				time.Sleep(20 * time.Millisecond)
			}
			ours := processes(run.temp)
			workers := slices.DeleteFunc(processes(protocol.WorkerEnv+"=1"), func(pid int) bool { return !slices.Contains(ours, pid) })
			if len(workers) < 2 {
				t.Fatalf("the workers are %v", workers)
			}
			for _, pid := range workers {
				if err := syscall.Kill(pid, signal); err != nil {
					t.Error(err)
				}
			}
			if r := run.expect(exitFindings, "update-9925f84e").report(); r.Summary.Inconclusive+len(r.Flaky) > 0 || r.Summary.Lost != "" {
				t.Errorf("a verdict was lost:\n%s", run.output.String())
			}
		})
	}
}

func TestANodePortIsFreeAgainThoughItsServiceHasAFinalizer(t *testing.T) {
	t.Parallel()
	dir, config := t.TempDir(), flawedConfig(t)
	sample, err := os.ReadFile(config.Samples[0])
	if err != nil {
		t.Fatal(err)
	}
	config.Samples[0] = writeFile(t, filepath.Join(dir, "sample.yaml"), `apiVersion: v1
kind: Service
metadata: {name: front, finalizers: [example.com/kept]}
spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}
---
`+string(sample))
	writeConfig(t, dir, config)
	if r := seatrial(t, dir, "run", "--checks", "update", "--focus", "spec.compress", "--workers", "2").expect(exitPassed).report(); r.Summary.Refused > 0 {
		t.Errorf("%d cases were refused", r.Summary.Refused)
	}
}
