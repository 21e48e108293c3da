package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
)

// result masks its texts only now, since a value may have reached a Secret only after it was quoted.
func (r *Runner) result() *finding.Result {
	var jobs []*job
	for _, t := range r.tasks() {
		if t == t.job.tasks[0] && t.job.isDecided() && !t.job.isVacuous() {
			jobs = append(jobs, t.job)
		}
	}
	result := &finding.Result{
		Symptoms: r.symptoms(), Waived: r.waived(), Flaky: r.flaky(), Skipped: r.skipped(),
		Tallies: r.tallies(jobs), Coverage: r.coverage(jobs), Results: r.caseResults(jobs),
		Code: r.codeFiles(), Selected: r.unaffected.Load() > 0, Stopped: r.stopped, Interrupted: r.interrupted, Spent: r.source.spent(),
	}
	for _, t := range result.Tallies {
		result.Cases, result.Refused, result.Inconclusive = result.Cases+t.Cases, result.Refused+t.Refused, result.Inconclusive+t.Inconclusive
	}
	if lost := r.lost.Load(); lost != nil {
		result.Lost = r.Mask(*lost)
	}
	if cause := r.misconfigured.Load(); cause != nil {
		result.Misconfigured = r.Mask(*cause)
	}
	for _, t := range r.tasks() {
		if t.misconfigured {
			result.Misconfigured = cmp.Or(result.Misconfigured, r.Mask(t.reason))
		}
	}
	for _, p := range r.reviews {
		result.Notes = append(result.Notes, r.secrets.MaskAll(p.notes)...)
	}
	for _, s := range r.subjects {
		if s.hasRunLive() {
			s = s.live
		}
		if s.failure != "" {
			result.Notes = append(result.Notes, fmt.Sprintf(
				"The operator keeps failing on %s, so it may be only half built: %q. Does it need something that the samples lack, or a file from its image?", s.Ref, r.Mask(s.failure)))
		} else if s.unfinished && len(s.dials) == 0 {
			result.Notes = append(result.Notes, fmt.Sprintf(
				"The status of %s never says that it is done, so it may be only half built. Does it need something that the samples lack?", s.Ref))
		}
		if pod, why := s.pendingPod(); why != "" {
			result.Notes = append(result.Notes, fmt.Sprintf(
				"For %s, the %s does not start: %s. What the operator does once it runs is not tested, so add what it needs to the samples.", s.Ref, pod, r.Mask(strings.TrimSuffix(why, "."))))
		}
		if len(s.dials) > 0 {
			result.Blocked = append(result.Blocked, finding.Blocked{Kind: s.Ref.Kind, Name: s.Ref.Name, Addresses: r.secrets.MaskAll(s.dials)})
		}
	}
	if granted := r.source.granted(); len(granted) > 0 {
		result.Notes = append(result.Notes, "The operator's role lacks rules for "+strings.Join(granted, ", ")+". The other checks ran as if it had them.")
	}
	var missing []string
	for group := range r.missingGroups.Range {
		missing = append(missing, group.(string))
	}
	if slices.Sort(missing); len(missing) > 0 {
		result.Notes = append(result.Notes, "The operator asked for API groups that the cluster does not have: "+r.Mask(strings.Join(missing, ", "))+
			". To test what it does with them, add their CRDs with --install.")
	}
	return result
}

// skipped are the checks that do not apply, and those whose cases all turned out to be vacuous.
func (r *Runner) skipped() (skipped []finding.Skipped) {
	asked := map[*check.Check]bool{}
	for _, t := range r.tasks() {
		asked[t.plan.check] = asked[t.plan.check] || t.outcome != check.Vacuous
	}
	for _, p := range r.plans {
		entry := finding.Skipped{Check: p.check.Name, Kind: p.subject.Ref.Kind, Reason: r.Mask(p.notApplicable)}
		if r.stopped == "" && len(p.tasks) > 0 && !asked[p.check] {
			entry.Reason = finding.AllVacuous
		}
		twinApplies := slices.ContainsFunc(r.plans, func(other *checkPlan) bool {
			return other != p && other.check == p.check && other.subject.Ref == p.subject.Ref && len(other.cases) > 0
		})
		if entry.Reason != "" && !twinApplies && !slices.Contains(skipped, entry) {
			skipped = append(skipped, entry)
		}
	}
	return skipped
}
