package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/project"
)

func TestAReplaySaysFixedOnlyOnAPass(t *testing.T) {
	shows := func(id string) campaign.Replayed { return campaign.Replayed{Finding: &campaign.Finding{ID: id}} }
	passes := campaign.Replayed{Verdict: check.Verdict{Outcome: check.Pass}}
	refuses := campaign.Replayed{Verdict: check.Verdict{Outcome: check.Refused, Reason: "too small"}}
	for _, test := range []struct {
		name         string
		intermittent bool
		replays      []campaign.Replayed
		shown, says  string
	}{
		{"a pass", false, []campaign.Replayed{passes}, "", "update-1 is fixed."},
		{"a refusal", false, []campaign.Replayed{passes, refuses}, "", "now refused, so its steps were not judged: too small"},
		{"the bug", false, []campaign.Replayed{shows("update-1")}, "update-1", "update-1 is still there"},
		{"another bug", false, []campaign.Replayed{shows("update-2")}, "update-2", "another bug than update-1"},
		{"both", false, []campaign.Replayed{shows("update-2"), shows("update-1")}, "update-1", "in 1 of 2 replays.\nOne showed update-2"},
		{"a pass of what strikes now and then", true, []campaign.Replayed{passes}, "", "cannot tell"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var out strings.Builder
			shown, err := NewPrinter(&out).Replays(FindingFile{ID: "update-1", Intermittent: test.intermittent}, test.replays)
			text := fmt.Sprint(out.String(), err)
			if !strings.Contains(text, test.says) || strings.Contains(text, "fixed") != (test.name == "a pass") ||
				(shown == nil) != (test.shown == "") || shown != nil && shown.Finding.ID != test.shown {
				t.Errorf("got %+v and\n%s", shown, text)
			}
		})
	}
}

func TestAFindingFileHasTheSeedAndThePaceOfItsRun(t *testing.T) {
	old := must(ReadFinding(frozenFinding))
	if seed := old.Options().Cases.Seed; seed != cases.DefaultSeed {
		t.Errorf("a file of version 1 has the seed %d", seed)
	}
	out, ran := t.TempDir(), campaign.Options{Cases: cases.Options{Seed: 0, Deep: true}, Quiet: 3 * time.Second, Patience: 4500 * time.Millisecond}
	succeed(t, Prepare(out))
	succeed(t, SaveFinding(out, &project.Project{Config: old.Project}, &campaign.Finding{ID: old.ID, Experiment: old.Experiment, Options: ran}))
	if got := must(ReadFinding(FindingPath(out, old.ID))).Options(); fmt.Sprint(got) != fmt.Sprint(ran) {
		t.Errorf("got %+v, want %+v", got, ran)
	}
}
