// Package seatrialtest runs the seatrial command from go test, with a subtest for each check.
//
//	func TestSeatrial(t *testing.T) { seatrialtest.Run(t, "../..", "--budget", "5m") }
//
// It is a module of its own and needs only the standard library, so it moves none of an operator's versions.
package seatrialtest

import (
	"context"
	"encoding/xml"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Run runs "seatrial run" with args, in the folder of the test. A check's subtest fails for each
// finding that fails the command, and is skipped if the check judged no case. The test itself
// fails if the command could not test, or tested too little.
//
// The command is $SEATRIAL, or else seatrial on the PATH. go test does not see it read the
// operator's source, and may serve a result from its cache: pass -count=1.
func Run(t *testing.T, args ...string) {
	t.Helper()
	path := filepath.Join(outOf(args), "junit.xml")
	earlier, _ := os.Stat(path)
	output, err := execute(t, args)
	var exit *exec.ExitError
	if err != nil && !errors.As(err, &exit) {
		t.Fatalf("cannot run seatrial; put it on the PATH, or its path in $SEATRIAL: %v\n%s", err, output)
	}
	// A command that dies at its start leaves the file of the run before.
	if now, missing := os.Stat(path); missing != nil || os.SameFile(earlier, now) && earlier.ModTime().Equal(now.ModTime()) {
		t.Fatalf("seatrial did not write %s:\n%s", path, output)
	}
	suites, unreadable := readSuites(path)
	if unreadable != nil {
		t.Fatalf("%s: %v", path, unreadable)
	}
	explained := false
	for _, s := range suites {
		explained = !t.Run(s.Name, s.report) || explained
	}
	// With -run, the subtest that would have failed may be left out. That is no reason to fail for a finding.
	const findings = 1
	if err != nil && !explained && (exit.ExitCode() != findings || !anyFailure(suites)) {
		t.Errorf("seatrial: %v\n%s", err, output)
	}
}

func outOf(args []string) string {
	out := "seatrial-out"
	for i, arg := range args {
		if value, is := strings.CutPrefix(arg, "--out="); is {
			out = value
		} else if arg == "--out" && i+1 < len(args) {
			out = args[i+1]
		}
	}
	return out
}

// execute interrupts the command shortly before go test would panic, so that it reports what it has.
func execute(t *testing.T, args []string) ([]byte, error) {
	const longestGrace = 15 * time.Second
	ctx := context.Background()
	if deadline, has := t.Deadline(); has {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-min(longestGrace, time.Until(deadline)/10)))
		defer cancel()
	}
	name := os.Getenv("SEATRIAL")
	if name == "" {
		name = "seatrial"
	}
	cmd := exec.CommandContext(ctx, name, append([]string{"run"}, args...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		t.Error("seatrial was interrupted, since the test's time is nearly up; raise -timeout, or pass --budget")
	}
	return output, err
}

// A suite is one check in junit.xml, which already has the gate's verdict on each finding.
type suite struct {
	Name     string `xml:"name,attr"`
	Failures int    `xml:"failures,attr"`
	Cases    []struct {
		Name    string   `xml:"name,attr"`
		Failure *outcome `xml:"failure"`
		Error   *outcome `xml:"error"`
		Skipped *outcome `xml:"skipped"`
		Output  string   `xml:"system-out"`
	} `xml:"testcase"`
}

type outcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func readSuites(path string) ([]suite, error) {
	encoded, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Suites []suite `xml:"testsuite"`
	}
	if err = xml.Unmarshal(encoded, &file); err == nil && len(file.Suites) == 0 {
		err = errors.New("it lists no check")
	}
	return file.Suites, err
}

func anyFailure(suites []suite) bool {
	return slices.ContainsFunc(suites, func(s suite) bool { return s.Failures > 0 })
}

func (s suite) report(t *testing.T) {
	for _, c := range s.Cases {
		switch {
		case c.Failure != nil:
			t.Errorf("\n%s", c.Failure.Text)
		case c.Error != nil:
			t.Error(c.Error.Message)
		case c.Skipped != nil && c.Name == s.Name: // a check that tested nothing must not look like a pass
			t.Skip(c.Skipped.Message)
		case c.Skipped != nil:
			t.Logf("%s: %s\n%s", c.Name, c.Skipped.Message, c.Skipped.Text)
		default:
			t.Log(c.Output)
		}
	}
}
