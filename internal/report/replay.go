package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
)

// A Replay is one run of a finding file's steps. It has no symptom if they showed no bug.
type Replay struct {
	Symptom *finding.Symptom
	Outcome check.Outcome
	// Reason says why the input is refused now, or for a pass what a waiver excuses.
	Reason string
}

// Replays prints what became of a finding, and returns the index of the replay whose bug it has shown, or -1.
// An error means that they cannot tell.
func (p *Printer) Replays(file finding.File, all []Replay) (shown int, err error) {
	say := func(format string, args ...any) { p.printf("%s\n", Plain(fmt.Sprintf(format, args...))) }
	isOriginal := func(r Replay) bool { return r.Symptom != nil && r.Symptom.Is(file.ID) }
	shown = slices.IndexFunc(all, isOriginal)
	other := slices.IndexFunc(all, func(r Replay) bool { return r.Symptom != nil })
	refused := slices.IndexFunc(all, func(r Replay) bool { return r.Outcome == check.Refused })
	waived := slices.IndexFunc(all, func(r Replay) bool { return r.Outcome == check.Pass && r.Reason != "" })
	switch {
	case shown >= 0:
		p.Finding(finding.Finding{Symptom: *all[shown].Symptom})
		if say(""); len(all) == 1 {
			say("%s is still there.", file.ID)
		}
	case other >= 0:
		shown = other
		p.Finding(finding.Finding{Symptom: *all[shown].Symptom})
		say("\nThis is another bug than %s, which did not show. It may hide that one, so replay it again once %s is mended.", file.ID, all[shown].Symptom.ID)
	case file.Intermittent:
		return -1, fmt.Errorf("cannot tell whether the bug is there: %s did not show, but no steps bring it about each time; a whole run meets it more often", file.ID)
	case refused >= 0:
		say("The input of %s is now refused, so its steps were not judged: %s", file.ID, all[refused].Reason)
	case waived >= 0:
		say("%s is no finding now, since a waiver excuses what its steps show: %s", file.ID, all[waived].Reason)
	default:
		say("%s is fixed.", file.ID)
	}
	if shown >= 0 && len(all) > 1 {
		others := slices.DeleteFunc(slices.Clone(all), isOriginal)
		say("%s showed in %d of %d replays.", file.ID, len(all)-len(others), len(all))
		for _, r := range others {
			if r.Symptom == nil {
				say("One did not show it: %s", cmp.Or(r.Reason, "nothing went wrong"))
			} else {
				say("One showed %s: %s", r.Symptom.ID, r.Symptom.Message)
			}
		}
	}
	return shown, nil
}
