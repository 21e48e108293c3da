package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

// flawed plays an operator with one cause behind two fields, another behind one, a panic and a refusal.
type flawed struct{}

func (flawed) Size() int                  { return 1 }
func (flawed) Stage(string)               {}
func (flawed) Progress(campaign.Progress) {}
func (flawed) Found(*campaign.Finding)    {}

func (flawed) Record(_ context.Context, order trial.Order) *trial.Recording {
	return trialtest.Run(order.Case, func(w *trialtest.World) {
		if w.Spec("fixed") != nil {
			w.Record.End, w.Record.Reason = trial.Rejected, "not allowed"
			return
		}
		w.PutOnce("Service web", "metadata: {labels: {tier: ?, team: ?}}", w.Spec("tier"), w.Spec("team"))
		w.PutOnce("ConfigMap stale", "data: {note: ?}", w.Spec("note"))
		w.Put("ConfigMap fresh", "data: {colour: ?}", w.Spec("colour"))
		if w.Spec("fatal") != nil {
			w.Log("panic: no such thing")
		}
	})
}

// runFlawed saves in out what the command would, and returns the report.
func runFlawed(t *testing.T, shard campaign.Shard, out string, accept map[string]string) *Report {
	t.Helper()
	type properties = map[string]apiextensionsv1.JSONSchemaProps
	spec := properties{}
	for _, name := range []string{"tier", "team", "note", "colour", "fatal", "fixed", "unused"} {
		spec[name] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	}
	run := Run{Options: campaign.Options{Checks: check.All(), Shard: shard}, Policy: project.Policy{Accept: accept}}
	if shard.Count > 0 {
		run.Shard = &Shard{Index: shard.Index, Count: shard.Count, Accept: accept, Out: out}
	}
	c := must(campaign.New(&project.Project{Samples: []project.Sample{{
		Ref: trialtest.Shop, Object: trialtest.Store(""),
		Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: properties{"spec": {Type: "object", Properties: spec}}},
	}}}, run.Options))
	result := must(c.Run(t.Context(), flawed{}, flawed{}))
	r := New(result, run)
	succeed(t, Prepare(out))
	succeed(t, r.Write(out))
	config := project.Config{Version: 1, ReleaseConfig: project.ReleaseConfig{Install: []string{"deploy"}}}.Resolved(".")
	for _, finding := range result.Findings {
		succeed(t, SaveFinding(out, &project.Project{Config: config}, finding))
	}
	return r
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMergedShardsGiveTheReportOfOneRun(t *testing.T) {
	t.Chdir(t.TempDir())
	accept := map[string]string{"update-f9d03646": "it is on the list", "update-00000000": "it is long gone"}
	whole := runFlawed(t, campaign.Shard{}, "whole", accept)
	if len(whole.Findings) < 2 || len(whole.Accepted) != 1 || len(whole.Accepted[0].Fields) != 2 || whole.Summary.Refused == 0 {
		t.Fatalf("the run shows too little to compare: %s", trialtest.JSON(whole))
	}
	gist := func(r *Report) string {
		findings := each(r.standings(), func(s standing) string { return fmt.Sprint(s.ID, s.Fields, len(s.Objects), s.Excuse) })
		return string(must(indented([]any{findings, r.Summary.Cases, r.Summary.Refused, r.Summary.Inconclusive, r.Checks, r.Coverage, r.Notes})))
	}
	for _, total := range []int{1, 2, 3, 12} {
		var dirs []string
		for index := total; index > 0; index-- {
			dirs = append(dirs, fmt.Sprintf("%d-of-%d", index, total))
			part := runFlawed(t, campaign.Shard{Index: index, Count: total}, dirs[len(dirs)-1], accept)
			if total > 2 && !slices.ContainsFunc(part.Coverage, func(c Coverage) bool { return c.Reason == campaign.Elsewhere }) {
				t.Errorf("shard %d/%d leaves nothing to the others", index, total)
			}
		}
		if got, want := gist(Merge(must(ReadParts(dirs)))), gist(whole); got != want {
			t.Errorf("%d shards give\n%s\nand one run\n%s", total, got, want)
		}
	}
}

func TestMergedFindingFilesStillFindTheProject(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, os.MkdirAll("deploy", 0o755))
	succeed(t, os.MkdirAll("downloaded/shards", 0o755))
	runFlawed(t, campaign.Shard{Index: 1, Count: 2}, "out", nil)
	succeed(t, os.Rename("out", "downloaded/shards/1"))
	runFlawed(t, campaign.Shard{Index: 2, Count: 2}, "in/place", nil)
	parts := must(ReadParts([]string{"downloaded/shards/1", "in/place"}))
	if len(parts[0].Findings) == 0 || len(parts[1].Findings) == 0 {
		t.Fatal("each shard must have a finding")
	}
	succeed(t, Prepare("merged"))
	succeed(t, CopyFindings(parts, "merged"))
	for _, f := range Merge(parts).Findings {
		if got := must(ReadFinding(FindingPath("merged", f.ID))).Project.Install[0]; got != must(filepath.Abs("deploy")) {
			t.Errorf("%s looks for the manifests in %s", f.ID, got)
		}
	}
}

func TestMergeRefusesWhatIsNoWholeRun(t *testing.T) {
	t.Chdir(t.TempDir())
	shard := func(index, total int, operator string) string {
		return string(must(json.Marshal(Report{Version: 1, Shard: &Shard{Index: index, Count: total, Inputs: map[string]string{"the operator": operator}}})))
	}
	for dir, content := range map[string]string{
		"a": shard(1, 3, "x"), "b": shard(2, 3, "x"), "c": shard(3, 3, "x"), "again": shard(2, 3, "x"),
		"half": shard(2, 2, "x"), "changed": shard(3, 3, "y"), "fourth": shard(4, 3, "x"), "cut": shard(3, 3, "x")[:40],
		"whole": `{"version": 1}`, "newer": `{"version": 2, "findings": 0}`,
		"path": strings.Replace(shard(3, 3, "x"), `"findings":null`, `"findings":[{"id":"../x","severity":"error"}]`, 1),
	} {
		succeed(t, os.Mkdir(dir, 0o755))
		succeed(t, os.WriteFile(filepath.Join(dir, jsonName), []byte(content), 0o644))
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
		succeed(t, r.Write(dirs[index]))
	}
	merged := Merge(must(ReadParts(dirs)))
	if got := value(merged.Findings[0].Objects[0].Want); got != "9007199254740993" {
		t.Errorf("the number became %s", got)
	}
	if merged.Shortfall() == nil || !reflect.DeepEqual(merged.Blocked, example().Blocked) || len(merged.Flaky) != 1 {
		t.Errorf("got %s", trialtest.JSON(merged))
	}
}

func TestMergeKeepsEveryCheckThatACauseTrips(t *testing.T) {
	signs := []string{"Service metadata.labels"}
	got := mergeFindings([]Finding{
		{ID: "value-1", Check: "value", Signs: signs, AlsoBreaks: []string{"drift"}}, {ID: "update-1", Check: "update", Signs: signs},
	})
	if len(got) != 1 || !slices.Equal(got[0].AlsoBreaks, []string{"drift", "value"}) {
		t.Errorf("got %+v", got)
	}
}

func TestAMovedShardIsKnownByAnyOfItsPaths(t *testing.T) {
	file := must(ReadFinding(frozenFinding))
	t.Chdir(t.TempDir())
	succeed(t, os.WriteFile("sample.yaml", nil, 0o644))
	for _, install := range []string{project.Stdin, t.TempDir()} {
		file.Project = project.Config{ReleaseConfig: project.ReleaseConfig{Install: []string{install}}, Samples: []string{"sample.yaml"}}.Resolved(".")
		succeed(t, errors.Join(Prepare("out"), Prepare("merged"), file.save("out"), os.RemoveAll("shards"), os.Mkdir("shards", 0o755), os.Rename("out", "shards/1")))
		succeed(t, Part{&Report{Shard: &Shard{Out: "out"}}, "shards/1"}.copyFinding(file.ID, "merged"))
		if got := must(ReadFinding(FindingPath("merged", file.ID))).Project.Samples; !slices.Equal(got, file.Project.Samples) {
			t.Errorf("with the manifests in %s, the samples are %s", install, got)
		}
	}
}
