package seatrialtest_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/seatrialtest"
)

const beUser = "SEATRIALTEST_BE_USER"

// A test that is meant to fail needs a process of its own, so this one also plays the user's.
func TestRun(t *testing.T) {
	if os.Getenv(beUser) != "" {
		seatrialtest.Run(t, "project", "--out", "out")
		return
	}
	found, err := os.ReadFile("testdata/junit.xml")
	if err != nil {
		t.Fatal(err)
	}
	clean := regexp.MustCompile(`(?s)<testsuite name="update".*?</testsuite>`).ReplaceAll(found, nil)
	const write = `[ "$*" = "run project --out out" ] && cp "$REPORT" out/new && mv out/new out/junit.xml; `
	for name, test := range map[string]struct {
		report []byte
		script string
		passes bool
		want   []string
	}{
		"a finding":   {found, write + "exit 1", false, []string{"--- FAIL: TestRun/update", `want "gold"`, "--- PASS: TestRun/value", "--- SKIP: TestRun/ready"}},
		"none":        {clean, write + "exit 0", true, []string{"--- PASS: TestRun/value", "3 cases judged"}},
		"late error":  {clean, write + "echo disk full; exit 2", false, []string{"disk full"}},
		"early error": {clean, "echo no sample; exit 2", false, []string{"no sample"}},
		"old report":  {clean, "exit 0", false, []string{"did not write out/junit.xml"}},
		"no command":  {clean, "", false, []string{"put it on the PATH"}},
	} {
		dir := t.TempDir()
		report, command := filepath.Join(dir, "out", "junit.xml"), filepath.Join(dir, "seatrial")
		err := errors.Join(os.Mkdir(filepath.Dir(report), 0o755), os.WriteFile(report, test.report, 0o644))
		if test.script != "" {
			err = errors.Join(err, os.WriteFile(command, []byte("#!/bin/sh\n"+test.script), 0o755))
		}
		self, unknown := os.Executable()
		if err := errors.Join(err, unknown); err != nil {
			t.Fatal(err)
		}
		user := exec.Command(self, "-test.run=^TestRun$", "-test.v")
		user.Dir, user.Env = dir, append(os.Environ(), beUser+"=1", "SEATRIAL="+command, "REPORT="+report)
		output, err := user.CombinedOutput()
		for _, want := range test.want {
			if (err == nil) != test.passes || !strings.Contains(string(output), want) {
				t.Errorf("%s: want %q and a pass to be %t, got %v and\n%s", name, want, test.passes, err, output)
			}
		}
	}
}
