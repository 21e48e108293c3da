package invariant_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/drift"
	"github.com/seatrial/seatrial/internal/checks/invariant"
	"github.com/seatrial/seatrial/internal/checks/restart"
	"github.com/seatrial/seatrial/internal/rule"
)

func with(text string, also ...*check.Check) checktest.Setup {
	s := checktest.Of(invariant.Check)
	s.Invariants, s.Also = []rule.Invariant{{Name: "tier", Rule: text}}, also
	return s
}

const labelled = "children.all(c, c.metadata.labels.tier == self.spec.tier)"

func TestAnInvariantMeetsEachEdit(t *testing.T) {
	with(labelled).Test(t, "it holds", Follows, "passed")
	with(labelled).Test(t, "an edit breaks it", Stale, "error: tier", "does not hold", "got silver", "got gold")
	with("self.spec.tier == 'gold'").Test(t, "the sample breaks it", Follows, "error: tier", "fields: []")
	checktest.Of(invariant.Check).Test(t, "there is none", Follows, "skipped", "no invariants")
}

func TestAnInvariantMeetsTheFaultsOfOtherChecks(t *testing.T) {
	inPairs := When(Exists, func(c *Cluster) {
		if c.Get("Service web") == nil {
			c.Own(Shop, "Service web", "")
			c.Own(Shop, "Service admin", "")
		}
	})
	with("size(children) == 2").Test(t, "undisturbed", inPairs, "passed")
	with("size(children) == 2", restart.Check).Test(t, "after a crash", inPairs, "error: tier; error: Service absent")
}

func TestAnEditByHandIsLeftToDrift(t *testing.T) {
	once := When(Exists, func(c *Cluster) {
		if c.Field(Shop, "status.phase") == nil {
			All(Serves, Says("phase: Ready"))(c)
		}
	})
	if got := with("size(children) == 1", drift.Check).Run(t, once).Summary(); slices.Contains(got, "error: tier") || slices.Contains(got, "passed") {
		t.Errorf("got %v, want only what drift finds", got)
	}
}

func TestARuleThatNeverAppliesIsVacuous(t *testing.T) {
	for _, text := range []string{"children.filter(c, c.kind == 'Ingress').all(c, false)", "!has(self.spec.tls) || false", "self.spec.teir == 'x'"} {
		result := with(text).Run(t, Follows)
		if result.Expect(t, "skipped"); !strings.Contains(strings.Join(result.Notes, " "), `"tier" is vacuous`) {
			t.Errorf("%s has the notes %q", text, result.Notes)
		}
	}
}

func TestACostlyRuleKeepsTheRunFromPassing(t *testing.T) {
	const hundred = "lists.range(100)"
	result := with(hundred+".all(a, "+hundred+".all(b, "+hundred+".all(c, "+hundred+".all(d, a + b + c + d >= 0))))").Run(t, Follows)
	if !strings.Contains(result.Misconfigured, "cost") {
		t.Errorf("got %q:\n%s", result.Misconfigured, result.Text())
	}
}
