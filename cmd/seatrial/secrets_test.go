package main

import (
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
)

const secretMotto = "motto=CANARY of the chart"

// leakyConfig describes an operator that logs its secrets, each of which begins with CANARY.
func leakyConfig(args ...string) project.Config {
	python := filepath.Join(examples, "python")
	return project.Config{
		Version: 1, Samples: []string{"sample.yaml"},
		ReleaseConfig: project.ReleaseConfig{
			Install: []string{filepath.Join(python, "install.yaml"), "chart"}, Operator: ".", Files: []string{python},
			Command: []string{"python3", "-B", "main.py"}, Args: args,
			Env: map[string]string{"PYTHONPATH": python, "API_TOKEN": "CANARY@env", "LOG_LEVEL": "chatty-as-ever"},
		},
	}.Resolved("testdata/leaky")
}

func expectNoSecret(t *testing.T, where, text string) {
	t.Helper()
	// The others are in the base64 of CANARY, at each offset.
	for _, canary := range []string{"CANARY", "Q0FOQVJZ", "NBTkFSW", "DQU5BUl"} {
		if at := strings.Index(text, canary); at >= 0 {
			t.Errorf("a secret shows in %s:\n%s", where, text[max(0, at-200):min(len(text), at+200)])
		}
	}
}

// expectNoSecretUnder looks inside gzipped files too.
func expectNoSecretUnder(t *testing.T, dir string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var content io.Reader = strings.NewReader(read(t, path))
		if filepath.Ext(path) == ".gz" {
			if content, err = gzip.NewReader(content); err != nil {
				return err
			}
		}
		text, err := io.ReadAll(content)
		expectNoSecret(t, path, string(text))
		return err
	}))
}

func TestNoSecretLeavesARunOrItsReplay(t *testing.T) {
	t.Parallel()
	const logged = "(secret), (secret), (secret), chatty-as-ever"
	dir := projectDir(t, leakyConfig())
	run := seatrial(t, dir, "run", "--checks", "update", "--focus", "spec.footer", "--workers", "2", "--trace", "--set", secretMotto).expect(exitFindings)
	expectNoSecret(t, "the terminal", run.output.String())
	out := filepath.Join(dir, "seatrial-out")
	expectNoSecretUnder(t, out)
	if trace := read(t, out, "trace.txt"); !strings.Contains(trace, logged) {
		t.Errorf("the trace lacks the log:\n%s", trace)
	}

	file := finding.FilePath(out, run.report().Findings[0].ID)
	seatrial(t, t.TempDir(), "replay", file).expect(exitCouldNotTest, "pass --set motto=VALUE")
	replay := seatrial(t, t.TempDir(), "replay", "--keep", "--set", secretMotto, file).start()
	replay.await("Ctrl-C")
	log := read(t, wayIn.FindStringSubmatch(replay.output.String())[2])
	if expectNoSecret(t, "the kept log", log); !strings.Contains(log, logged) {
		t.Errorf("the kept log is\n%s", log)
	}
	must(t, replay.Process.Signal(os.Interrupt))
	expectNoSecret(t, "the replay", replay.expect(exitFindings).output.String())
}

func TestAnOperatorThatDoesNotStartShowsNoSecret(t *testing.T) {
	t.Parallel()
	run := seatrial(t, projectDir(t, leakyConfig("--exit")), "run", "--workers", "1", "--set", secretMotto).expect(exitCouldNotTest, "cannot start with (secret)")
	expectNoSecret(t, "the error", run.output.String())
}

func TestInitWritesNoSecret(t *testing.T) {
	t.Parallel()
	dir, config := t.TempDir(), leakyConfig()
	seatrial(t, dir, "init", "-f", config.Install[0], "-f", config.Install[1], "--operator", config.Operator, "--sample", config.Samples[0],
		"--set", secretMotto+",zone=northern").expect(exitPassed, "pass them to each run")
	if text := read(t, dir, project.ConfigName); !strings.Contains(text, "motto=(secret),zone=northern") {
		t.Errorf("the config is\n%s", text)
	}
	seatrial(t, dir, "run").expect(exitCouldNotTest, "pass --set motto=VALUE")
}
