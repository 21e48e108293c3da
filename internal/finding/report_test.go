package finding

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

const frozenFinding = "../report/testdata/v1/findings/value-1a2b3c4d.yaml"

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

// save writes a file as package report does.
func save(t *testing.T, path string, content []byte) {
	t.Helper()
	succeed(t, os.MkdirAll(filepath.Dir(path), 0o755))
	succeed(t, os.WriteFile(path, content, 0o644))
}

func saveReport(t *testing.T, out string, r *Report) {
	t.Helper()
	save(t, filepath.Join(out, ReportName), must(json.Marshal(r)))
}

func saveFile(t *testing.T, out string, file File) {
	t.Helper()
	save(t, FilePath(out, file.ID), must(file.Encode(out)))
}

// example is the run that the report of version 1 under testdata tells of.
func example() *Report {
	return NewReport(&Result{
		Cases: 9, Refused: 2, Inconclusive: 1, Spent: Spent{Busy: 1250 * time.Millisecond}, Stopped: "the budget ran out",
		Tallies: map[string]Tally{"update": {Cases: 9, Judged: 6, Refused: 2, Inconclusive: 1}},
		Blocked: []Blocked{{Kind: "Store", Name: "shop", Addresses: []string{"shop-client:2181"}}},
		Skipped: []Skipped{{Check: "ready", Kind: "Store", Reason: "it reports no readiness"}},
		Flaky:   []Flaky{{Check: "update", Kind: "Store", Field: "spec.note", Message: "It came late."}},
		Coverage: []Coverage{
			{Kind: "Store", Field: "spec.tier", Outcome: Effect},
			{Kind: "Store", Field: "spec.size", Outcome: Refused, Reason: "it is immutable"},
		},
		Symptoms: []Symptom{{
			ID: "update-1a2b3c4d", Check: "update", Severity: check.Error, Kind: "Store", Message: "An edit never arrives.", Fix: "Carry it over.",
			Fields: []string{"spec.tier"}, Steps: []string{"create the sample"}, Log: []string{"reconciled"},
			Objects: []Object{{Kind: "Service", Namespace: "default", Name: "web", Path: "metadata.labels.tier", Want: "gold"}},
		}},
	}, Run{
		Checks: must(checks.Named("update", "ready")), Cases: plan.Options{Seed: 7},
		Workers: 2, Wall: 4500 * time.Millisecond, Notes: []string{"The manifests have no Deployment."},
	})
}

// keepsAll allows the file got to have more than the file want.
func keepsAll(t *testing.T, want, got string) {
	t.Helper()
	read := func(file string) (object field.Object) {
		exact := func(d *json.Decoder) *json.Decoder { d.UseNumber(); return d }
		if err := yaml.Unmarshal(must(os.ReadFile(file)), &object, exact); err != nil {
			t.Fatal(err)
		}
		return object
	}
	frozen, written := read(want), read(got)
	for _, path := range field.Changes(frozen, written) {
		if value, had := field.Get(frozen, path); had {
			t.Errorf("%s is no longer %v", path, value)
		}
	}
}

func TestReportJSONKeepsEveryKeyOfVersion1(t *testing.T) {
	dir := t.TempDir()
	saveReport(t, dir, example())
	keepsAll(t, "../report/testdata/v1/report.json", filepath.Join(dir, "report.json"))

	decoder := json.NewDecoder(bytes.NewReader(must(os.ReadFile("../report/testdata/v1/report.json"))))
	decoder.DisallowUnknownFields()
	var opened Report
	if err := decoder.Decode(&opened); err != nil || !reflect.DeepEqual(symptomsOf(opened.Findings), example().allSymptoms()) {
		t.Errorf("it opens as %+v, with the error %v", opened, err)
	}
}

func TestListsAreNeverNull(t *testing.T) {
	for _, result := range []*Result{{}, {Symptoms: []Symptom{{}}}} {
		if encoded := must(json.Marshal(NewReport(result, Run{}))); bytes.Contains(encoded, []byte("null")) {
			t.Errorf("got %s", encoded)
		}
	}
}

func TestARunThatTestedNothingIsNotConclusive(t *testing.T) {
	for _, test := range []struct {
		checks []Check
		want   bool
	}{
		{[]Check{{Name: "update"}}, false},
		{[]Check{{Name: "update"}, {Name: "panic", Judged: 5}}, false},
		{[]Check{{Name: "update", Judged: 1}, {Name: "panic"}}, true},
		{[]Check{{Name: "panic", Judged: 5}}, true},
	} {
		r := &Report{Checks: test.checks}
		if r.Conclusive() != test.want {
			t.Errorf("%+v: want conclusive to be %t", test.checks, test.want)
		}
	}
}

func TestTheReportListsEachCaseThatHasAVerdictAndAllThatWasWaived(t *testing.T) {
	waived := Waived{Waiver: "timer", Check: "drift", Kind: "Store", Message: "It stays.", Evidence: "mended after 12s"}
	r := NewReport(&Result{Waived: []Waived{waived}, Results: []CaseResult{
		{ID: "b", Check: "update", Verdict: "refused", Reason: "too small"}, {ID: "reviewed", Check: "panic", Passed: true}, {ID: "a", Check: "drift", Verdict: "passed"},
	}}, Run{Shard: &Shard{}})
	if len(r.Cases) != 2 || r.Cases[0].ID != "a" || r.Cases[1].Reason != "too small" || len(r.Shard.Results) != 3 || !slices.Equal(r.Waived, []Waived{waived}) {
		t.Errorf("got %s", tracetest.JSON(r))
	}
}
