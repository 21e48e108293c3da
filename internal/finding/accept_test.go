package finding

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestAcceptMatchesSymptoms(t *testing.T) {
	for _, test := range []struct {
		name, ids          string
		counting, accepted string
		notes              int
	}{
		{"none", "", "update-a+update-b+drift-a", "", 0},
		{"a symptom leaves its sibling", "update-b", "update-a+drift-a", "update-b", 0},
		{"a symptom takes what it explains", "update-a", "update-b", "update-a+drift-a", 0},
		{"what is explained leaves its explainer", "drift-a", "update-a+update-b", "drift-a", 0},
		{"the cause takes all", "update-cause", "", "update-a+update-b+drift-a", 0},
		{"an id that matches nothing", "update-gone", "update-a+update-b+drift-a", "", 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			reasons := map[string]string{}
			for id := range strings.FieldsSeq(test.ids) {
				reasons[id] = "on purpose"
			}
			r := NewReport(&Result{Symptoms: oneCause()}, Run{Policy: project.Policy{Accept: reasons}})
			accepted := idsOf(each(r.Accepted, func(a Accepted) Finding { return a.Finding }))
			if idsOf(r.Findings) != test.counting || accepted != test.accepted || len(r.Notes) != test.notes || accepted != "" && r.Accepted[0].Reason != "on purpose" {
				t.Errorf("%q count, and %q are accepted, in %s", idsOf(r.Findings), accepted, tracetest.JSON(r))
			}
		})
	}
}
