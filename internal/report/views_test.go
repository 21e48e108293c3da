package report

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/source"
)

const (
	controls = "\x1b\r\a\x00\u009b\u202e\ufffe"
	markup   = "</pre></details><img src=x> \"><script>document.title='x'</script> ]]> [a](b) **c** @you #1 | {0} `\n```\n# forged"
)

// marked has markup and control characters in every text that comes from an operator or a file.
func marked() *Report {
	const text = controls + markup
	texts := []string{text}
	finding := Finding{
		ID: "update-1a2b3c4d", Check: "update", Severity: check.Error, Kind: text, Message: text, Fix: text, Fields: texts, Steps: texts, Log: texts,
		Objects: []Object{{text, text, text, text, text, texts}}, Location: source.Location{File: text, Line: 1},
		Timeline: []TimedStep{{Verb: text, Requests: []Request{{Verb: text, Resource: text, Name: text, Error: text}}}},
	}
	entry := Entry{ID: finding.ID, Message: text}
	return &Report{
		Summary: Summary{Stopped: text}, Notes: texts, Blocked: []Blocked{{text, text, texts}}, Flaky: []Flaky{{"update", text, text, text, text}},
		Checks:   []Check{{Name: "ready", NotApplicable: map[string]string{text: text}}, {Name: "value", Skipped: text}},
		Coverage: []Coverage{{text, text, campaign.Refused, text, text}}, Findings: []Finding{finding}, Accepted: []Accepted{{finding, text}},
		Baseline: Comparison{File: text, Known: []Finding{finding}, Fixed: []Entry{entry}, Unseen: []Unseen{{entry, text}}},
	}
}

func TestControlCharactersAreSpelledOutInEveryView(t *testing.T) {
	r := marked()
	for name, view := range map[string][]byte{
		"JUnit": must(r.junit()), "SARIF": must(r.sarif()), "Markdown": r.markdown(), "HTML": must(r.html("out")), "terminal": []byte(printed(r)),
	} {
		if text := string(view); strings.ContainsAny(text, controls) || !strings.Contains(text, `\x1b`) {
			t.Errorf("%s has %q", name, view)
		}
	}
}

func TestJUnitAgreesWithTheExitStatus(t *testing.T) {
	for name, test := range map[string]struct {
		change           func(*Report)
		failures, errors int
	}{
		"an error":       {func(*Report) {}, 1, 0},
		"never":          {func(r *Report) { r.Gate.FailOn = Never }, 0, 0},
		"a warning":      {func(r *Report) { r.Findings[0].Severity = check.Warning }, 0, 0},
		"on warnings":    {func(r *Report) { r.Findings[0].Severity, r.Gate.FailOn = check.Warning, Level(check.Warning) }, 1, 0},
		"known":          {func(r *Report) { r.Compare(must(ReadBaseline(frozenBaseline, false))) }, 0, 0},
		"nothing tested": {func(r *Report) { r.Findings, r.Checks[0].Judged = nil, 0 }, 0, 1},
		"markup":         {func(r *Report) { *r = *marked() }, 1, 0},
	} {
		r := example()
		test.change(r)
		var got junitSuites
		succeed(t, xml.Unmarshal(must(r.junit()), &got))
		if got.Failures != test.failures || got.Errors != test.errors || r.Failed() != (got.Failures > 0) || got.Skipped+got.Failures+got.Errors != got.Tests {
			t.Errorf("%s gives %s", name, must(r.junit()))
		}
	}
}

// The package seatrialtest, in its own module, is tested on this file.
func TestJUnitIsWhatSeatrialtestReads(t *testing.T) {
	r := example()
	r.Checks = append(r.Checks, Check{Name: "value", Judged: 3})
	if got := must(r.junit()); string(got) != string(must(os.ReadFile("../../seatrialtest/testdata/junit.xml"))) {
		t.Errorf("got\n%s", got)
	}
}

func TestSARIFPointsAtTheField(t *testing.T) {
	r := example()
	r.Findings[0].Location = source.Location{File: "my api/types.go", Line: 12}
	r.Accepted = []Accepted{{Finding{ID: "ready-00000000", Check: "ready", Severity: check.Warning, Message: "[a](b) {0}"}, "later"}}
	var log sarifLog
	succeed(t, json.Unmarshal(must(r.sarif()), &log))
	run := log.Runs[0]
	if len(run.Results) != 2 || len(run.Tool.Driver.Rules) != 2 || !run.Invocations[0].Successful {
		t.Fatalf("got %s", must(r.sarif()))
	}
	open, accepted := run.Results[0], run.Results[1]
	if at := open.Locations[0].Physical; at.Artifact.URI != "my%20api/types.go" || at.Region.Line != 12 || open.Suppressions == nil || len(open.Suppressions) > 0 {
		t.Errorf("got %+v", open)
	}
	if open.Fingerprints["primaryLocationLineHash"] != r.Findings[0].ID || run.Tool.Driver.Rules[0].Full.Text == "" {
		t.Errorf("code scanning misses a fingerprint or a description in %s", must(r.sarif()))
	}
	if len(accepted.Suppressions) != 1 || accepted.Locations[0].Physical.Artifact.URI == "" || !strings.HasPrefix(accepted.Message.Text, `\[a\](b) {{0}}`) {
		t.Errorf("got %+v", accepted)
	}
}

// outsideCode drops code blocks and spans by CommonMark's rule: a run of backticks ends at the next one as long.
func outsideCode(t *testing.T, text string) (rest string) {
	runs, from := backticks.FindAllStringIndex(text, -1), 0
	for len(runs) > 0 {
		opening := runs[0]
		i := slices.IndexFunc(runs[1:], func(run []int) bool { return run[1]-run[0] == opening[1]-opening[0] })
		if i < 0 {
			t.Fatalf("a span stays open in %s", text[opening[0]:])
		}
		rest, from, runs = rest+text[from:opening[0]], runs[i+1][1], runs[i+2:]
	}
	return rest + text[from:]
}

func TestMarkupStaysTextInMarkdown(t *testing.T) {
	page := string(marked().markdown())
	if live := regexp.MustCompile(`<img|<script|</pre|\[a\]|\*\*c|@you|#1|\n# forged`).FindString(outsideCode(t, page)); live != "" || !strings.Contains(page, "@you") {
		t.Errorf("%q is markup in\n%s", live, page)
	}
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, "|") && strings.Count(line, "|")-strings.Count(line, `\|`) != 3 {
			t.Errorf("this row has other than two cells: %s", line)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	r := example()
	r.Findings = slices.Repeat(r.Findings, 1000)
	page := string(r.markdown())
	if shown := strings.Count(page, "<details>"); len(page) > 65536 || shown == 0 || !strings.Contains(page, "1000 errors") || !strings.Contains(page, "more, in report.html") {
		t.Errorf("it has %d bytes and %d findings, and ends in %s", len(page), shown, page[len(page)-100:])
	}
}
