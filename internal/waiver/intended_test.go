package waiver_test

import (
	"slices"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/drift"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func describedRows() []row {
	fixed := withSchema(ofTier, "tier: {type: string, description: The tier. It cannot be changed.}")
	return []row{
		{"the field is fixed", fixed, Stale, "waived: described", "refused: its description"},
		{"the operator tries all the same", fixed, staleAnd(Edited, invalid), rejected, ""},
		{"the description says something else", withSchema(ofTier, "tier: {type: string, description: The tier can be changed.}"), Stale, found, ""},
	}
}

func policyRows() []row {
	const waived, strategy = "waived: policy", "updateStrategy: {type: string, enum: [OnReplenish, Recreate]}"
	own, inOther := withSchema(ofTier, strategy), ofTier
	inOther.Other, inOther.OtherSchema = tracetest.Object("Template pool", "spec: {}"), strategy
	// member keeps one child with a generated name, and never updates it.
	member := func(c *Cluster) {
		if len(c.All("ConfigMap")) == 0 {
			c.Put("ConfigMap member-"+tracetest.Random(), "metadata: {generateName: member-}, data: {tier: ?}", c.Spec("tier"))
		}
	}
	recreates := Has("updateStrategy", "Recreate")
	return []row{
		{"the edit arrives under another strategy", own, staleAnd(recreates, Follows), waived, "once spec.updateStrategy of the Store is Recreate"},
		{"the strategy is another sample's", inOther, staleAnd(func(c *Cluster) bool { return c.Field("Template pool", "spec.updateStrategy") == "Recreate" }, Follows),
			waived, "of the Template is Recreate"},
		{"the edit arrives once a member is deleted", own, member, waived, "once the ConfigMap is deleted"},
		{"a child that only the edit asks for is named after a member", own, func(c *Cluster) {
			if (!Edited(c) || recreates(c)) && gold(c) && len(c.All("Service")) == 0 {
				c.Put("Service member-"+tracetest.Random(), "")
			}
			notes(c)
		}, waived, "is Recreate"},
		{"such a child stays until its member is replaced", own, func(c *Cluster) {
			if Edited(c) && recreates(c) {
				for _, old := range slices.Concat(c.All("ConfigMap"), c.All("Service")) {
					c.Remove(old)
				}
			}
			if name := "member-" + tracetest.Random(); len(c.All("ConfigMap")) == 0 {
				if c.Put("ConfigMap "+name, "metadata: {generateName: member-}"); !gold(c) {
					c.Put("Service "+name+"-web", "")
				}
			}
		}, waived, "is Recreate"},
		{"it arrives under none", own, Stale, found, ""},
		{"the strategy is not about updates", withSchema(ofTier, "backupStrategy: {type: string, enum: [Full, Incremental]}"), member, "error: ConfigMap data", ""},
		{"the schema has no strategy", ofTier, member, "error: ConfigMap data", ""},
		{"another strategy only makes no such child", own, All(notes, When(Not(recreates), When(Not(gold), Syncs("Service web", "")))), "error: Service left", ""},
	}
}

func timerRows() []row {
	const waived = "waived: timer"
	triggered := func(parts ...Operator) Operator { return On(scenario.Reconcile, parts...) }
	ofDrift, once := checktest.Of(drift.Check), When(AtFirst, Serves)
	sibling := When(Edited, Syncs("Service other", "spec: {type: NodePort}"))
	// It is the turn of the Service web only after that of some other.
	itsTurn := func(c *Cluster) bool {
		return slices.ContainsFunc(c.Step.Until, func(ref scenario.Ref) bool { return ref.Name == "web" })
	}
	anyTurn := func(c *Cluster) bool { return c.TimerFired() && !itsTurn(c) }
	return []row{
		{"children take turns in any order", ofTier, All(staleAnd(anyTurn, Follows), sibling, triggered(Follows)), waived, ""},
		{"children take many turns", ofTier, All(staleAnd(itsTurn, Follows), sibling, triggered(Follows)), waived, ""},
		{"an edit arrives on a timer", ofTier, All(staleAnd((*Cluster).TimerFired, Follows), triggered(Follows)), waived, "] passed: the operator does it by itself"},
		{"a child is repaired on a timer", ofDrift, All(once, When((*Cluster).TimerFired, Serves), triggered(Serves)), waived, ""},
		{"an edit needs a trigger", ofTier, All(Stale, triggered(Follows)), "warning: late", ""},
		{"a repair needs a trigger", ofDrift, All(once, triggered(Serves)), "warning: late", ""},
		{"the timer does something else", ofTier, All(staleAnd((*Cluster).TimerFired, Syncs("Service web", "spec: {type: NodePort}")), triggered(Follows)), "warning: late", ""},
	}
}
