package campaign

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/trial/trialtest"
)

// lacking is a [Worlds] whose operator hangs on the first of its caches that is not lent.
type lacking struct {
	permissions []string
	then        script
}

func (lacking) Size() int { return 1 }

func (l lacking) Record(_ context.Context, order trial.Order) *trial.Recording {
	return trialtest.Run(order.Case, func(w *world) {
		for _, permission := range l.permissions {
			denial := w.Deny("watch", permission)
			if denial.Lent = slices.Contains(order.Lent, permission); !denial.Lent {
				return
			}
		}
		l.then(w, order.Pace)
	})
}

func TestAMissingRuleHidesNoOtherBug(t *testing.T) {
	permissions := []string{"poddisruptionbudgets.policy", "secrets"}
	result := must(campaignOf(Options{Checks: must(check.Named("update", "rbac"))}, "tier").Run(t.Context(), lacking{permissions, stale}, unobserved{}))
	var checks []string
	for _, finding := range result.Findings {
		if checks = append(checks, finding.Check); finding.Severity != check.Error || !slices.Equal(finding.Lent, permissions) {
			t.Errorf("want an error that replays with the loans, got %+v", finding)
		}
	}
	if !slices.Equal(checks, []string{"rbac", "rbac", "update"}) || len(result.Flaky) > 0 {
		t.Errorf("got %s", trialtest.JSON(result))
	}
	if notes := strings.Join(result.Notes, " "); !strings.Contains(notes, "lacks rules for poddisruptionbudgets.policy, secrets") {
		t.Errorf("got the notes %q", notes)
	}
}

func TestNothingIsLentUnreported(t *testing.T) {
	_, err := campaignOf(Options{}, "tier").Run(t.Context(), lacking{[]string{"secrets"}, correct}, unobserved{})
	if err == nil || !strings.Contains(err.Error(), "Is its role enough") {
		t.Errorf("without the check rbac, got %v", err)
	}
}

func TestAProbeIsNotLent(t *testing.T) {
	finding := onlyFinding(t, run(t, campaignOf(Options{Checks: must(check.Named("rbac"))}, "tier"), func(w *world, pace trial.Pace) {
		w.Deny("list", "nodes")
		correct(w, pace)
	}))
	if finding.Severity != check.Warning || len(finding.Lent) > 0 {
		t.Errorf("got %+v", finding)
	}
}
