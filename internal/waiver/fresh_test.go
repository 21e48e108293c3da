package waiver_test

import (
	"slices"

	"github.com/seatrial/seatrial/internal/checks/checktest"
	. "github.com/seatrial/seatrial/internal/checks/checktest/script"
	"github.com/seatrial/seatrial/internal/checks/update"
)

func invalid(c *Cluster) { c.Invalid("Service web", "spec.clusterIP", "field is immutable") }

const rejected = "error: services rejected spec.clusterIP"

func badValueRows() []row {
	return []row{
		{"a fresh child is rejected too", ofTier, staleAnd(gold, invalid), "waived: our bad value", "refused: the value is not valid in a child"},
		{"only the update is rejected", ofTier, staleAnd(Edited, invalid), rejected, "rejects the operator's update, and nothing tells the user"},
		{"another child is rejected, and only in a create", ofTier, staleAnd(func(c *Cluster) bool { return gold(c) && !Edited(c) }, func(c *Cluster) {
			c.Invalid("ConfigMap other", "data", "too long")
		}), found, ""},
		{"the sample has that rejection too", ofTier, All(Stale, invalid), rejected, ""},
	}
}

func halfBuiltRows() []row {
	const waived = "waived: half built"
	fresh := func(c *Cluster) bool { return gold(c) && !Edited(c) }
	setting := func(name string, isReference bool) checktest.Setup {
		edit := checktest.Edit("spec."+name, "tier: silver", "tier: silver, "+name+": true")
		edit.Reference = isReference
		return checktest.Of(update.Check, edit, withControl.Edits[1])
	}
	unless := func(name string, parts ...Operator) Operator {
		return All(Syncs("ConfigMap base", ""), When(Not(Has(name, true)), parts...))
	}
	// inTurn updates only its first workload, whose pods start if they do.
	inTurn := func(podsStart func(*Cluster) bool) Operator {
		return func(c *Cluster) {
			const template = "spec: {template: {spec: {serviceAccountName: ?}}}"
			c.Sync("StatefulSet first", template, c.Spec("tier"))
			c.PutOnce("StatefulSet second", template, c.Spec("tier"))
			if podsStart(c) {
				c.Roll("StatefulSet first")
			}
		}
	}
	fromGold := checktest.Of(update.Check, checktest.Edit("spec.tier", "tier: gold", "tier: silver"))
	fromGold.Spec = "tier: silver"
	behindFirst := func(updates bool) Operator {
		return func(c *Cluster) {
			if updates || !Edited(c) {
				c.Sync("StatefulSet first", "spec: {template: {spec: {serviceAccountName: ?}}}", c.Spec("tier"))
			}
			if Exists(c) && !Edited(c) && !gold(c) {
				c.Roll("StatefulSet first")
				c.Sync("Service web", "")
			}
		}
	}
	const secondIsStale = "error: StatefulSet spec.template.spec.serviceAccountName"
	const all = "tier: silver, a: a, b: b, c: c"
	ofFour := checktest.Of(update.Check, checktest.Edit("spec.tier", all, "tier: gold, a: a, b: b, c: c"), checktest.Edit("spec.a", all, "tier: silver, a: x, b: b, c: c"),
		checktest.Edit("spec.b", all, "tier: silver, a: a, b: x, c: c"), checktest.Edit("spec.c", all, "tier: silver, a: a, b: b, c: x"))
	// updating has all four fields in its workload, and follows the edits of some.
	updating := func(phase string, followed ...string) Operator {
		return All(Says("phase: "+phase), func(c *Cluster) {
			var values []any
			for _, name := range []string{"tier", "a", "b", "c"} {
				value := c.Field("StatefulSet db", "spec.template.spec.nodeSelector."+name)
				if value == nil || slices.Contains(followed, name) {
					value = c.Spec(name)
				}
				values = append(values, value)
			}
			c.Sync("StatefulSet db", "spec: {template: {spec: {nodeSelector: {tier: ?, a: ?, b: ?, c: ?}}}}", values...)
		})
	}
	const selectorIsStale = "error: StatefulSet spec.template.spec.nodeSelector"
	return []row{
		{"it waits for its application without a dial", ofFour, updating("Pending"), waived, "holds back most edits of the StatefulSet"},
		{"meanwhile it lets an urgent edit through", ofFour, updating("Pending", "c"), waived, ""},
		{"meanwhile it lets most edits through", ofFour, updating("Pending", "a", "b", "c"), selectorIsStale, ""},
		{"it says that it is done", ofFour, updating("Running", "c"), selectorIsStale, ""},
		{"a workload waits behind one whose pods cannot run", ofTier, inTurn(Not(gold)), waived, "the pods of the StatefulSet first cannot run"},
		{"a child waits behind pods that were stuck before the edit", fromGold, behindFirst(true), waived, "from before the edit the pods of the StatefulSet first"},
		{"the edit does not reach those pods' workload either", fromGold, behindFirst(false), "error: Service absent", ""},
		{"the first one's pods do run", ofTier, inTurn(func(*Cluster) bool { return true }), secondIsStale, ""},
		{"the sample's pods do not run either", ofTier, inTurn(func(*Cluster) bool { return false }), secondIsStale, ""},
		{"the fresh one keeps failing", ofTier, staleAnd(fresh, Fails("no gold")), waived, "too: no gold"},
		{"it fails only after it has written the child", ofTier, All(staleAnd(gold, Fails("no gold")), When(Edited, Syncs("Service web", "spec: {type: ClusterIP}"))), found, ""},
		{"the fresh one fails once", ofTier, staleAnd(fresh, When(AtFirst, Logs(`level=error error="no gold"`))), found, ""},
		{"the sample fails alike", ofTier, All(Stale, Fails("no metrics")), found, ""},
		{"paused", setting("paused", false), unless("paused", Follows, notes), waived, "as if it were paused"},
		{"paused before anything is made", setting("paused", false), When(Not(Has("paused", true)), Follows, notes), waived, "nothing to compare with"},
		{"only named like a pause", setting("paused", false), All(unless("paused", Follows), notes), "error: Service left", ""},
		{"a child that the spec switches off", setting("headless", false), All(unless("headless", Follows), notes), "error: Service left", "The Service stays behind"},
		{"a reference", setting("tlsSecret", true), All(unless("tlsSecret", Follows), notes), waived, "may name something that does not exist"},
	}
}
