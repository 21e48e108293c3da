package finding

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks"
	"github.com/seatrial/seatrial/internal/plan"
)

// Shortfall says why the run tested too little to pass, and what to do about it.
func (r *Report) Shortfall() error {
	switch {
	case r.Summary.Interrupted:
		return errors.New("interrupted")
	case r.Summary.Misconfigured != "":
		return errors.New(r.Summary.Misconfigured)
	case r.Summary.Lost != "" && r.Summary.FromRecording:
		return fmt.Errorf("a case could not be judged, since %s; record it again with this seatrial: seatrial run --record DIR", r.Summary.Lost)
	case r.Summary.Lost != "":
		return fmt.Errorf("a case was lost in each of several tries, since %s; %s", r.Summary.Lost, LostAdvice)
	case r.Shard != nil: // only the merge can tell
		return nil
	case r.Summary.Selected: // the change may reach no edit, and no case of some check
		return cmp.Or(r.nothingConclusive(), r.belowFloor())
	}
	return cmp.Or(r.noFieldJudged(), r.idleCheck(), r.nothingConclusive(), r.belowFloor())
}

func (r *Report) noFieldJudged() error {
	fields := r.specFields()
	if !r.asksForEdits() || slices.ContainsFunc(fields, Coverage.judged) {
		return nil
	}
	const advice = "; or test the resource as a whole, with --checks such as drift,deletion,restart"
	if len(fields) == 0 {
		return errors.New("no field of the spec was judged, since its schema has none; give the CRD's spec its properties" + advice)
	}
	tried := where(fields, func(c Coverage) bool { return c.Outcome != Untried })
	if len(tried) == 0 {
		outside := func(c Coverage) bool { return c.Reason == plan.OutsideFocus }
		return fmt.Errorf("no field of the spec was judged, since none was tried: %s; give it more --budget or another --focus%s",
			cmp.Or(r.Summary.Stopped, commonReason(slices.DeleteFunc(fields, outside))), advice)
	}
	return fmt.Errorf("no field of the spec was judged, of %d tried. Most often, %s; %s%s", len(tried), commonReason(tried), wayForward, advice)
}

const wayForward = "give the samples what the operator needs to build them, and see with --trace what it does"

// asksForEdits reports whether the run was to edit fields of the spec.
func (r *Report) asksForEdits() bool {
	return r.focusesOnSpec() && slices.ContainsFunc(r.Checks, func(c Check) bool {
		return c.Skipped == "" && c.definition().Scope == check.EachField
	})
}

func (r *Report) focusesOnSpec() bool {
	return len(r.Summary.Focus) == 0 || slices.ContainsFunc(r.Summary.Focus, func(name string) bool { return !IsMetadata(name) })
}

// Tested reports whether a check judged anything of what it was asked to.
func (r *Report) Tested(c Check) bool {
	return c.Judged > c.OfMetadata || c.Judged > 0 && !r.focusesOnSpec() ||
		slices.ContainsFunc(r.allSymptoms(), func(s Symptom) bool { return s.Check == c.Name })
}

func (r *Report) idleCheck() error {
	for _, c := range r.Checks {
		if c.Named && !r.Tested(c) {
			reasons := slices.Compact(slices.Sorted(maps.Values(c.NotApplicable)))
			return fmt.Errorf("--checks names %s, which judged nothing: %s; mend that, or leave it out", c.Name, cmp.Or(c.Reason, strings.Join(reasons, "; ")))
		}
	}
	return nil
}

// Conclusive reports whether the run tested anything. What an operator passes
// by doing nothing is too little, unless that is all that was asked.
func (r *Report) Conclusive() bool {
	onlyPassive := !slices.ContainsFunc(r.Checks, func(c Check) bool {
		return c.Skipped == "" && !c.definition().Passive
	})
	return len(r.AllFindings()) > 0 || slices.ContainsFunc(r.Checks, func(c Check) bool {
		return r.Tested(c) && (onlyPassive || !c.definition().Passive)
	})
}

func (r *Report) nothingConclusive() error {
	if r.Conclusive() {
		return nil
	}
	return errors.New("no case was conclusive; the list of checks says why")
}

func (r *Report) belowFloor() error {
	if floor := r.Gate.MinCoverage; floor != nil {
		if r.percentCovered() >= *floor || r.Summary.Selected && len(r.specFields()) == 0 {
			return nil
		}
		return fmt.Errorf("%s had a judged edit, and --min-coverage asks for %d%%; the coverage says why the rest had none", r.CoverageInWords(), *floor)
	}
	// No application runs in a simulated pod, so what waits for one is beyond the user's help.
	tried := where(r.specFields(), func(c Coverage) bool { return c.Outcome != Untried && c.BlockedOn == "" })
	unclear := where(tried, func(c Coverage) bool { return c.Outcome == Inconclusive })
	if 2*len(unclear) <= len(tried) {
		return nil
	}
	return fmt.Errorf("%d of the %d fields tried stayed inconclusive. Most often, %s; %s; or set a floor of your own, such as --min-coverage %d",
		len(unclear), len(tried), commonReason(unclear), wayForward, r.percentCovered())
}

func commonReason(fields []Coverage) string {
	return Commonest(each(fields, func(c Coverage) string { return c.Reason }))
}

func (c Coverage) judged() bool {
	return c.Outcome == Effect || c.Outcome == NoEffect
}

// specFields are those that count as coverage.
func (r *Report) specFields() []Coverage {
	return where(r.Coverage, func(c Coverage) bool { return !IsMetadata(c.Field) && (c.Outcome != Untried || !r.Summary.Selected) })
}

func (r *Report) covered() int { return len(where(r.specFields(), Coverage.judged)) }

// percentCovered rounds down, so that 100 means all.
func (r *Report) percentCovered() int { return 100 * r.covered() / max(1, len(r.specFields())) }

// CoverageInWords is like "3 of 4 fields (75%)".
func (r *Report) CoverageInWords() string {
	total, noun := len(r.specFields()), "fields"
	if total == 1 {
		noun = "field"
	}
	return fmt.Sprintf("%d of %d %s (%d%%)", r.covered(), total, noun, r.percentCovered())
}

// definition is zero for a check that this release does not have.
func (c Check) definition() check.Check {
	if named, err := checks.Named(c.Name); err == nil {
		return *named[0]
	}
	return check.Check{}
}
