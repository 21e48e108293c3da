package waiver_test

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/update"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

func refusedRows() []row {
	const waived = "waived: refused"
	condition := func(body string) Operator { return Says("conditions: [{" + body + "}]") }
	refusal := condition("type: Ready, status: 'False', reason: Refused, message: the tier is fixed")
	warning := Warns("Kept", "the tier is fixed")
	atGeneration := func(generation int) Operator {
		return condition(fmt.Sprint("type: Ready, status: 'False', reason: Refused, observedGeneration: ", generation))
	}
	doesTheRest := func(c *Cluster) { c.Sync("ConfigMap c", "data: {tier: ?}", c.Spec("tier")) }
	fromNoTier := ofTier
	fromNoTier.Spec = "size: 1"
	hasTier, hasNote := Not(Has("tier", nil)), Not(Has("note", nil))
	withNote := checktest.Of(update.Check, checktest.Edit("spec.tier", "tier: silver, note: noted", "tier: gold, note: noted"))
	// inVariant makes that edit in a variant of a sample that has neither field.
	inVariant, variantEdit := checktest.Setup{Check: update.Check, Spec: "size: 1", Edits: withNote.Edits}, check.EditCase(withNote.Edits[0])
	variantEdit.Start = field.Encode(withNote.Edits[0].Before)
	inVariant.Cases = []check.Case{variantEdit}
	// takesSilver leaves out any other tier on a create, and keeps the last good one on an edit.
	takesSilver := All(Syncs("Service web", ""), When(Not(gold), Follows), When(gold, condition("type: Degraded, status: 'True', reason: UnknownTier")))
	// lately has every warning come after many retries, so that only a confirmation waits for it.
	lately := func(s checktest.Setup) checktest.Setup {
		s.Spoil = func(order protocol.Order, t *trace.Trace) {
			for i, step := range t.Steps {
				if !order.Pace.NewProcess {
					t.Steps[i].Versions = slices.DeleteFunc(step.Versions, func(v trace.Version) bool { return v.Ref.Kind == "Event" })
				}
			}
		}
		return s
	}
	// unlucky is lately, where a control's step also ends before the last retry.
	unlucky := withControl
	unlucky.Spoil = func(order protocol.Order, t *trace.Trace) {
		order.Pace.NewProcess = order.Pace.NewProcess && order.Scenario[len(order.Scenario)-1].Trigger != scenario.Restart
		lately(unlucky).Spoil(order, t)
	}
	// slowStatus has the status written so late too.
	slowStatus := withControl
	slowStatus.Spoil = func(order protocol.Order, t *trace.Trace) {
		for i, step := range t.Steps {
			if !order.Pace.NewProcess {
				t.Steps[i].Versions = slices.DeleteFunc(step.Versions, func(v trace.Version) bool { return v.Status && v.Writer == trace.Operator })
			}
		}
	}
	restarted := func(c *Cluster) bool {
		return c.Step.Verb == scenario.Reconcile && (c.Step.Trigger == "" || c.Step.Trigger == scenario.Restart)
	}
	return []row{
		{"in a condition", ofTier, staleAnd(Edited, refusal), waived, "the tier is fixed"},
		{"in any words", ofTier, staleAnd(Edited, condition("type: Degraded, status: 'True', reason: TierChangeIgnored, message: recreate the store")), waived, ""},
		{"in a phase", ofTier, staleAnd(Edited, Says("phase: Failed")), waived, "status.phase"},
		{"in one word", ofTier, staleAnd(Edited, Says("lastError: TierIsFixed")), waived, "TierIsFixed"},
		{"in a warning", ofTier, staleAnd(Edited, warning), waived, "the tier is fixed"},
		{"in a warning that takes many retries", lately(withControl), All(notes, staleAnd(gold, warning)), waived, "the tier is fixed"},
		{"in such a warning that only the attempt waits for", unlucky, All(notes, staleAnd(gold, warning)), waived, "the tier is fixed"},
		{"in a condition that takes many retries", slowStatus, All(notes, staleAnd(Edited, When(gold, refusal))), waived, "the tier is fixed"},
		{"in a warning once for each generation, with nothing done", ofTier, staleAnd(IsEdit, warning), waived, ""},
		{"in a condition about this generation", ofTier, staleAnd(Edited, atGeneration(2)), waived, ""},
		{"a value that a fresh resource does not get either", ofTier, takesSilver, waived, "UnknownTier"},
		{"a warning from before the edit that comes again", fromNoTier, staleAnd(Not(Has("tier", nil)), func(c *Cluster) {
			c.Warn("Kept", fmt.Sprint("the tier stays at generation ", c.Field(Shop, "metadata.generation")))
		}), waived, ""},
		{"a warning that the sample gets for having the field", ofTier, staleAnd(hasTier, warning), waived, "the tier is fixed"},
		{"that, in a variant where another field brings it too", inVariant, staleAnd(func(c *Cluster) bool { return hasTier(c) || hasNote(c) }, warning), waived, ""},

		{"a warning from before the edit alone", fromNoTier, staleAnd(Has("tier", "silver"), warning), found, ""},
		{"a condition about an old generation", ofTier, staleAnd(Edited, atGeneration(1)), found, ""},
		{"a condition that the sample has too", ofTier, All(Stale, refusal), found, ""},
		{"a condition that an edit which works gets too", withControl, All(notes, staleAnd(Edited, condition("type: Failed, status: 'False'"))), found, ""},
		{"a late warning that an edit which works gets too", lately(withControl), All(notes, staleAnd(Edited, warning)), found, ""},
		{"a late warning that any restart brings", lately(withControl), All(notes, staleAnd(restarted, warning)), found, ""},
		{"that, with no edit that works", lately(ofTier), staleAnd(restarted, warning), found, ""},
		{"a condition that passes", ofTier, All(Stale, condition("type: Ready, status: 'True'"), When(IsEdit, refusal)), found, ""},
		{"a condition that slow pods bring", ofTier, staleAnd(func(c *Cluster) bool { return Edited(c) || c.Step.Hold.What == scenario.Pods }, refusal), found, ""},
		{"the word error, though a fresh resource gets the value", ofTier, staleAnd(gold, Says("note: log level is error")), found, ""},
		{"a normal event", ofTier, staleAnd(Edited, func(c *Cluster) { c.Event(Shop, "Normal", "Updated", "") }), found, ""},
		{"a warning about another object", ofTier, staleAnd(Edited, func(c *Cluster) { c.Event("Service web", "Warning", "Kept", "") }), found, ""},
		{"a warning about a conflict", ofTier, staleAnd(Edited, Warns("UpdateFailed", "the object has been modified")), found, ""},
		{"a warning that passes after each create", ofTier, staleAnd(AtFirst, Warns("GetFail", "not found")), found, ""},
		{"a warning that passes, beside other work", ofTier, All(doesTheRest, staleAnd(IsEdit, Warns("GetFail", "not found"))), found, ""},
		{"a warning that the sample gets too", ofTier, All(Stale, Warns("NoQuorum", "wait a term")), found, ""},
		{"that, for having another field", withNote, staleAnd(hasNote, warning), found, ""},
		{"that, in a variant", inVariant, staleAnd(hasNote, warning), found, ""},
		{"that, for a child which the field makes", ofTier, staleAnd(hasTier, Syncs("ConfigMap c", ""), warning), found, ""},
		{"a warning that the sample gets after a trigger", ofTier, staleAnd(Later, Warns("NoQuorum", "wait a term")), found, ""},
		{"such a warning, and a dial", ofTier, staleAnd(Later, Warns("NoQuorum", "wait a term"), Dials), "waived: blocked", "shop-client:2181"},
	}
}
