package report

import (
	"cmp"
	"fmt"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/check"
)

// Replays prints what became of a finding, and returns the replay whose bug it has shown, if any had one.
// An error means that they cannot tell.
func (p *Printer) Replays(file FindingFile, all []campaign.Replayed) (*campaign.Replayed, error) {
	say := func(format string, args ...any) { p.printf("%s\n", Plain(fmt.Sprintf(format, args...))) }
	isOriginal := func(r campaign.Replayed) bool { return r.Finding != nil && FindingOf(r.Finding).Is(file.ID) }
	original := where(all, isOriginal)
	others := where(all, func(r campaign.Replayed) bool { return r.Finding != nil && !isOriginal(r) })
	refused := where(all, func(r campaign.Replayed) bool { return r.Verdict.Outcome == check.Refused })
	var shown *campaign.Replayed
	switch {
	case len(original) > 0:
		shown = &original[0]
		p.Finding(FindingOf(shown.Finding))
		if say(""); len(all) == 1 {
			say("%s is still there.", file.ID)
		}
	case len(others) > 0:
		shown = &others[0]
		p.Finding(FindingOf(shown.Finding))
		say("\nThis is another bug than %s, which did not show. It may hide that one, so replay it again once %s is mended.", file.ID, shown.Finding.ID)
	case file.Intermittent:
		return nil, fmt.Errorf("cannot tell whether the bug is there: %s did not show, but no steps bring it about each time; a whole run meets it more often", file.ID)
	case len(refused) > 0:
		say("The input of %s is now refused, so its steps were not judged: %s", file.ID, refused[0].Verdict.Reason)
	default:
		say("%s is fixed.", file.ID)
	}
	if shown != nil && len(all) > 1 {
		say("%s showed in %d of %d replays.", file.ID, len(original), len(all))
		for _, r := range all {
			if r.Finding == nil {
				say("One did not show it: %s", cmp.Or(r.Verdict.Reason, "nothing went wrong"))
			} else if !isOriginal(r) {
				say("One showed %s: %s", r.Finding.ID, r.Finding.Message)
			}
		}
	}
	return shown, nil
}
