package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
)

func TestAReplaySaysFixedOnlyOnAPass(t *testing.T) {
	shows := func(id string) Replay { return Replay{Symptom: &finding.Symptom{ID: id}} }
	passes := Replay{Outcome: check.Pass}
	refuses := Replay{Outcome: check.Refused, Reason: "too small"}
	for _, test := range []struct {
		name         string
		intermittent bool
		replays      []Replay
		shown, says  string
	}{
		{"a pass", false, []Replay{passes}, "", "update-1 is fixed."},
		{"a refusal", false, []Replay{passes, refuses}, "", "now refused, so its steps were not judged: too small"},
		{"a waiver", false, []Replay{passes, {Outcome: check.Pass, Reason: "it took 12s"}}, "", "a waiver excuses what its steps show: it took 12s"},
		{"the bug by its cause", false, []Replay{{Symptom: &finding.Symptom{ID: "update-2", Cause: finding.Cause{ID: "update-1"}}}}, "update-2", "update-1 is still there"},
		{"the bug", false, []Replay{shows("update-1")}, "update-1", "update-1 is still there"},
		{"another bug", false, []Replay{shows("update-2")}, "update-2", "another bug than update-1"},
		{"both", false, []Replay{shows("update-2"), shows("update-1")}, "update-1", "in 1 of 2 replays.\nOne showed update-2"},
		{"a pass of what strikes now and then", true, []Replay{passes}, "", "cannot tell"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var out strings.Builder
			shown, err := NewPrinter(&out).Replays(finding.File{ID: "update-1", Intermittent: test.intermittent}, test.replays)
			text := fmt.Sprint(out.String(), err)
			if !strings.Contains(text, test.says) || strings.Contains(text, "fixed") != (test.name == "a pass") ||
				(shown < 0) != (test.shown == "") || shown >= 0 && test.replays[shown].Symptom.ID != test.shown {
				t.Errorf("got %+v and\n%s", shown, text)
			}
		})
	}
}
