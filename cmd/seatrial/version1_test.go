package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
)

// testdata/v1 has, for each check, what the first release wrote for a planted bug. Never change those files.
func TestTheFilesOfVersion1StillServe(t *testing.T) {
	t.Parallel()
	stored, _ := filepath.Glob("testdata/v1/*")
	if len(stored) != 13 {
		t.Fatalf("the folders are %v", stored)
	}
	root, _ := filepath.Abs("../..")
	for _, folder := range stored {
		name := filepath.Base(folder)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, _ := filepath.Abs(folder)
			baseline, out := filepath.Join(dir, "baseline.yaml"), t.TempDir()
			if _, err := checks.Named(name); err != nil {
				t.Fatal(err)
			}
			if _, err := project.ReadConfig(dir); err != nil {
				t.Error(err)
			}
			id := opensWhole(t, filepath.Join(dir, "report.json")).Findings[0].ID
			seatrial(t, root, "merge", dir, "--out", out).expect(exitFindings, "error "+id)
			seatrial(t, root, "merge", dir, "--out", out, "--baseline", baseline).expect(exitPassed, "known "+id)
			if !full && name != "panic" {
				return
			}
			operator := []string{"--operator", built(t, filepath.Join(examples, "flawed"))}
			seatrial(t, root, append([]string{"replay", finding.FilePath(dir, id)}, operator...)...).expect(exitFindings, id+" is still there")
			if full {
				seatrial(t, root, append([]string{"run", dir, "--checks", name, "--baseline", baseline, "--out", out}, operator...)...).expect(exitPassed, "known "+id)
			}
		})
	}
}

// opensWhole reads a report, which must have all of its values when it is written again.
func opensWhole(t *testing.T, path string) (r finding.Report) {
	t.Helper()
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		t.Fatal(err)
	}
	var before, after field.Object
	written, err := json.Marshal(r)
	if err != nil || json.Unmarshal(stored, &before) != nil || json.Unmarshal(written, &after) != nil {
		t.Fatal(err)
	}
	for _, changed := range field.Changes(before, after) {
		if value, had := field.Get(before, changed); had {
			t.Errorf("%s is no longer %v", changed, value)
		}
	}
	return r
}
