package checktest_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/update"
	"github.com/seatrial/seatrial/internal/checks/upgrade"
	"github.com/seatrial/seatrial/internal/plan"
)

func TestSummary(t *testing.T) {
	inferred := checktest.Setup{Check: update.Check, Spec: "tier: silver"}
	inferred.Test(t, "a pass", Follows, "passed")
	inferred.Test(t, "a symptom", Stale, "error: Service metadata.labels", "got silver")
	inferred.Test(t, "an outcome", All(Stale, When(IsEdit, Crashes)), "inconclusive", "crashed")
	inferred.Test(t, "an operator that does nothing", All(), "untestable", "changes nothing")

	described := checktest.Setup{Check: update.Check, Schema: "tier: {type: string, description: Immutable.}"}
	described.Test(t, "a waiver", Stale, "waived: described")

	edited := checktest.Setup{Check: update.Check, Edits: []plan.Edit{checktest.Edit("spec.tier", "tier: silver", "tier: gold")}}
	edited.Test(t, "a given edit", Stale, "error: Service metadata.labels", "want gold, got silver")

	checktest.Setup{Check: upgrade.Check}.Test(t, "a check that does not apply", Follows, "skipped", "no previous release")
}
