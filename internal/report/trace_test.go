package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

func TestTheTraceMasksWhatALaterCaseShowsToBeSecret(t *testing.T) {
	out, known := t.TempDir(), secret.NewSet()
	file := must(NewTrace(out))
	file.Add(protocol.Order{Scenario: scenario.Scenario{{Verb: scenario.Reconcile}}}, &trace.Trace{Steps: []trace.Step{{Log: []string{"made wonderland"}}}})
	known.Add("wonderland")
	succeed(t, file.Save(nil, known.Mask))
	if text := string(must(os.ReadFile(filepath.Join(out, traceName)))); !strings.HasSuffix(text, "log made (secret)\n") {
		t.Errorf("got %s", text)
	}
}

func TestTheTraceListsEveryCaseWithItsVerdict(t *testing.T) {
	out := t.TempDir()
	succeed(t, must(NewTrace(out)).Save(explained().Cases, unmasked))
	expectInOrder(t, string(must(os.ReadFile(filepath.Join(out, traceName)))),
		"=== 2 verdicts", "failed: update", "spec.b", "edit it", "The Service stays.", "update-bbbbbbbb", "inconclusive: update", "it never converged")
}
