package rollback

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// judgeMistake wants the children as they were before the mistake.
func judgeMistake(env check.Env, name string, steps scenario.Scenario, t *trace.Trace) check.Verdict {
	good := compare.StateOf(t.Until(badStep))
	edit := compare.Edit{Before: compare.StateOf(t.Until(goodStep)), After: compare.StateOf(t), Fresh: []compare.State{good}}
	edit.Old, edit.New = check.Case{Steps: steps[badStep:]}.ChangedValues()
	wrong := env.Noise.Differences(edit)
	if len(wrong) > 0 { // what the good value brings may differ by chance, or be made only by a later reconcile
		edit.Fresh = append(edit.Fresh, compare.StateOf(env.Run(steps[:badStep].Then(env.Reconcile()))))
		wrong = env.Noise.Differences(edit)
	}
	// A child that stays behind does no harm to the others, and is for the check update.
	if wrong = slices.DeleteFunc(wrong, compare.Difference.IsLeft); len(wrong) > 0 {
		usual := leftByGoodValue(env, name)
		wrong = slices.DeleteFunc(wrong, func(d compare.Difference) bool {
			return slices.ContainsFunc(usual, func(u compare.Difference) bool { return u.Key == d.Key && u.Path == d.Path })
		})
	}
	if len(wrong) == 0 {
		return check.Verdict{Outcome: check.Pass, Effect: env.Noise.Affects(good, edit.Before)}
	}
	lead := wrong[0]
	return check.Violates(check.Violation{
		Symptom: "mistake stays " + lead.Ref.Kind, Severity: check.Error, Objects: check.EvidenceOf(wrong), Keys: check.KeysOf(wrong),
		Attempt: &check.Attempt{Steps: steps, Trace: t, From: goodStep, Differences: wrong},
		Message: fmt.Sprintf("A mistake in the spec is put right, and the %s never gets back to what it was.", lead.Ref.Kind),
		Fix:     "Build each child from the newest spec alone, whatever an earlier one has left. Or keep the mistake out with the schema.",
	})
}

// leftByGoodValue is what stays when a good edit of the field is undone, such as the time of the last upgrade. No mistake is to blame for that.
func leftByGoodValue(env check.Env, name string) []compare.Difference {
	i := slices.IndexFunc(env.Plan.Edits, func(edit plan.Edit) bool { return edit.Field == name })
	if i < 0 {
		return nil
	}
	edit := env.Plan.Edits[i]
	t := env.Explore(setup.ThereAndBack(edit).Then(env.Reconcile()))
	if !check.IsUsable(t) {
		return nil
	}
	return env.Noise.Unlike(compare.StateOf(t), compare.StateOf(t.Until(badStep)))
}
