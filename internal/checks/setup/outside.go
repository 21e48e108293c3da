package setup

import (
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// OutsideEdit is one for which the operator writes to a service.
func OutsideEdit(env check.Env) (_ plan.Edit, found bool) {
	const mostTries = 16
	isWrite := func(r trace.Request) bool { return r.Outside && r.Changed }
	if !trace.AnyRequest(env.Baseline.Steps, isWrite) {
		return plan.Edit{}, false
	}
	edits := slices.DeleteFunc(env.KnownEdits(), func(edit plan.Edit) bool { return strings.HasPrefix(edit.Field, "metadata") })
	for edit, t := range env.TryEdits(edits[:min(mostTries, len(edits))]) {
		if env.CarriedOut(t) && trace.AnyRequest(t.From(1), isWrite) {
			return edit, true
		}
	}
	return plan.Edit{}, false
}

// IsNamedBySpec reports whether an observer's entry has a value of the sample's spec in its name.
// A resource of another name with the same spec then gets that entry by our doing.
func IsNamedBySpec(env check.Env, ref scenario.Ref) bool {
	const distinctive = 3
	for path, value := range field.Leaves(env.Sample) {
		if text, _ := value.(string); ref.IsObserved() && path[0].Key == "spec" && len(text) >= distinctive && strings.Contains(ref.Name, text) {
			return true
		}
	}
	return false
}
