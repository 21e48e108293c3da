package finding

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

const frozenBaseline = "../report/testdata/v1/baseline.yaml"

// mended is a whole run like the example's, without its finding.
func mended() *Report {
	r := example()
	r.Findings, r.Summary.Stopped = nil, ""
	r.results = []CaseResult{{ID: "set", Check: "update", Kind: "Store", Field: "spec.tier", Passed: true}}
	return r
}

func TestOnlyNewFindingsFail(t *testing.T) {
	r := example()
	if r.Compare(must(ReadBaseline(frozenBaseline, false))); r.Failed() || idsOf(r.Baseline.Known) != "update-1a2b3c4d" {
		t.Errorf("a known finding gives %s", tracetest.JSON(r))
	}
	r = example()
	r.Findings = append(r.Findings, Finding{Symptom: Symptom{ID: "update-00000000", Severity: check.Error}})
	if r.Compare(must(ReadBaseline(frozenBaseline, false))); !r.Failed() || len(r.Findings) != 1 {
		t.Errorf("a new finding gives %s", tracetest.JSON(r))
	}
}

func TestABaselineMatchesSymptoms(t *testing.T) {
	entry := func(id string, fields ...string) Entry { return Entry{ID: id, Fields: fields} }
	for _, test := range []struct {
		name            string
		entries         []Entry
		counting, known string
	}{
		{"each symptom, without its setup or what it explains", []Entry{entry("update-a", "spec.a"), entry("update-b", "spec.b")}, "", "update-a+update-b+drift-a"},
		{"a new symptom of a known cause", []Entry{entry("update-a", "spec.a", "spec.b")}, "update-b", "update-a+drift-a"},
		{"the cause, with all fields", []Entry{entry("update-cause", "spec.a", "spec.b")}, "", "update-a+update-b+drift-a"},
		{"the cause, with one field", []Entry{entry("update-cause", "spec.b")}, "update-a+drift-a", "update-b"},
		{"only what is explained", []Entry{entry("drift-a")}, "update-a+update-b", "drift-a"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := NewReport(&Result{Symptoms: oneCause()}, Run{})
			r.Compare(&Baseline{Findings: test.entries})
			if idsOf(r.Findings) != test.counting || idsOf(r.Baseline.Known) != test.known || len(r.Baseline.Fixed)+len(r.Baseline.Unseen) > 0 {
				t.Errorf("%q count, and %q are known, in %s", idsOf(r.Findings), idsOf(r.Baseline.Known), tracetest.JSON(r))
			}
		})
	}
}

func TestAnUpdateGivesEachSymptomAnEntryWithoutItsSetup(t *testing.T) {
	b := must(ReadBaseline(filepath.Join(t.TempDir(), "baseline.yaml"), true))
	succeed(t, b.Update(NewReport(&Result{Symptoms: oneCause()}, Run{})))
	got := each(b.Findings, func(e Entry) string { return fmt.Sprint(e.ID, e.Fields, e.Message) })
	if want := []string{"drift-a[]", "update-a[spec.a]A stays.", "update-b[spec.b]B stays."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFixedIsSaidOnlyByARunThatCouldHaveSeenIt(t *testing.T) {
	r := mended()
	if r.Compare(must(ReadBaseline(frozenBaseline, false))); len(r.Baseline.Fixed) != 1 {
		t.Errorf("got %+v", r.Baseline)
	}
	r, b := mended(), must(ReadBaseline(frozenBaseline, false))
	b.Findings[0].Cases = map[string]CaseID{"spec.tier": "set"}
	r.results = append(r.results, CaseResult{ID: "remove", Check: "update", Kind: "Store", Field: "spec.tier", Reason: "it is refused"})
	if r.Compare(b); len(r.Baseline.Fixed) != 1 {
		t.Errorf("with its own steps passed, and others refused, got %+v", r.Baseline)
	}
	for want, narrow := range map[string]func(*Report, *Entry){
		"one shard":          func(r *Report, _ *Entry) { r.Shard = &Shard{Index: 1, Count: 2} },
		"the worker died":    func(r *Report, _ *Entry) { r.Summary.Lost = "the worker died" },
		"the budget ran out": func(r *Report, _ *Entry) { r.Summary.Stopped = "the budget ran out" },
		"update judged no":   func(r *Report, _ *Entry) { r.Checks = r.Checks[1:] },
		"ready judged no":    func(_ *Report, e *Entry) { e.Check = "ready" },
		"of the kind Depot":  func(_ *Report, e *Entry) { e.Kind = "Depot" },
		"--seed 7":           func(r *Report, _ *Entry) { r.Summary.Seed = 8 },
		"--deep":             func(_ *Report, e *Entry) { e.Deep = true },
		"--focus":            func(r *Report, e *Entry) { r.Summary.Focus, e.Fields = []string{"spec.tier"}, nil },
		"flaky":              func(r *Report, _ *Entry) { r.Flaky[0].Field = "spec.tier" },
		"spec.tier did not pass: it hung": func(r *Report, _ *Entry) {
			r.results = append(r.results, CaseResult{ID: "remove", Check: "update", Kind: "Store", Field: "spec.tier", Reason: "it hung"})
		},
		"spec.tier were not among": func(_ *Report, e *Entry) { e.Cases = map[string]CaseID{"spec.tier": "remove"} },
		"spec.size were not among": func(_ *Report, e *Entry) { e.Fields = append(e.Fields, "spec.size") },
		"become the error update-0": func(r *Report, e *Entry) {
			e.Severity, r.Findings = check.Warning, FindingsOf([]Symptom{{ID: "update-0", Check: "update", Severity: check.Error, Kind: "Store", Fields: e.Fields}})
		},
		"part of value-0": func(r *Report, _ *Entry) {
			r.Findings = []Finding{{Symptom: Symptom{ID: "value-0", Kind: "Store"}, AlsoBreaks: []string{"update"}}}
		},
	} {
		r, b := mended(), must(ReadBaseline(frozenBaseline, false))
		narrow(r, &b.Findings[0])
		if r.Compare(b); len(r.Baseline.Fixed) > 0 || len(r.Baseline.Unseen) != 1 || !strings.Contains(r.Baseline.Unseen[0].Reason, want) {
			t.Errorf("got %+v, want %q", r.Baseline, want)
		}
	}
}

func TestAnUpdateDropsOnlyWhatIsFixed(t *testing.T) {
	_, entries, _ := strings.Cut(string(must(os.ReadFile(frozenBaseline))), "version: 1\n")
	path, frozen := filepath.Join(t.TempDir(), "baseline.yaml"), emptyBaseline+entries+"  severity: error\n"
	update := func(r *Report) string {
		succeed(t, must(ReadBaseline(path, true)).Update(r))
		return string(must(os.ReadFile(path)))
	}
	if got := update(example()); got != frozen {
		t.Errorf("a new baseline is\n%s", got)
	}
	stopped := mended()
	stopped.Summary.Stopped = "the run was interrupted"
	if got := update(stopped); got != frozen {
		t.Errorf("a run that stopped leaves\n%s", got)
	}
	if got := update(mended()); len(must(ReadBaseline(path, false)).Findings) > 0 {
		t.Errorf("after the fix it is\n%s", got)
	}
}

func TestABadBaselineIsNamed(t *testing.T) {
	for want, content := range map[string]string{
		"add --update-baseline":        "",
		"install a newer one":          "version: 3\nnovelty: true\n",
		`add the line "version: 2"`:    "findings: []\n",
		`line 2: unknown field "bugs"`: "version: 1\nbugs: []\n",
		`finding 1 has the id "1a2b"`:  "version: 1\nfindings: [{id: 1a2b}]\n",
		"findings 1 and 2 are both":    "version: 1\nfindings: [{id: value-1a2b3c4d}, {id: value-1a2b3c4d}]\n",
	} {
		path := filepath.Join(t.TempDir(), "baseline.yaml")
		if content != "" {
			succeed(t, os.WriteFile(path, []byte(content), 0o644))
		}
		if _, err := ReadBaseline(path, content != ""); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want the path and %q", err, want)
		}
	}
}

func TestAnEntryCoversOnlyTheFieldsThatItLists(t *testing.T) {
	for name, fails := range map[string]bool{"spec.tier.name": false, "spec.tier[].name": false, "spec.tiers": true, "spec.size": true} {
		r := example()
		r.Findings[0].Fields = append(r.Findings[0].Fields, name)
		r.Compare(must(ReadBaseline(frozenBaseline, false)))
		if r.Failed() != fails || slices.Equal(r.AllFindings()[0].NewFields, []string{name}) != fails {
			t.Errorf("with %s too, got %s", name, tracetest.JSON(r))
		}
	}
}

func TestAnUpdateKeepsTheCommentsAndTheMode(t *testing.T) {
	const before = `# Ours.
version: 1 # of the format
findings:
# Waits for the next release.
- id: update-1a2b3c4d # see the tracker
  check: update
  kind: Store
  fields:
  - spec.note
  - spec.tier # minor
  seed: 7
# Not retested.
- {id: value-00000000, check: value, kind: Store, seed: 7}
# The end.
`
	path := filepath.Join(t.TempDir(), "baseline.yaml")
	succeed(t, os.WriteFile(path, []byte(before), 0o600))
	r := example()
	r.Summary.Stopped, r.results = "", []CaseResult{{Check: "update", Kind: "Store", Field: "spec.note", Passed: true}}
	r.Flaky, r.Findings[0].Fields, r.Findings[0].Cases = nil, []string{"spec.size", "spec.tier"}, map[string]CaseID{"spec.size": "123456789012"}
	r.Findings = append(r.Findings, Finding{Symptom: Symptom{ID: "drift-00000000", Check: "drift"}})
	succeed(t, must(ReadBaseline(path, false)).Update(r))

	after := string(must(os.ReadFile(path)))
	for _, kept := range []string{"# Ours.\nversion: 2 # of the format", "release.\n- id: update-1a2b3c4d # see", "- spec.tier # minor", "# Not retested.\n- {id: value", "# The end."} {
		if !strings.Contains(after, kept) {
			t.Errorf("%q is gone from\n%s", kept, after)
		}
	}
	entries := must(ReadBaseline(path, false)).Findings
	if len(entries) != 3 || !slices.Equal(entries[1].Fields, r.Findings[0].Fields) || entries[1].Cases["spec.size"] != "123456789012" {
		t.Errorf("got %+v", entries)
	}
	if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("its mode is %s", mode)
	}
}

func TestABaselineOfEveryShapeIsUpdated(t *testing.T) {
	for _, content := range []string{
		"version: 1\n", "version: 1\nfindings:\n", "version: 1\r\nfindings: []\r\n", `{"version": 1, "findings": []}`,
		"version: 1\nfindings:\n- {id: value-00000000, kind: &k Store}\n- {id: value-11111111, kind: *k}\n",
	} {
		path := filepath.Join(t.TempDir(), "baseline.yaml")
		succeed(t, os.WriteFile(path, []byte(content), 0o644))
		had := must(ReadBaseline(path, false)).Findings
		err := must(ReadBaseline(path, false)).Update(example())
		if got := must(ReadBaseline(path, false)).Findings; err != nil || len(got) != len(had)+1 || !sameEntries(got[1:], had) {
			t.Errorf("%q gives %v and %+v", content, err, got)
		}
	}
}

func TestAFieldFoundWithAnotherSeedKeepsItsOwnSteps(t *testing.T) {
	r := example()
	r.Summary.Seed, r.Findings[0].Fields, r.Findings[0].Cases = 8, []string{"spec.size"}, map[string]CaseID{"spec.size": "seed-8"}
	if e := r.refreshed(must(ReadBaseline(frozenBaseline, false)).Findings[0]); len(e.Fields) != 2 || e.Cases["spec.size"] != "seed-8" {
		t.Errorf("got %+v", e)
	}
}
