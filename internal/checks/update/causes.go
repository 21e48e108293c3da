package update

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// diagnose tells the few mechanisms apart that each spoil many fields.
func diagnose(env check.Env, c check.Case, v check.Violation) (check.Cause, bool) {
	if c.Aspect == inSequence {
		return check.Cause{Name: "sequence " + c.About, Message: fmt.Sprintf("After %q, the children are not those of a fresh resource.", c.About), Fix: sequenceFix}, true
	}
	if v.Attempt == nil || len(v.Attempt.Differences) == 0 || v.Attempt.Shortfall != check.NotDone || len(v.Attempt.Rejected) > 0 || v.Attempt.Differences[0].IsImmutable() {
		return check.Cause{}, false
	}
	lead := v.Attempt.Differences[0]
	written := trace.WritesTo(lead.Ref, v.Attempt.Trace.From(editStep)...)
	_, added := c.ChangedValues()
	switch {
	case lead.IsLeft():
		return check.Cause{Name: "never prunes", Message: "The operator never prunes: children stay behind when the spec no longer asks for them.", Fix: pruneFix}, !written
	case lead.IsAbsent():
		return check.Cause{Name: "creates once", Message: "Children are made on create, and not when an edit asks for them.", Fix: createFix}, !written
	case staysBehind(lead) && isOverlay(c, lead) && arrivesBackwards(env, c, lead):
		return check.Cause{Name: "overlay stays", Message: "What an edit takes out of an override for a child stays in that child.", Fix: removeFix}, true
	case (staysBehind(lead) || len(added) == 0) && strings.HasPrefix(lead.Area, compare.PodTemplate) && arrivesBackwards(env, c, lead):
		return check.Cause{
			Name:    "merges pod template",
			Message: "The operator merges the pod template into the one that exists: what an edit adds arrives, and what it takes out stays.",
			Fix:     "Replace the template, or use server-side apply, as the kit's child.Syncer.Sync does. A test such as DeepDerivative does not see a removal.",
		}, true
	case !written && !arrivesBackwards(env, c, lead) && !anyEditUpdates(env, lead.Ref.Kind):
		return check.Cause{
			Name:    "never updates " + lead.Ref.Kind,
			Message: fmt.Sprintf("The %s is made once: no edit that was tried changes it afterwards.", lead.Ref.Kind),
			Fix:     "Apply the whole child on every reconcile, also if it exists. The kit's child.Syncer.Sync does.",
		}, true
	}
	return check.Cause{}, false
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// isOverlay reports whether the edit takes something out of a part of the spec that has the child's own layout.
func isOverlay(c check.Case, stays compare.Difference) bool {
	before, after := c.Steps.Resources()[0], c.Steps.LastResource()
	return strings.HasPrefix(stays.Area, "spec.") && slices.ContainsFunc(field.Changes(before, after), func(path field.Path) bool {
		_, kept := field.Get(after, path)
		return !kept && strings.Contains(listIndex.ReplaceAllString(path.String(), ""), "."+stays.Area)
	})
}

func arrivesBackwards(env check.Env, c check.Case, stays compare.Difference) bool {
	return backwards(env, c, func(t *trace.Trace) bool {
		before, after := compare.StateOf(t.Until(editStep))[stays.Key], compare.StateOf(t)[stays.Key]
		return before != nil && after != nil &&
			slices.ContainsFunc(env.Noise.Changes(stays.Key, before.Leaves(), after.Leaves()), func(d compare.Difference) bool { return d.Area == stays.Area })
	})
}

// onlyAddsKeys tells a label or an annotation that is merged and never removed from one that is not updated at all.
// One helper mostly merges them for every kind of child, so that is one symptom.
func onlyAddsKeys(env check.Env, c check.Case, stays compare.Difference) bool {
	if stays.Want != nil || !strings.HasSuffix(stays.Area, "metadata.labels") && !strings.HasSuffix(stays.Area, "metadata.annotations") {
		return false
	}
	return backwards(env, c, func(t *trace.Trace) bool {
		child := compare.StateOf(t)[stays.Key]
		return child != nil && child.Leaves()[stays.Path].Value != nil
	})
}

// backwards reports whether the edit arrives if it is made the other way round.
func backwards(env check.Env, c check.Case, arrives func(*trace.Trace) bool) bool {
	back := scenario.Scenario{c.Steps[editStep], c.Steps[0], scenario.OneMoreChance()}
	return arrives(env.Explore(back)) || arrives(env.Run(back))
}

// anyEditUpdates reports whether the operator is ever seen to change a child of this kind.
func anyEditUpdates(env check.Env, kind string) bool {
	const mostTries = 24
	for _, edit := range setup.WorkingEdits(env) {
		if slices.ContainsFunc(edit.Changed, func(key compare.Key) bool { return key.Kind == kind }) {
			return true
		}
	}
	for _, t := range env.TryEdits(env.Controls[:min(mostTries, len(env.Controls))]) {
		if slices.ContainsFunc(objects.Updates(t, editStep), func(u objects.Update) bool { return u.Kind == kind }) {
			return true
		}
	}
	return false
}
