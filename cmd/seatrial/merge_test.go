package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
)

// One shard is enough here: package finding shows that several add up.
func TestAShardIsMergedAndHeldAgainstTheGate(t *testing.T) {
	t.Parallel()
	dir := projectDir(t, flawedConfig(t, "--bug=stale-annotations"))
	seatrial(t, dir, "run", "--workers=1", "--checks=update", "--focus=spec.service.annotations", "--shard=1/1", "--out=shard").
		expect(exitFindings, "This is shard 1 of 1")

	merged := seatrial(t, dir, "merge", "shard").expect(exitFindings, "examples/flawed/types.go:").report()
	if merged.Count(check.Error) != 1 || coverageOf(merged, "spec.service.annotations").Outcome != finding.Effect {
		t.Fatalf("got %+v", merged)
	}
	id := merged.Findings[0].ID
	if _, err := os.Stat(finding.FilePath(filepath.Join(dir, "seatrial-out"), id)); err != nil {
		t.Error(err)
	}
	seatrial(t, dir, "merge", "shard", "--baseline=known.yaml", "--update-baseline").expect(exitPassed, "1 added")
	seatrial(t, dir, "merge", "shard", "--baseline=known.yaml").expect(exitPassed, "known "+id)
	seatrial(t, dir, "merge", "shard", "--baseline=known.yaml", "--min-coverage=90").expect(exitCouldNotTest, "asks for 90%")
	seatrial(t, dir, "merge", "shard", "--out=./shard/").expect(exitCouldNotTest, "would overwrite")
	seatrial(t, dir, "run", "--shard=1/2", "--min-coverage=90").expect(exitCouldNotTest, "give them to seatrial merge")
	seatrial(t, dir, "__complete", "run", "--checks", "update,va").expect(exitPassed, "update,value")
}
