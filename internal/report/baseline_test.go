package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/check"
)

const frozenBaseline = "testdata/v1/baseline.yaml"

// mended is a whole run like the example's, without its finding.
func mended() *Report {
	r := example()
	r.Findings, r.Summary.Stopped = nil, ""
	r.results = []campaign.CaseResult{{ID: "set", Check: "update", Kind: "Store", Field: "spec.tier", Passed: true}}
	return r
}

func TestOnlyNewFindingsFail(t *testing.T) {
	r := example()
	r.Compare(must(ReadBaseline(frozenBaseline, false)))
	if r.Failed() || !strings.Contains(printed(r), "known update-1a2b3c4d") || !strings.Contains(printed(r), "0 errors, 0 warnings, 1 known") {
		t.Errorf("a known finding gives\n%s", printed(r))
	}
	r = example()
	r.Findings = append(r.Findings, Finding{ID: "update-00000000", Severity: check.Error})
	if r.Compare(must(ReadBaseline(frozenBaseline, false))); !r.Failed() || len(r.Findings) != 1 {
		t.Errorf("a new finding gives\n%s", printed(r))
	}
}

func TestTheIDsOfAnEarlierReleaseStillMatch(t *testing.T) {
	joined := func() *Report {
		r := mended()
		r.Accepted, r.Notes = nil, nil
		r.Findings = []Finding{{ID: "update-00000000", FormerIDs: []string{"update-11111111", "update-1a2b3c4d"}, Severity: check.Error}}
		return r
	}
	r, b := joined(), must(ReadBaseline(frozenBaseline, false))
	b.Findings = append(b.Findings, Entry{ID: "update-11111111"})
	if r.Compare(b); r.Failed() || len(r.Baseline.Known) != 1 || len(r.Baseline.Fixed)+len(r.Baseline.Unseen) > 0 {
		t.Errorf("with a baseline, got %+v", r.Baseline)
	}
	r = joined()
	if r.accept(map[string]string{"update-11111111": "minor", "update-1a2b3c4d": "minor"}); r.Failed() || len(r.Accepted) != 1 || len(r.Notes) > 0 {
		t.Errorf("accepted, got\n%s", printed(r))
	}
}

func TestFixedIsSaidOnlyByARunThatCouldHaveSeenIt(t *testing.T) {
	r := mended()
	if r.Compare(must(ReadBaseline(frozenBaseline, false))); !strings.Contains(printed(r), "fixed update-1a2b3c4d") {
		t.Errorf("got\n%s", printed(r))
	}
	r, b := mended(), must(ReadBaseline(frozenBaseline, false))
	b.Findings[0].Cases = map[string]campaign.CaseID{"spec.tier": "set"}
	r.results = append(r.results, campaign.CaseResult{ID: "remove", Check: "update", Kind: "Store", Field: "spec.tier", Reason: "it is refused"})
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
			r.results = append(r.results, campaign.CaseResult{ID: "remove", Check: "update", Kind: "Store", Field: "spec.tier", Reason: "it hung"})
		},
		"spec.tier were not among": func(_ *Report, e *Entry) { e.Cases = map[string]campaign.CaseID{"spec.tier": "remove"} },
		"spec.size were not among": func(_ *Report, e *Entry) { e.Fields = append(e.Fields, "spec.size") },
		"become the error update-0": func(r *Report, e *Entry) {
			e.Severity, r.Findings = check.Warning, []Finding{{ID: "update-0", Check: "update", Severity: check.Error, Kind: "Store", Fields: e.Fields}}
		},
		"part of value-0": func(r *Report, _ *Entry) {
			r.Findings = []Finding{{ID: "value-0", Kind: "Store", AlsoBreaks: []string{"update"}}}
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
		if r.Failed() != fails || strings.Contains(printed(r), name+", which the baseline does not list") != fails {
			t.Errorf("with %s too, got\n%s", name, printed(r))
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
	r.Summary.Stopped, r.results = "", []campaign.CaseResult{{Check: "update", Kind: "Store", Field: "spec.note", Passed: true}}
	r.Flaky, r.Findings[0].Fields, r.Findings[0].Cases = nil, []string{"spec.size", "spec.tier"}, map[string]campaign.CaseID{"spec.size": "123456789012"}
	r.Findings = append(r.Findings, Finding{ID: "drift-00000000", Check: "drift"})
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
	r.Summary.Seed, r.Findings[0].Fields, r.Findings[0].Cases = 8, []string{"spec.size"}, map[string]campaign.CaseID{"spec.size": "seed-8"}
	if e := r.refreshed(must(ReadBaseline(frozenBaseline, false)).Findings[0]); len(e.Fields) != 2 || e.Cases["spec.size"] != "seed-8" {
		t.Errorf("got %+v", e)
	}
}
