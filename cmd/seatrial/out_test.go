package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const greenReport = "../../internal/report/testdata/v1/out"

func TestAFailedCommandLeavesNoEarlierReport(t *testing.T) {
	t.Parallel()
	for line, cleared := range map[string]string{
		"run":                               "seatrial-out",
		"run --checks updte --out other":    "other",
		"run --seed many --out other":       "other",
		"run --no-such-flag --out=other":    "other",
		"run two folders":                   "seatrial-out",
		"judge missing --out other":         "other",
		"merge":                             "seatrial-out",
		"merge missing --out other":         "other",
		"merge seatrial-out other":          "",
		"merge --no-such-flag seatrial-out": "",
	} {
		dir := t.TempDir()
		for _, out := range []string{"seatrial-out", "other"} {
			must(t, os.CopyFS(filepath.Join(dir, out), os.DirFS(greenReport)))
		}
		seatrial(t, dir, strings.Fields(line)...).expect(exitCouldNotTest)
		for _, out := range []string{"seatrial-out", "other"} {
			if left, _ := os.ReadDir(filepath.Join(dir, out)); (len(left) == 0) != (out == cleared) {
				t.Errorf("seatrial %s leaves %d files in %s", line, len(left), out)
			}
		}
	}
}
