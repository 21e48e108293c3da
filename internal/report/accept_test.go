package report

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/project"
)

func TestAnAcceptedFindingIsShownAndDoesNotCount(t *testing.T) {
	result := &campaign.Result{Findings: []*campaign.Finding{
		{ID: "drift-1", Check: "drift", Severity: check.Error}, {ID: "churn-2", Check: "churn", Severity: check.Warning},
	}}
	r := New(result, Run{
		Options: campaign.Options{Checks: must(check.Named("drift", "churn"))},
		Policy:  project.Policy{Accept: map[string]string{"drift-1": "made once on purpose", "drift-3": "fixed by now"}},
	})
	if r.Count(check.Error) != 0 || r.Count(check.Warning) != 1 || len(r.Accepted) != 1 || r.Accepted[0].ID != "drift-1" {
		t.Errorf("got the findings %+v, and accepted %+v", r.Findings, r.Accepted)
	}
	for _, want := range []string{"made once on purpose", "drift-3 did not turn up"} {
		if text := strings.Join(strings.Fields(printed(r)), " "); !strings.Contains(text, want) {
			t.Errorf("no %q in %s", want, text)
		}
	}
}

func TestASkippedCheckShowsItsReasonAndTestsNothing(t *testing.T) {
	r := New(&campaign.Result{}, Run{Policy: project.Policy{Skip: map[string]string{"drift": "edits are allowed"}}})
	if text := printed(r); r.Conclusive() || !strings.Contains(text, "edits are allowed") {
		t.Errorf("conclusive is %v, and it prints %s", r.Conclusive(), text)
	}
}
