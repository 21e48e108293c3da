package report

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/source"
)

const (
	controls = "\x1b\r\a\x00\u009b\u202e\ufffe"
	markup   = "</pre></details><img src=x> \"><script>document.title='x'</script> ]]> [a](b) **c** @you #1 | {0} `\n```\n# forged"
)

// marked has markup and control characters in every text.
func marked() *finding.Report { return filledWith(controls + markup) }

// filledWith has one text in place of all that come from an operator or a file.
func filledWith(text string) *finding.Report {
	texts := []string{text}
	s := finding.Symptom{
		ID: "update-1a2b3c4d", Check: "update", Severity: check.Error, Kind: text, Message: text, Fix: text + text, Fields: texts, NewFields: texts,
		Steps: texts, Log: texts, LastError: "E" + text, Status: texts, AlsoOn: texts, Cause: finding.Cause{ID: text, Message: text, Fix: text + text},
		Objects:  []finding.Object{{Kind: text, Namespace: text, Name: text, Path: text, Want: text, Got: texts}},
		Location: source.Location{File: text, Line: 1},
		Timeline: []finding.TimedStep{{Verb: scenario.Verb(text), Requests: []finding.Request{{Verb: text, Resource: text, Name: text, Error: text}}}},
	}
	f, entry := finding.Finding{Symptom: s, Symptoms: []finding.Symptom{s, s}}, finding.Entry{ID: s.ID, Message: text}
	waived := finding.Waived{Waiver: text, Check: text, Kind: text, Field: text, Message: text, Evidence: text}
	late := waived
	late.Waiver = timerWaiver
	return &finding.Report{
		Summary: finding.Summary{Stopped: text}, Notes: texts, Waived: []finding.Waived{waived, late},
		Blocked:  []finding.Blocked{{Kind: text, Name: text, Addresses: texts}},
		Flaky:    []finding.Flaky{{Check: "update", Kind: text, Field: text, Message: text, Reason: text}},
		Checks:   []finding.Check{{Name: "ready", Reason: text, NotApplicable: map[string]string{text: text}}, {Name: "value", Skipped: text}},
		Coverage: []finding.Coverage{{Kind: text, Field: text, Outcome: finding.Refused, Reason: text, BlockedOn: text}},
		Cases:    []finding.CaseResult{{Check: text, Kind: text, Field: text, Verdict: text, Reason: text, Symptom: text, Steps: texts}},
		Findings: []finding.Finding{f}, Accepted: []finding.Accepted{{Finding: f, Reason: text}},
		Baseline: finding.Comparison{File: text, Known: []finding.Finding{f}, Fixed: []finding.Entry{entry}, Unseen: []finding.Unseen{{Entry: entry, Reason: text}}},
	}
}

func TestControlCharactersAreSpelledOutInEveryView(t *testing.T) {
	r := marked()
	for name, rendered := range map[string][]byte{
		"JUnit": must(view{r}.junit()), "SARIF": must(view{r}.sarif()), "Markdown": view{r}.markdown(), "HTML": must(view{r}.html("out")), "terminal": []byte(printed(r)),
		"trace": []byte(verdictsOf(r.Cases)),
	} {
		if text := string(rendered); strings.ContainsAny(text, controls) || !strings.Contains(text, `\x1b`) {
			t.Errorf("%s has %q", name, rendered)
		}
	}
}

func TestJUnitAgreesWithTheExitStatus(t *testing.T) {
	for name, test := range map[string]struct {
		change           func(*finding.Report)
		failures, errors int
	}{
		"an error":  {func(*finding.Report) {}, 1, 0},
		"never":     {func(r *finding.Report) { r.Gate.FailOn = finding.Never }, 0, 0},
		"a warning": {func(r *finding.Report) { r.Findings[0].Severity = check.Warning }, 0, 0},
		"on warnings": {func(r *finding.Report) {
			r.Findings[0].Severity, r.Gate.FailOn = check.Warning, finding.Level(check.Warning)
		}, 1, 0},
		"known":                     {func(r *finding.Report) { r.Compare(must(finding.ReadBaseline(frozenBaseline, false))) }, 0, 0},
		"nothing tested":            {func(r *finding.Report) { r.Findings, r.Checks[0].Judged = nil, 0 }, 0, 1},
		"two symptoms of one cause": {func(r *finding.Report) { *r = *explained() }, 1, 0},
		"only labels judged":        {func(r *finding.Report) { r.Findings, r.Checks[0].OfMetadata = nil, r.Checks[0].Judged }, 0, 1},
		"markup":                    {func(r *finding.Report) { *r = *marked() }, 1, 0},
	} {
		r := example()
		test.change(r)
		var got junitSuites
		succeed(t, xml.Unmarshal(must(view{r}.junit()), &got))
		if got.Failures != test.failures || got.Errors != test.errors || r.Failed() != (got.Failures > 0) || got.Skipped+got.Failures+got.Errors != got.Tests {
			t.Errorf("%s gives %s", name, must(view{r}.junit()))
		}
	}
}

// The package seatrialtest, in its own module, is tested on this file.
func TestJUnitIsWhatSeatrialtestReads(t *testing.T) {
	r := example()
	r.Checks = append(r.Checks, finding.Check{Name: "value", Judged: 3})
	if got := must(view{r}.junit()); string(got) != string(must(os.ReadFile("../../seatrialtest/testdata/junit.xml"))) {
		t.Errorf("got\n%s", got)
	}
}

func TestSARIFPointsAtTheField(t *testing.T) {
	r := example()
	r.Findings[0].Location = source.Location{File: "my api/types.go", Line: 12}
	r.Accepted = []finding.Accepted{{Reason: "later"}}
	r.Accepted[0].Symptom = finding.Symptom{ID: "ready-00000000", Check: "ready", Severity: check.Warning, Message: "[a](b) {0}"}
	var log sarifLog
	succeed(t, json.Unmarshal(must(view{r}.sarif()), &log))
	run := log.Runs[0]
	if len(run.Results) != 2 || len(run.Tool.Driver.Rules) != 2 || !run.Invocations[0].Successful {
		t.Fatalf("got %s", must(view{r}.sarif()))
	}
	open, accepted := run.Results[0], run.Results[1]
	if at := open.Locations[0].Physical; at.Artifact.URI != "my%20api/types.go" || at.Region.Line != 12 || open.Suppressions == nil || len(open.Suppressions) > 0 {
		t.Errorf("got %+v", open)
	}
	if open.Fingerprints["primaryLocationLineHash"] != r.Findings[0].ID || run.Tool.Driver.Rules[0].Full.Text == "" {
		t.Errorf("code scanning misses a fingerprint or a description in %s", must(view{r}.sarif()))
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
	page := string(view{marked()}.markdown())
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
	page := string(view{r}.markdown())
	if shown := strings.Count(page, "<details>"); len(page) > 65536 || shown == 0 || !strings.Contains(page, "1000 errors") || !strings.Contains(page, "more, in report.html") {
		t.Errorf("it has %d bytes and %d findings, and ends in %s", len(page), shown, page[len(page)-100:])
	}
}
