package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// onlyAddsKeys tells a label or an annotation that is merged and never removed from one that is not updated at all.
// One helper mostly merges them for every kind of child, so that is one cause.
func (l Lab) onlyAddsKeys(e Experiment, stays compare.Difference) bool {
	if stays.Want != nil || !strings.HasSuffix(stays.Area, "metadata.labels") && !strings.HasSuffix(stays.Area, "metadata.annotations") {
		return false
	}
	return l.backwards(e, func(recording *trial.Recording) bool {
		child := compare.StateOf(recording)[stays.Key]
		return child != nil && child.Leaves()[stays.Path].Value != nil
	})
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// onlyAddsOverlay does the same for a part of the spec that has the child's own layout.
// Such a part is laid over the child as a whole, so all of its fields that stay have one cause.
func (l Lab) onlyAddsOverlay(e Experiment, stays compare.Difference) bool {
	if stays.Want != nil && !stays.Defaulted || !strings.HasPrefix(stays.Area, "spec.") || immutable[stays.Ref.Kind+" "+stays.Area] {
		return false
	}
	takesOut := slices.ContainsFunc(field.Changes(e.resources()[0], e.last()), func(path field.Path) bool {
		_, kept := field.Get(e.last(), path)
		return !kept && strings.Contains(listIndex.ReplaceAllString(path.String(), ""), "."+stays.Area)
	})
	return takesOut && l.backwards(e, func(recording *trial.Recording) bool {
		before, after := compare.StateOf(recording.Until(1))[stays.Key], compare.StateOf(recording)[stays.Key]
		return before != nil && after != nil &&
			slices.ContainsFunc(l.Noise.Changes(stays.Key, before.Leaves(), after.Leaves()), func(d compare.Difference) bool { return d.Area == stays.Area })
	})
}

// backwards reports whether the edit arrives if it is made the other way round.
func (l Lab) backwards(e Experiment, arrives func(*trial.Recording) bool) bool {
	if !e.IsEdit() {
		return false
	}
	back := trial.Case{e.Steps[1], e.Steps[0]}
	return arrives(l.Quick(back)[0]) || l.confirming() && arrives(l.record(l.thorough(back)))
}
