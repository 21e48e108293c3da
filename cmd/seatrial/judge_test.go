package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/seatrial/seatrial/internal/finding"
)

func TestARecordingIsJudgedAgainWithoutItsProjectOrItsSecrets(t *testing.T) {
	t.Parallel()
	config := leakyConfig()
	config.Accept = map[string]string{"update-00000000": "it is long gone"}
	dir := projectDir(t, config)
	run := seatrial(t, dir, "run", "--checks", "update", "--focus", "spec.footer", "--workers", "2", "--set", secretMotto, "--record", "seatrial-out").expect(exitFindings)
	live := run.report()
	id := live.Findings[0].ID
	liveFile := read(t, finding.FilePath(filepath.Join(dir, "seatrial-out"), id))

	elsewhere := t.TempDir()
	must(t, os.Rename(filepath.Join(dir, "seatrial-out"), filepath.Join(elsewhere, "recorded")))
	must(t, os.RemoveAll(dir))
	judged := seatrial(t, elsewhere, "judge", "recorded").expect(exitFindings, "error "+id, "judged from a recording", "update-00000000 did not turn up")
	gist := func(r finding.Report) string {
		text := fmt.Sprintln(r.Checks, r.Coverage, r.Notes, r.Summary.Cases, r.Summary.Workers)
		for _, f := range r.Findings {
			text += fmt.Sprintln(f.ID, f.Fields, f.Cases, f.Location, f.Steps)
		}
		for _, c := range r.Cases {
			text += fmt.Sprintln(c.ID, c.Verdict)
		}
		return text
	}
	if got, want := gist(judged.report()), gist(live); got != want {
		t.Errorf("judge gives\n%s\nand the run gave\n%s", got, want)
	}
	if got := read(t, finding.FilePath(filepath.Join(elsewhere, "seatrial-out"), id)); got != liveFile {
		t.Errorf("judge wrote\n%s\nand the run wrote\n%s", got, liveFile)
	}
	expectNoSecret(t, "the terminal", judged.output.String())
	expectNoSecretUnder(t, elsewhere)

	seatrial(t, elsewhere, "judge", "recorded", "--out", "recorded", "--baseline", "known.yaml", "--update-baseline").expect(exitPassed, "known "+id)

	for content, want := range map[string]string{`{"version": 2}`: "install a newer one", `{"vers`: "missing or damaged"} {
		writeFile(t, filepath.Join(elsewhere, "recorded", recordedRunName), content)
		seatrial(t, elsewhere, "judge", "recorded").expect(exitCouldNotTest, want)
	}
	must(t, os.Remove(filepath.Join(elsewhere, "recorded", "traces", "00000.json.gz")))
	seatrial(t, elsewhere, "judge", "recorded").expect(exitCouldNotTest, "lacks a trace", "make the recording again")
	seatrial(t, elsewhere, "judge", "seatrial-out").expect(exitCouldNotTest, "has no recording")
}

func TestARecordingThatCannotBeSavedLosesNoReport(t *testing.T) {
	t.Parallel()
	dir := projectDir(t, leakyConfig())
	must(t, os.MkdirAll(filepath.Join(dir, "recorded", recordedRunName, "in the way"), 0o755))
	run := seatrial(t, dir, "run", "--checks", "update", "--focus", "spec.footer", "--workers", "2", "--set", secretMotto, "--record", "recorded")
	if r := run.expect(exitCouldNotTest, "cannot save the recording").report(); len(r.Findings) == 0 {
		t.Errorf("the report has no finding:\n%s", run.output.String())
	}
}
