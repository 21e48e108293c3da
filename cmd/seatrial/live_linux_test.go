package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
)

var kvImage = sync.OnceValues(func() (string, error) {
	file := filepath.Join(binDir, "kv.tar")
	assemble := exec.Command("go", "run", "./kv/image", file)
	assemble.Dir = examples
	return file, assemble.Run()
})

func kvConfig(t *testing.T, args ...string) project.Config {
	if !canIsolate() {
		t.Skip("live pods need user namespaces")
	}
	config, err := project.ReadConfig(filepath.Join(examples, "kv"))
	must(t, err)
	config.Operator, config.Args = built(t, config.Operator), args
	config.Images["example.org/kv"], err = kvImage()
	must(t, err)
	return config
}

// withOwnImages keeps the tests' images out of the user's cache.
func (c *command) withOwnImages() *command {
	c.Env = append(c.Env, "XDG_CACHE_HOME="+filepath.Join(binDir, "cache"))
	return c
}

func runLive(t *testing.T, config project.Config, args ...string) *command {
	return seatrial(t, projectDir(t, config), append([]string{"run", "--pods", "live", "--no-search"}, args...)...).withOwnImages()
}

func TestALiveApplicationShowsItsPlantedBug(t *testing.T) {
	t.Parallel()
	for _, bug := range []struct{ name, check, field, says string }{
		{"ready-too-soon", "data", "spec.greeting", "After an edit that replaces pods, data that the application had acknowledged is lost"},
		{"keeps-greeting", "update", "spec.greeting", "settings entry greeting"},
		{"never-converts", "update", "spec.format", "start with CONVERT=true"},
		{"joins-once", "disruption", "", "the application does not come back"},
		{"in-order", "rollback", "spec.eviction", "StatefulSet controller waits for ever"},
	} {
		t.Run(bug.name, func(t *testing.T) {
			t.Parallel()
			args := []string{"--fail-on", "warning", "--quiet", "1s", "--workers", "3"}
			if !full {
				args = append(args, "--checks", bug.check)
				if bug.field != "" {
					args = append(args, "--focus", bug.field)
				}
			}
			run := runLive(t, kvConfig(t, "--bug="+bug.name), args...).expect(exitFindings, bug.says)
			findings := slices.DeleteFunc(run.report().Findings, func(f finding.Finding) bool { return !strings.HasPrefix(f.Steps[0], "with live pods") })
			if len(findings) != 1 || findings[0].Check != bug.check {
				t.Fatalf("want one live finding of %s:\n%s", bug.check, run.output.String())
			}
			if full {
				seatrial(t, run.Dir, "replay", finding.FilePath("seatrial-out", findings[0].ID), "--times", "3").withOwnImages().expect(exitFindings, "3 of 3")
			}
		})
	}
}

func TestTheCorrectBuildWithALiveApplicationHasNoFinding(t *testing.T) {
	t.Parallel()
	args := []string{"--fail-on", "warning", "--record", "recorded", "--workers", "4"}
	if !full {
		args = append(args, "--checks", "update,data", "--focus", "spec.greeting", "--quiet", "1s")
	}
	run := runLive(t, kvConfig(t), args...).expect(exitPassed, "did not answer a read", "an edit")
	live := run.report()
	for _, c := range live.Checks {
		if c.Judged == 0 && (c.Name == "update" || c.Name == "data") {
			t.Errorf("the check %s judged nothing: %v", c.Name, c.NotApplicable)
		}
	}
	if again := seatrial(t, run.Dir, "judge", "recorded").expect(exitPassed, "did not answer a read").report(); again.Summary.Cases != live.Summary.Cases {
		t.Errorf("the recording has %d cases, and the run had %d", again.Summary.Cases, live.Summary.Cases)
	}
}

func TestWhatCannotRunLiveExitsWithTheRemedy(t *testing.T) {
	t.Parallel()
	config, few := kvConfig(t), []string{"--checks", "data", "--workers", "1", "--quiet", "100ms"}
	runLive(t, config, few...).withoutUserNamespaces().expect(exitCouldNotTest, "--pods live needs Linux, and user namespaces are not available")
	config.Images["example.org/kv"] = "./missing.tar"
	runLive(t, config, few...).expect(exitCouldNotTest, "missing.tar: no such file")
}
