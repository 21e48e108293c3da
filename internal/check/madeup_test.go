package check

import (
	"testing"

	"github.com/seatrial/seatrial/internal/cases"
)

func TestAnInvalidChildThatNoValueOfOursExplains(t *testing.T) {
	const rejection = `StatefulSet.apps "db" is invalid: spec.volumeClaimTemplates[0].spec.accessModes: Required value`
	rejected := func(w *world) { w.Invalid("StatefulSet db", rejection) }
	for name, test := range map[string]struct {
		withoutClaim operator
		want         string
	}{
		"it does without": {func(w *world) { w.Put("StatefulSet db", "") }, "pass"},
		"it makes one up": {rejected, "error: nothing tells the user: " + rejection},
		"it says no": {func(w *world) {
			rejected(w)
			w.Status("conditions: [{type: Ready, status: 'False', reason: ClaimMissing}]")
		}, "refused: ClaimMissing"},
	} {
		t.Run(name, func(t *testing.T) {
			lab := labOf(func(w *world) {
				if w.Spec("storage.claim") == nil {
					test.withoutClaim(w)
				} else {
					w.Put("StatefulSet db", "")
				}
			}, store("storage: {claim: {size: 1Gi}}"))
			lab.Plan.Sparse = []cases.Sparse{
				{Field: "spec.storage", Resource: store("storage: {}"), OnlyLacks: true},
				{Field: "spec.tls", Resource: store("storage: {claim: {size: 1Gi}}, tls: {}")},
			}
			experiments, _ := value.Plan(lab)
			if len(experiments) != 1 {
				t.Fatalf("got %+v", experiments)
			}
			expect(t, value.Judge(lab, experiments[0]), test.want)
		})
	}
}
