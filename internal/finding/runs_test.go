package finding_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// These tests take their symptoms from the runner and the checks, on a fake operator.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An operator is a fake test cluster, and an observer that hears nothing.
type operator func(*tracetest.Cluster)

func (operator) Size() int                { return 1 }
func (operator) Stage(string)             {}
func (operator) Progress(runner.Progress) {}
func (operator) Found(finding.Symptom)    {}

func (o operator) Record(_ context.Context, order protocol.Order) *trace.Trace {
	return tracetest.Run(order.Scenario, o)
}

// run tests a resource whose spec has these fields, all strings.
func (o operator) run(t *testing.T, options runner.Options, fields ...string) *finding.Result {
	type properties = map[string]apiextensionsv1.JSONSchemaProps
	spec := properties{}
	for _, name := range fields {
		spec[name] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	}
	r := must(runner.New(&project.Project{Samples: []project.Sample{{
		Ref: tracetest.Shop, Object: tracetest.Store(""),
		Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: properties{"spec": {Type: "object", Properties: spec}}},
	}}}, options))
	return must(r.Run(t.Context(), o, o))
}

func TestEachCauseIsOneFinding(t *testing.T) {
	for _, test := range []struct {
		name, checks string
		operator     operator
		// want has each finding's check, its fields, and the other checks that it trips.
		want string
	}{
		{"one cause trips two checks", "update drift", func(w *tracetest.Cluster) {
			if w.Get("ConfigMap c") == nil {
				w.Put("ConfigMap c", "data: {tier: ?}", fmt.Sprint(w.Spec("tier")))
			}
		}, "update[spec.tier] [drift];"},
		{"churn after the sample and after an edit", "churn", func(w *tracetest.Cluster) {
			w.Own("Store shop", "Service web", "metadata: {labels: {tier: ?}}", w.Spec("tier"))
			w.Sync("ConfigMap c", "data: {at: ?}", fmt.Sprint(w.Index))
		}, "churn[] [];"},
		{"a crash that loses a label is no part of a stale label", "update restart", func(w *tracetest.Cluster) {
			if w.Get("Store shop") != nil && w.Get("Service web") == nil {
				w.Own("Store shop", "Service web", "metadata: {labels: {tier: ?}}", w.Spec("tier"))
				w.Sync("Service web", "metadata: {labels: {registered: 'yes'}}")
			}
		}, "restart[] [];update[spec.tier] [];"},
		{"keys are never removed", "update", func(w *tracetest.Cluster) {
			merge := func(child, part, name string) {
				if w.Sync(child, ""); w.Spec(name) != nil {
					w.Sync(child, "metadata: {"+part+": {?: ?}}", name, w.Spec(name))
				}
			}
			merge("Service web", "labels", "tier")
			merge("ConfigMap c", "annotations", "team")
		}, "update[spec.team spec.tier] [];"},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := test.operator.run(t, runner.Options{Checks: must(checks.Named(strings.Fields(test.checks)...))}, "tier", "team")
			got := ""
			for _, f := range finding.FindingsOf(result.Symptoms) {
				got += fmt.Sprint(f.Check, f.Fields, f.AlsoBreaks, ";")
			}
			if got != test.want || len(result.Flaky) > 0 {
				t.Errorf("got %s, want %s; flaky are %v", got, test.want, result.Flaky)
			}
		})
	}
}

// flawed has one symptom behind two fields, a cause behind two symptoms, a panic and a refusal.
var flawed operator = func(w *tracetest.Cluster) {
	if w.Spec("fixed") != nil {
		w.Record.End, w.Record.Reason = trace.Rejected, "not allowed"
		return
	}
	w.PutOnce("Service web", "metadata: {labels: {tier: ?, team: ?}, annotations: {owner: ?}}", w.Spec("tier"), w.Spec("team"), w.Spec("owner"))
	w.PutOnce("ConfigMap stale", "data: {note: ?}", w.Spec("note"))
	w.Put("ConfigMap fresh", "data: {colour: ?}", w.Spec("colour"))
	if w.Spec("fatal") != nil {
		w.Log("panic: no such thing")
	}
}

// runFlawed saves in out what the command would, and returns the report.
func runFlawed(t *testing.T, shard runner.Shard, out string, accept map[string]string) *finding.Report {
	t.Helper()
	run := finding.Run{Checks: checks.All(), Policy: project.Policy{Accept: accept}}
	if shard.Count > 0 {
		run.Shard = &finding.Shard{Index: shard.Index, Count: shard.Count, Accept: accept, Out: out}
	}
	result := flawed.run(t, runner.Options{Checks: run.Checks, Shard: shard}, "tier", "team", "owner", "note", "colour", "fatal", "fixed", "unused")
	r := finding.NewReport(result, run)
	config := project.Config{Version: 1, ReleaseConfig: project.ReleaseConfig{Install: []string{"deploy"}}}.Resolved(".")
	files := finding.OriginOf(&project.Project{Config: config}).Files(result.Symptoms...)
	succeed(t, errors.Join(report.Prepare(out), report.Write(r, out), report.WriteFindingFiles(out, files...)))
	return r
}

func TestMergedShardsGiveTheReportOfOneRun(t *testing.T) {
	t.Chdir(t.TempDir())
	accept := map[string]string{"update-f9d03646": "it is on the list", "update-00000000": "it is long gone"}
	whole := runFlawed(t, runner.Shard{}, "whole", accept)
	if len(whole.Findings) < 2 || len(whole.Accepted) != 1 || len(whole.Accepted[0].Fields) != 2 || whole.Summary.Refused == 0 {
		t.Fatalf("the run shows too little to compare: %s", tracetest.JSON(whole))
	}
	gist := func(r *finding.Report) (lines []string) {
		for _, f := range r.AllFindings() {
			lines = append(lines, fmt.Sprint(f.ID, f.Message, f.Fields, f.AlsoBreaks))
			for _, s := range f.Symptoms {
				lines = append(lines, fmt.Sprint(s.ID, s.Fields, s.Setup, s.Cases, len(s.Steps), len(s.Objects), s.AlsoOn))
			}
		}
		for _, part := range []any{len(r.Accepted), r.Summary.Cases, r.Summary.Refused, r.Summary.Inconclusive, r.Checks, r.Coverage, r.Notes, r.Waived} {
			lines = append(lines, string(tracetest.JSON(part)))
		}
		for _, c := range r.Cases {
			lines = append(lines, fmt.Sprint(c))
		}
		return lines
	}
	for _, total := range []int{1, 2, 3, 12} {
		var dirs []string
		for index := total; index > 0; index-- {
			dirs = append(dirs, fmt.Sprintf("%d-of-%d", index, total))
			part := runFlawed(t, runner.Shard{Index: index, Count: total}, dirs[len(dirs)-1], accept)
			if total > 2 && !slices.ContainsFunc(part.Coverage, func(c finding.Coverage) bool { return c.Reason == finding.OtherShard }) {
				t.Errorf("shard %d/%d leaves nothing to the others", index, total)
			}
		}
		if got, want := gist(finding.Merge(must(finding.ReadParts(dirs)))), gist(whole); !slices.Equal(got, want) {
			t.Errorf("only %d shards give\n%s\nand only one run\n%s", total, sets.List(sets.New(got...).Delete(want...)), sets.List(sets.New(want...).Delete(got...)))
		}
	}
}

func TestMergedFindingFilesStillFindTheProject(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, os.MkdirAll("deploy", 0o755))
	succeed(t, os.MkdirAll("downloaded/shards", 0o755))
	runFlawed(t, runner.Shard{Index: 1, Count: 2}, "out", nil)
	succeed(t, os.Rename("out", "downloaded/shards/1"))
	runFlawed(t, runner.Shard{Index: 2, Count: 2}, "in/place", nil)
	parts := must(finding.ReadParts([]string{"downloaded/shards/1", "in/place"}))
	if len(parts[0].Findings) == 0 || len(parts[1].Findings) == 0 {
		t.Fatal("each shard must have a finding")
	}
	succeed(t, errors.Join(report.Prepare("merged"), report.WriteFindingFiles("merged", must(finding.MergedFiles(parts))...)))
	for _, f := range finding.Merge(parts).Findings {
		for _, s := range f.Symptoms {
			if got := must(finding.ReadFile(finding.FilePath("merged", s.ID))).Project.Install[0]; got != must(filepath.Abs("deploy")) {
				t.Errorf("%s looks for the manifests in %s", s.ID, got)
			}
		}
	}
}
