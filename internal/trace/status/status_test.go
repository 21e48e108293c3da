package status

import (
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/field"
)

func TestConditionsAndReadinessAreFoundWhereverTheyStand(t *testing.T) {
	for name, test := range map[string]struct {
		status, condition string
		reports           []string
	}{
		"at the top": {`{"conditions": [{"type": "Ready", "status": "True"}]}`, "status.conditions[type=Ready].status", []string{"status.conditions[type=Ready].status"}},
		"an object with prefixed keys": {
			`{"node": {"nodeConditionType": "AllReady", "nodeConditionStatus": "True"}}`, "status.node.nodeConditionStatus", []string{"status.node.nodeConditionStatus"},
		},
		"in the members of a list": {
			`{"parents": [{"ready": true, "conditions": [{"type": "Ready", "status": "True"}]}]}`, "status.parents[].conditions[type=Ready].status", nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			resource := field.Decode([]byte(`{"status": ` + test.status + `}`))
			if got := Conditions(resource); len(got) != 1 || got[0].Path != test.condition {
				t.Errorf("got the conditions %#v, want one at %s", got, test.condition)
			}
			var paths []string
			for _, report := range ReadinessOf(resource) {
				paths = append(paths, report.Path)
			}
			if !slices.Equal(paths, test.reports) {
				t.Errorf("got readiness at %v, want %v", paths, test.reports)
			}
		})
	}
}
