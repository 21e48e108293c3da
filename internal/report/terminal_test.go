package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
)

func printed(r *finding.Report) string {
	var out strings.Builder
	NewPrinter(&out).Report(r, "my out")
	return out.String()
}

func expectInOrder(t *testing.T, text string, wanted ...string) {
	t.Helper()
	rest := strings.Join(strings.Fields(text), " ")
	for _, want := range wanted {
		_, after, found := strings.Cut(rest, strings.Join(strings.Fields(want), " "))
		if !found {
			t.Fatalf("no %q, or too early, in\n%s", want, text)
		}
		rest = after
	}
}

func TestTheReportTellsAllInOrder(t *testing.T) {
	expectInOrder(t, printed(example()),
		"Blocked: ", "shop-client:2181", "Note: ", "error update-1a2b3c4d", "spec.tier", "Service web  metadata.labels.tier",
		`want "gold"`, "got  (absent)", "Carry it over.", "seatrial replay 'my out/findings/update-1a2b3c4d.yaml'",
		"Flaky", "spec.note", "had an effect: 1 field", "spec.size: it is immutable", "not applicable to Store",
		"the budget ran out", "1 error, 0 warnings", "6 judged, 2 refused, 1 inconclusive",
		"Coverage: 1 of 2 fields (50%).")
}

func TestAFindingExplainsItselfAndWaiversAreSummedUp(t *testing.T) {
	evidence := []string{"It never prunes.", "update-aaaaaaaa spec.a: The Job stays.", "update-bbbbbbbb spec.b", "update-cccccccc", "Job second", "Ready=False: Stuck", "reconciled", "quota exceeded", "Prune."}
	expectInOrder(t, printed(explained()), slices.Concat([]string{"Note:", "timer", "it took 12s"}, evidence, []string{"Waived", "refused (2)", "spec.c, spec.d", "TooSmall", "1 error, 0 warnings"})...)
	expectInOrder(t, string(view{explained()}.markdown()), append(evidence, "Waived as `refused` (2)", "Note:", "it took 12s")...)
	if waiverDoc(timerWaiver) == "" {
		t.Errorf("there is no waiver %s", timerWaiver)
	}
}

func TestWhatDoesNotCountIsStillShown(t *testing.T) {
	compared := func(r *finding.Report, entries ...finding.Entry) *finding.Report {
		r.Compare(&finding.Baseline{Findings: entries})
		return r
	}
	fixed := example()
	fixed.Baseline.Fixed = []finding.Entry{{ID: "update-00000000"}}
	for name, test := range map[string]struct {
		report *finding.Report
		want   []string
	}{
		"known": {
			compared(explained(), finding.Entry{ID: "update-cccccccc", Fields: []string{"spec"}}),
			[]string{"known update-aaaaaaaa", "It never prunes.", "update-bbbbbbbb", "0 errors, 0 warnings, 1 known"},
		},
		"a new field": {compared(example(), finding.Entry{ID: "update-1a2b3c4d"}), []string{"spec.tier, which the baseline does not list"}},
		"fixed":       {fixed, []string{"fixed update-00000000"}},
		"accepted": {
			finding.NewReport(&finding.Result{Symptoms: []finding.Symptom{{ID: "drift-1"}}}, finding.Run{Policy: project.Policy{Accept: map[string]string{"drift-1": "on purpose", "drift-3": "fixed by now"}}}),
			[]string{"drift-3 did not turn up", "accepted drift-1", "on purpose"},
		},
		"skipped": {
			finding.NewReport(&finding.Result{}, finding.Run{Policy: project.Policy{Skip: map[string]string{"drift": "edits are allowed"}}}),
			[]string{"edits are allowed", "Nothing was tested"},
		},
	} {
		t.Run(name, func(t *testing.T) { expectInOrder(t, printed(test.report), test.want...) })
	}
}

func TestEscapesStayText(t *testing.T) {
	const text = "\x1b[2J\r\a\u009b\u202e\nforged"
	texts := []string{text}
	var live strings.Builder
	NewLive(NewPrinter(&live)).Found(finding.Symptom{Fields: texts, Message: text})
	out := live.String() + printed(filledWith(text))
	if strings.ContainsAny(out, "\x1b\r\a\u009b\u202e") || strings.Contains(out, "\nforged") || !strings.Contains(out, `\x1b[2J`) {
		t.Errorf("got %q", out)
	}
}

func TestProgressIsPlainLinesOffATerminal(t *testing.T) {
	var out strings.Builder
	live := NewLive(NewPrinter(&out))
	live.Stage("starting")
	live.Show(Progress{Done: 1, Total: 20})
	live.Close()
	if want := "starting\n1 of 20 cases, 0 findings\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestTheCoverageOfAKindIsPrintedOnce(t *testing.T) {
	var text strings.Builder
	NewPrinter(&text).coverage([]finding.Coverage{
		{Kind: "Store", Field: "spec.tier", Outcome: finding.Effect},
		{Kind: "Shelf", Field: "spec.size", Outcome: finding.Effect},
		{Kind: "Store", Field: "spec.owner", Outcome: finding.Effect},
	})
	if got := text.String(); strings.Count(got, "Coverage of Store") != 1 || !strings.Contains(got, "spec.tier, spec.owner") {
		t.Error(got)
	}
}
