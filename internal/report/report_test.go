package report

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

const frozenFinding = "testdata/v1/findings/value-1a2b3c4d.yaml"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// example is the run that testdata/v1/report.json tells of.
func example() *Report {
	shop := trial.Ref{Kind: "Store", Name: "shop"}
	return New(&campaign.Result{
		Cases: 9, Refused: 2, Inconclusive: 1, Spent: campaign.Spent{Busy: 1250 * time.Millisecond}, Stopped: "the budget ran out",
		Tallies: map[string]campaign.Tally{"update": {Cases: 9, Judged: 6, Refused: 2, Inconclusive: 1}},
		Blocked: []campaign.Blocked{{Sample: shop, Addresses: []string{"shop-client:2181"}}},
		Skipped: []campaign.Skipped{{Check: "ready", Kind: "Store", Reason: "it reports no readiness"}},
		Flaky:   []campaign.Flaky{{Check: "update", Kind: "Store", Field: "spec.note", Message: "It came late."}},
		Coverage: []campaign.Coverage{
			{Kind: "Store", Field: "spec.tier", Reach: campaign.Effect},
			{Kind: "Store", Field: "spec.size", Reach: campaign.Refused, Reason: "it is immutable"},
		},
		Findings: []*campaign.Finding{{
			ID: "update-1a2b3c4d", Check: "update", Severity: check.Error, Sample: shop, Message: "An edit never arrives.", Fix: "Carry it over.",
			Fields: []string{"spec.tier"}, Steps: []string{"create the sample"}, Log: []string{"reconciled"},
			Objects: []check.Evidence{{Ref: trial.Ref{Kind: "Service", Namespace: "default", Name: "web"}, Path: "metadata.labels.tier", Want: "gold"}},
		}},
	}, Run{
		Options: campaign.Options{Checks: must(check.Named("update", "ready")), Cases: cases.Options{Seed: 7}},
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
	if err := example().Write(dir); err != nil {
		t.Fatal(err)
	}
	keepsAll(t, "testdata/v1/report.json", filepath.Join(dir, "report.json"))

	decoder := json.NewDecoder(bytes.NewReader(must(os.ReadFile("testdata/v1/report.json"))))
	decoder.DisallowUnknownFields()
	var opened Report
	if err := decoder.Decode(&opened); err != nil || !reflect.DeepEqual(opened.Findings, example().Findings) {
		t.Errorf("it opens as %+v, with the error %v", opened, err)
	}
}

func TestListsAreNeverNull(t *testing.T) {
	for _, result := range []*campaign.Result{{}, {Findings: []*campaign.Finding{{}}}} {
		if encoded := must(json.Marshal(New(result, Run{}))); bytes.Contains(encoded, []byte("null")) {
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
		if r.Conclusive() != test.want || strings.Contains(printed(r), "Nothing was tested") == test.want {
			t.Errorf("%+v: want conclusive to be %t, in\n%s", test.checks, test.want, printed(r))
		}
	}
}

func TestAVersion1FindingOpensWholeAndMovesWithItsProject(t *testing.T) {
	original := must(filepath.Abs(frozenFinding))
	out := t.TempDir()
	if err := os.CopyFS(out, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(out)
	path := FindingPath(".", "value-1a2b3c4d")
	file := must(ReadFinding(path))
	if want := must(filepath.Abs("manager")); file.Project.Operator != want {
		t.Errorf("the operator is %s, want %s", file.Project.Operator, want)
	}
	if err := file.save("."); err != nil {
		t.Fatal(err)
	}
	keepsAll(t, original, path)
}

func TestABadFindingFileIsNamed(t *testing.T) {
	whole := string(must(os.ReadFile(frozenFinding)))
	cut, _, _ := strings.Cut(whole, "  steps:")
	for want, content := range map[string]string{
		"install a newer one":   "version: 3\nnovelty: true\n",
		"no whole finding file": cut,
		`unknown field "chekc"`: strings.Replace(whole, "check:", "chekc:", 1),
	} {
		path := filepath.Join(t.TempDir(), "finding.yaml")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadFinding(path); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want the path and %q", err, want)
		}
	}
}

func TestPrepareNamesTheFlag(t *testing.T) {
	if err := Prepare(frozenFinding); err == nil || !strings.Contains(err.Error(), "--out") {
		t.Errorf("a file as the folder gives %v", err)
	}
}
