package check_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

func TestEditsAreTriedInOrderAndInGrowingBatches(t *testing.T) {
	var edits, tried []plan.Edit
	for i := range 30 {
		edits = append(edits, plan.Edit{Field: fmt.Sprint("spec.f", i)})
	}
	var batches []int
	env := check.Env{Survey: func(all ...scenario.Scenario) []*trace.Trace {
		batches = append(batches, len(all))
		return make([]*trace.Trace, len(all))
	}}
	for edit := range env.TryEdits(edits) {
		tried = append(tried, edit)
	}
	if !reflect.DeepEqual(tried, edits) || !slices.Equal(batches, []int{4, 8, 16, 2}) {
		t.Errorf("it tried %d of %d edits, in batches of %v", len(tried), len(edits), batches)
	}
}

func TestAFindingNamesTheFieldAndNotAMadeUpKey(t *testing.T) {
	subject := check.Subject{Plan: &plan.Plan{Fields: []plan.Field{{Name: "metadata.annotations"}}}}
	if got := subject.FieldAt(field.Keys("metadata", "annotations", "example.com/key")); got != "metadata.annotations" {
		t.Errorf("got %s", got)
	}
}
