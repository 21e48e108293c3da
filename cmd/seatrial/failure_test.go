package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/waiver"
)

func TestWhatCannotBeTestedExitsWithItsCause(t *testing.T) {
	t.Parallel()
	const depot = "apiVersion: flawed.example.com/v1\nkind: Depot\nmetadata: {name: north}\n"
	for name, test := range map[string]struct {
		change func(dir string, config *project.Config)
		args   []string
		says   []string
	}{
		"missing CRD": {
			change: func(_ string, c *project.Config) { c.Install[0] = filepath.Join(c.Install[0], "operator.yaml") },
			says:   []string{"sample.yaml:1", "no CRD for Depot.flawed.example.com", "--install"},
		},
		"sample that the schema rejects": {
			change: func(dir string, c *project.Config) {
				c.Samples[0] = writeFile(t, filepath.Join(dir, "bad.yaml"), depot+"spec: {replicas: many}")
			},
			says: []string{"bad.yaml:1", "spec.replicas"},
		},
		"operator that does not build": {
			change: func(dir string, c *project.Config) {
				writeFile(t, filepath.Join(dir, "go.mod"), "module broken\n")
				writeFile(t, filepath.Join(dir, "main.go"), "package main\nfunc main() { reconcile() }\n")
				c.Operator = dir
			},
			says: []string{"does not build", "undefined: reconcile"},
		},
		"operator that does not start": {
			change: func(dir string, c *project.Config) {
				c.Operator = writeFile(t, filepath.Join(dir, "operator"), "#!/bin/sh\nprintf 'no \\033[2Jlicence\\n'\nexit 3\n")
			},
			says: []string{"did not start", "exit status 3", `no \x1b[2Jlicence`},
		},
		"operator that does nothing": {
			change: func(dir string, c *project.Config) {
				c.Samples[0] = writeFile(t, filepath.Join(dir, "paused.yaml"), depot+"spec: {paused: true}")
			},
			args: []string{"--workers", "2"},
			says: []string{"changes nothing when Depot north is created"},
		},
		"check that does not apply": {
			change: func(_ string, c *project.Config) { c.Previous = nil },
			args:   []string{"--checks", "upgrade", "--workers", "2"},
			says:   []string{"--checks names upgrade, which judged nothing: no previous release is given", "Nothing was tested"},
		},
		"unknown check": {args: []string{"--checks", "updte"}, says: []string{`"updte"`, "update, value"}},
		"unknown field": {args: []string{"--focus", "spec.replica"}, says: []string{"spec.replicas"}},
		"unknown level": {args: []string{"--fail-on", "always"}, says: []string{"error, warning or never"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, config := t.TempDir(), flawedConfig(t)
			if test.change != nil {
				test.change(dir, &config)
			}
			writeConfig(t, dir, config)
			seatrial(t, dir, append([]string{"run"}, test.args...)...).expect(exitCouldNotTest, test.says...)
		})
	}
}

func TestHungOperatorCostsOnlyItsCases(t *testing.T) {
	t.Parallel()
	dir := projectDir(t, flawedConfig(t, "--bug=hang"))
	r := seatrial(t, dir, "run", "--checks", "update", "--focus", "spec.logLevel,spec.welcome", "--workers", "2", "--fail-on", "warning").
		expect(exitPassed, "stopped answering").report()
	if got := coverageOf(r, "spec.logLevel"); got.Outcome != finding.Inconclusive {
		t.Errorf("the field that hangs it is %+v", got)
	}
	if got := coverageOf(r, "spec.welcome"); got.Outcome != finding.Effect {
		t.Errorf("the other field is %+v", got)
	}
}

func TestInterruptWritesTheReportSoFar(t *testing.T) {
	t.Parallel()
	run := seatrial(t, projectDir(t, flawedConfig(t)), "run", "--checks", "update", "--workers", "2").start()
	run.await("1 of ")
	must(t, run.Process.Signal(os.Interrupt))
	time.Sleep(5 * time.Millisecond)
	_ = run.Process.Signal(os.Interrupt) // as timeout(1) does, through the process group
	r := run.expect(exitCouldNotTest, "the run was interrupted").report()
	if last := r.Coverage[len(r.Coverage)-1]; r.Summary.Cases == 0 || last.Field == "" {
		t.Errorf("the report is empty: %+v", r.Summary)
	}
}

// await waits for a text in the output. The test's own timeout is the limit.
func (c *command) await(text string) {
	c.t.Helper()
	for !strings.Contains(c.output.String(), text) {
		if strings.Contains(c.output.String(), "seatrial: ") {
			c.t.Fatalf("it ended before %q:\n%s", text, c.output.String())
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func TestVersion(t *testing.T) {
	t.Parallel()
	for _, word := range []string{"version", "--version"} {
		seatrial(t, t.TempDir(), word).expect(exitPassed, "with Kubernetes v1.")
	}
	seatrial(t, t.TempDir(), "run", "--version").expect(exitCouldNotTest, "unknown flag")
}

func TestExplain(t *testing.T) {
	t.Parallel()
	for _, c := range checks.All() {
		seatrial(t, t.TempDir(), "explain", c.Name).expect(exitPassed, c.Promise, "The bug:", "The fix:")
	}
	for _, w := range waiver.All {
		seatrial(t, t.TempDir(), append([]string{"explain"}, strings.Fields(w.Name)...)...).expect(exitPassed, w.Doc)
	}
	seatrial(t, t.TempDir(), "explain").expect(exitPassed, checks.All()[0].Promise, waiver.All[0].Doc)
	seatrial(t, t.TempDir(), "explain", "nothing").expect(exitCouldNotTest, "the checks are")
}
