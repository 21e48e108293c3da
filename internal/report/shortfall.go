package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/campaign"
	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/check"
)

// Shortfall says why the run tested too little to pass, and what to do about it.
func (r *Report) Shortfall() error {
	switch {
	case r.Summary.Interrupted:
		return errors.New("interrupted")
	case r.Summary.Lost != "":
		return fmt.Errorf("a case was lost in each of several tries, since %s; %s", r.Summary.Lost, campaign.LostAdvice)
	case r.Shard != nil: // only the merge can tell
		return nil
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
	tried := where(fields, func(c Coverage) bool { return c.Outcome != campaign.Untried })
	if len(tried) == 0 {
		outside := func(c Coverage) bool { return c.Reason == cases.OutsideFocus }
		return fmt.Errorf("no field of the spec was judged, since none was tried: %s; give it more --budget or another --focus%s",
			cmp.Or(r.Summary.Stopped, commonReason(slices.DeleteFunc(fields, outside))), advice)
	}
	return fmt.Errorf("no field of the spec was judged, of %d tried. Most often, %s; %s%s", len(tried), commonReason(tried), wayForward, advice)
}

const wayForward = "give the samples what the operator needs to build them, and see with --trace what it does"

// asksForEdits reports whether the run was to edit fields of the spec.
func (r *Report) asksForEdits() bool {
	return r.focusesOnSpec() && slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Skipped == "" && check.EditsFields(c.Name) })
}

func (r *Report) focusesOnSpec() bool {
	return len(r.Summary.Focus) == 0 || slices.ContainsFunc(r.Summary.Focus, func(name string) bool { return !campaign.IsMetadata(name) })
}

// tested reports whether a check judged anything of what it was asked to.
func (r *Report) tested(c Check) bool {
	return c.Judged > c.OfMetadata || c.Judged > 0 && !r.focusesOnSpec() ||
		slices.ContainsFunc(r.all(), func(f Finding) bool { return f.Check == c.Name })
}

func (r *Report) idleCheck() error {
	for _, c := range r.Checks {
		if c.Named && !r.tested(c) {
			reasons := slices.Compact(slices.Sorted(maps.Values(c.NotApplicable)))
			return fmt.Errorf("--checks names %s, which judged nothing: %s; mend that, or leave it out", c.Name, cmp.Or(c.Reason, strings.Join(reasons, "; ")))
		}
	}
	return nil
}

// Conclusive reports whether the run tested anything. What an operator passes
// by doing nothing is too little, unless that is all that was asked.
func (r *Report) Conclusive() bool {
	onlyPassive := !slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Skipped == "" && !check.IsPassive(c.Name) })
	return len(r.all()) > 0 || slices.ContainsFunc(r.Checks, func(c Check) bool { return r.tested(c) && (onlyPassive || !check.IsPassive(c.Name)) })
}

func (r *Report) nothingConclusive() error {
	if r.Conclusive() {
		return nil
	}
	return errors.New("no case was conclusive; the list of checks says why")
}

func (r *Report) belowFloor() error {
	if floor := r.Gate.MinCoverage; floor != nil {
		if r.percentCovered() >= *floor {
			return nil
		}
		return fmt.Errorf("%s had a judged edit, and --min-coverage asks for %d%%; the coverage says why the rest had none", r.coverageInWords(), *floor)
	}
	// No application runs in a simulated pod, so what waits for one is beyond the user's help.
	tried := where(r.specFields(), func(c Coverage) bool { return c.Outcome != campaign.Untried && c.BlockedOn == "" })
	unclear := where(tried, func(c Coverage) bool { return c.Outcome == campaign.Inconclusive })
	if 2*len(unclear) <= len(tried) {
		return nil
	}
	return fmt.Errorf("%d of the %s tried stayed inconclusive. Most often, %s; %s; or set a floor of your own, such as --min-coverage %d",
		len(unclear), count(len(tried), "field"), commonReason(unclear), wayForward, r.percentCovered())
}

func commonReason(fields []Coverage) string {
	return campaign.Commonest(each(fields, func(c Coverage) string { return c.Reason }))
}

func (c Coverage) judged() bool {
	return c.Outcome == campaign.Effect || c.Outcome == campaign.NoEffect
}

// specFields are those that count as coverage.
func (r *Report) specFields() []Coverage {
	return where(r.Coverage, func(c Coverage) bool { return !campaign.IsMetadata(c.Field) })
}

func (r *Report) covered() int { return len(where(r.specFields(), Coverage.judged)) }

// percentCovered rounds down, so that 100 means all.
func (r *Report) percentCovered() int { return 100 * r.covered() / max(1, len(r.specFields())) }

func where[T any](items []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !holds(item) })
}
