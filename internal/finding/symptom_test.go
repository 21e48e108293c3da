package finding

import (
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
)

func TestTheIDsInTheManualNeverChange(t *testing.T) {
	for name, want := range map[string]string{
		"CronJob left": "update-6f6478ab", "Service left": "update-d06ca9b3", "never prunes": "update-06574049", "Service metadata.annotations": "update-9925f84e",
	} {
		if got := ID("update", "Depot.flawed.example.com", check.Error, name); got != want {
			t.Errorf("%q has the id %s, want %s", name, got, want)
		}
	}
}

func TestABaselineCanHoldTheIDsOfEveryCheck(t *testing.T) {
	for _, name := range checks.Names() {
		if id := ID(name, "", check.Error, "any"); !wellFormedID.MatchString(id) {
			t.Errorf("a baseline and a merge would refuse the id %s; name the check with the letters a to z alone", id)
		}
	}
}
