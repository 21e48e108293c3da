package report

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/campaign"
)

func printed(r *Report) string {
	var out strings.Builder
	NewPrinter(&out).Report(r, "my out")
	return out.String()
}

func TestTheReportTellsAllInOrder(t *testing.T) {
	rest := printed(example())
	for _, want := range []string{
		"Blocked: ", "shop-client:2181", "Note: ", "error update-1a2b3c4d", "spec.tier", "Service web  metadata.labels.tier",
		`want "gold"`, "got  (absent)", "Carry it over.", "seatrial replay 'my out/findings/update-1a2b3c4d.yaml'",
		"Flaky", "spec.note", "had an effect: 1 field", "spec.size: it is immutable", "not applicable to Store",
		"the budget ran out", "1 error, 0 warnings", "6 judged, 2 refused, 1 inconclusive",
	} {
		_, after, found := strings.Cut(rest, want)
		if !found {
			t.Fatalf("no %q in\n%s", want, rest)
		}
		rest = after
	}
}

func TestEscapesStayText(t *testing.T) {
	const text = "\x1b[2J\r\a\u009b\u202e\nforged"
	texts := []string{text}
	var live strings.Builder
	NewLive(NewPrinter(&live)).Found(&campaign.Finding{Fields: texts, Message: text})
	out := live.String() + printed(&Report{
		Notes: texts, Blocked: []Blocked{{text, text, texts}}, Flaky: []Flaky{{"update", text, text, text, text}},
		Checks:   []Check{{Reason: text, NotApplicable: map[string]string{text: text}}},
		Coverage: []Coverage{{text, text, campaign.Refused, text, text}},
		Findings: []Finding{{
			Kind: text, Message: text, Fix: text + text, Fields: texts, NewFields: texts, Steps: texts, Log: texts,
			Objects: []Object{{text, text, text, text, text, texts}},
		}},
	})
	if strings.ContainsAny(out, "\x1b\r\a\u009b\u202e") || strings.Contains(out, "\nforged") || !strings.Contains(out, `\x1b[2J`) {
		t.Errorf("got %q", out)
	}
}

func TestProgressIsPlainLinesOffATerminal(t *testing.T) {
	var out strings.Builder
	live := NewLive(NewPrinter(&out))
	live.Stage("starting")
	live.Progress(campaign.Progress{Done: 1, Total: 20})
	live.Close()
	if want := "starting\n1 of 20 cases, 0 findings\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
