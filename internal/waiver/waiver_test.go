package waiver_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/update"
	"github.com/seatrial/seatrial/internal/waiver"
)

// A row is an operator that falls short. Its waiver must excuse that if want says so, and otherwise must not.
type row struct {
	name       string
	setup      checktest.Setup
	operator   Operator
	want, says string
}

const found = "error: Service metadata.labels"

var (
	ofTier = checktest.Of(update.Check)
	// withControl also has an edit that an operator with the part notes carries out.
	withControl = checktest.Of(update.Check, checktest.TierEdit, checktest.Edit("spec.note", "tier: silver", "tier: silver, note: noted"))
	gold        = Has("tier", "gold")
)

func notes(c *Cluster) { c.Sync("ConfigMap notes", "data: {note: ?}", c.Spec("note")) }

// staleAnd never updates its Service, and also does something else at times.
func staleAnd(holds func(*Cluster) bool, parts ...Operator) Operator {
	return All(Stale, When(holds, parts...))
}

func withSchema(s checktest.Setup, schema string) checktest.Setup {
	s.Schema = schema
	return s
}

func TestWaivers(t *testing.T) {
	rows := map[string][]row{
		"our bad value": badValueRows(), "blocked": blockedRows(), "refused": refusedRows(), "half built": halfBuiltRows(),
		"described": describedRows(), "policy": policyRows(), "timer": timerRows(),
	}
	for _, w := range waiver.All {
		t.Run(w.Name, func(t *testing.T) {
			var excuses, reports bool
			for _, r := range rows[w.Name] {
				isWaived := strings.Contains(r.want, "waived: "+w.Name)
				excuses, reports = excuses || isWaived, reports || !isWaived && regexp.MustCompile(`^(error|warning): `).MatchString(r.want)
				r.setup.Test(t, r.name, r.operator, r.want, r.says)
			}
			if !excuses || !reports {
				t.Error("it needs a row in which it excuses, and one in which it must not")
			}
		})
	}
}
