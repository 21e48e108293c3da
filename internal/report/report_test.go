package report

import (
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/plan"
)

const (
	frozenFinding  = "testdata/v1/findings/value-1a2b3c4d.yaml"
	frozenBaseline = "testdata/v1/baseline.yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// example is the run that the report of version 1 under testdata tells of.
func example() *finding.Report {
	return finding.NewReport(&finding.Result{
		Cases: 9, Refused: 2, Inconclusive: 1, Spent: finding.Spent{Busy: 1250 * time.Millisecond}, Stopped: "the budget ran out",
		Tallies: map[string]finding.Tally{"update": {Cases: 9, Judged: 6, Refused: 2, Inconclusive: 1}},
		Blocked: []finding.Blocked{{Kind: "Store", Name: "shop", Addresses: []string{"shop-client:2181"}}},
		Skipped: []finding.Skipped{{Check: "ready", Kind: "Store", Reason: "it reports no readiness"}},
		Flaky:   []finding.Flaky{{Check: "update", Kind: "Store", Field: "spec.note", Message: "It came late."}},
		Coverage: []finding.Coverage{
			{Kind: "Store", Field: "spec.tier", Outcome: finding.Effect},
			{Kind: "Store", Field: "spec.size", Outcome: finding.Refused, Reason: "it is immutable"},
		},
		Symptoms: []finding.Symptom{{
			ID: "update-1a2b3c4d", Check: "update", Severity: check.Error, Kind: "Store", Message: "An edit never arrives.", Fix: "Carry it over.",
			Fields: []string{"spec.tier"}, Steps: []string{"create the sample"}, Log: []string{"reconciled"},
			Objects: []finding.Object{{Kind: "Service", Namespace: "default", Name: "web", Path: "metadata.labels.tier", Want: "gold"}},
		}},
	}, finding.Run{
		Checks: must(checks.Named("update", "ready")), Cases: plan.Options{Seed: 7},
		Workers: 2, Wall: 4500 * time.Millisecond, Notes: []string{"The manifests have no Deployment."},
	})
}

// explained has a finding with two symptoms and all that explains one, two waivers, and cases.
func explained() *finding.Report {
	cause := finding.Cause{ID: "update-cccccccc", Message: "It never prunes.", Fix: "Prune."}
	return finding.NewReport(&finding.Result{
		Symptoms: []finding.Symptom{
			{
				ID: "update-aaaaaaaa", Check: "update", Severity: check.Error, Cause: cause, Fields: []string{"spec.a"}, Message: "The Job stays.",
				LastError: "quota exceeded", Status: []string{"Ready=False: Stuck"}, AlsoOn: []string{"Job second"}, Log: []string{"reconciled"},
			},
			{ID: "update-bbbbbbbb", Check: "update", Severity: check.Error, Cause: cause, Fields: []string{"spec.b"}, Message: "The Service stays."},
		},
		Coverage: []finding.Coverage{{Kind: "Store", Field: "spec.a", Outcome: finding.Effect}},
		Waived: []finding.Waived{
			{Waiver: "refused", Check: "update", Field: "spec.c", Evidence: "it says TooSmall"},
			{Waiver: "refused", Check: "update", Field: "spec.d", Evidence: "it says TooLarge"},
			{Waiver: timerWaiver, Check: "drift", Message: "It is repaired late.", Evidence: "it took 12s"},
		},
		Results: []finding.CaseResult{
			{ID: "1", Check: "update", Field: "spec.b", Verdict: "failed", Reason: "The Service stays.", Symptom: "update-bbbbbbbb", Steps: []string{"edit it"}},
			{ID: "2", Check: "update", Field: "spec.e", Verdict: "inconclusive", Reason: "it never converged"},
		},
	}, finding.Run{Checks: must(checks.Named("update"))})
}
