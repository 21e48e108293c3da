package finding

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestMergeRefusesWhatIsNoWholeRun(t *testing.T) {
	t.Chdir(t.TempDir())
	shard := func(index, total int, operator string) string {
		return string(must(json.Marshal(Report{Version: 1, Shard: &Shard{Index: index, Count: total, Inputs: map[string]string{"the operator": operator}}})))
	}
	for dir, content := range map[string]string{
		"a": shard(1, 3, "x"), "b": shard(2, 3, "x"), "c": shard(3, 3, "x"), "again": shard(2, 3, "x"),
		"half": shard(2, 2, "x"), "changed": shard(3, 3, "y"), "fourth": shard(4, 3, "x"), "cut": shard(3, 3, "x")[:40],
		"whole": `{"version": 1}`, "newer": `{"version": 2, "findings": 0}`,
		"path":  strings.Replace(shard(3, 3, "x"), `"findings":null`, `"findings":[{"id":"../x","severity":"error"}]`, 1),
		"inner": strings.Replace(shard(3, 3, "x"), `"findings":null`, `"findings":[{"symptoms":[{"id":"value-1a2b3c4d","severity":"error"},{"id":"../x","severity":"error"}]}]`, 1),
	} {
		succeed(t, os.Mkdir(dir, 0o755))
		succeed(t, os.WriteFile(filepath.Join(dir, ReportName), []byte(content), 0o644))
	}
	for dirs, want := range map[string]string{
		"a c":         "shard 2/3 is missing",
		"a b":         "shard 3/3 is missing",
		"a b again c": "b and again are both shard 2/3",
		"a half":      "a and half are from different runs: one has 3 shards",
		"a b changed": "a and changed are from different runs: they differ in the operator",
		"a b fourth":  "fourth/report.json: there is no shard 4/3",
		"a b cut":     "cut/report.json: unexpected EOF",
		"a b nowhere": "nowhere/report.json does not exist",
		"whole":       "whole/report.json: this is not the report of a shard",
		"newer":       "install a newer one",
		"a b path":    "bad id",
		"a b inner":   "bad id",
	} {
		if _, err := ReadParts(strings.Fields(dirs)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", dirs, err, want)
		}
	}
}

func TestMergeKeepsLargeNumbersAndAnInterruption(t *testing.T) {
	var dirs []string
	for index := range 2 {
		r := example()
		r.Shard, r.Summary.Interrupted = &Shard{Index: index + 1, Count: 2}, index == 1
		r.Findings[0].Objects[0].Want = int64(1<<53 + 1)
		dirs = append(dirs, t.TempDir())
		saveReport(t, dirs[index], r)
	}
	merged := Merge(must(ReadParts(dirs)))
	if got := fmt.Sprint(merged.Findings[0].Objects[0].Want); got != "9007199254740993" {
		t.Errorf("the number became %s", got)
	}
	if merged.Shortfall() == nil || !reflect.DeepEqual(merged.Blocked, example().Blocked) || len(merged.Flaky) != 1 {
		t.Errorf("got %s", tracetest.JSON(merged))
	}
}

func TestShardsOfAnEarlierReleaseMerge(t *testing.T) {
	var dirs []string
	for i, found := range []string{
		`"id": "value-1a2b3c4d", "check": "value", "alsoBreaks": ["drift"]`,
		`"id": "update-1a2b3c4d", "check": "update", "formerIds": ["update-00000000"], "timeline": [{"verb": "prod"}]`,
	} {
		dirs = append(dirs, t.TempDir())
		save(t, filepath.Join(dirs[i], ReportName), fmt.Appendf(nil,
			`{"version": 1, "shard": {"index": %d, "count": 2}, "findings": [{%s, "severity": "error", "signs": ["Service metadata.labels"]}]}`, i+1, found))
	}
	got := Merge(must(ReadParts(dirs))).Findings
	if idsOf(got) != "update-1a2b3c4d+value-1a2b3c4d" || !slices.Equal(got[0].AlsoBreaks, []string{"drift", "value"}) || got[0].Timeline[0].Verb != scenario.Reconcile {
		t.Errorf("got %+v", got)
	}
}

func TestAMergeRegroupsWhatShardsHadApartOrKnew(t *testing.T) {
	var parts []Part
	for i, s := range oneCause() {
		r := NewReport(&Result{Symptoms: []Symptom{s}}, Run{Shard: &Shard{Index: i + 1, Count: 3}})
		r.Compare(&Baseline{Findings: []Entry{{ID: "update-a", Fields: []string{"spec.a"}}, {ID: "update-b"}}})
		parts = append(parts, Part{Report: r})
	}
	if got, want := Merge(parts).Findings, NewReport(&Result{Symptoms: oneCause()}, Run{}).Findings; !bytes.Equal(tracetest.JSON(got), tracetest.JSON(want)) {
		t.Errorf("got\n%s, want\n%s", tracetest.JSON(got), tracetest.JSON(want))
	}
}

func TestAMovedShardIsKnownByAnyOfItsPaths(t *testing.T) {
	file := must(ReadFile(frozenFinding))
	t.Chdir(t.TempDir())
	succeed(t, os.WriteFile("sample.yaml", nil, 0o644))
	for _, install := range []string{project.Stdin, t.TempDir()} {
		file.Project = project.Config{ReleaseConfig: project.ReleaseConfig{Install: []string{install}}, Samples: []string{"sample.yaml"}}.Resolved(".")
		saveFile(t, "out", file)
		succeed(t, errors.Join(os.RemoveAll("shards"), os.Mkdir("shards", 0o755), os.Rename("out", "shards/1")))
		saveFile(t, "merged", must(Part{&Report{Shard: &Shard{Out: "out"}}, "shards/1"}.file(file.ID)))
		if got := must(ReadFile(FilePath("merged", file.ID))).Project.Samples; !slices.Equal(got, file.Project.Samples) {
			t.Errorf("with the manifests in %s, the samples are %s", install, got)
		}
	}
}
