package runner

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/scenario"
)

// caseID leaves out the sample's secrets: an id must not confirm a guess at one, nor change with it.
func (s *subject) caseID(c check.Case) finding.CaseID {
	if s.IsLive {
		c.Live = true
		return s.simulated.caseID(c)
	}
	id := idOfCase(s.Ref, c, nil)
	if s.identified.LoadOrStore(id, c); len(s.secretValues) > 0 {
		return idOfCase(s.Ref, c, s.secretValues)
	}
	return cmp.Or(s.liveIDs[id], id)
}

func idOfCase(sample scenario.Ref, c check.Case, without []string) finding.CaseID {
	encoded, _ := json.Marshal([]any{sample, c.Steps.WithLive(c.Live), c.Aspect, c.About, c.Probe}) // cases are made to be stored as JSON
	for _, value := range without {
		quoted, _ := json.Marshal(value)
		encoded = bytes.ReplaceAll(encoded, quoted, nil)
	}
	sum := sha256.Sum256(encoded)
	return finding.CaseID(hex.EncodeToString(sum[:6]))
}

// reviewedID is for steps that a review looks at. Once the bug is gone it follows
// up nothing, so its finding goes by those, without the reconciles that it adds.
func (s *subject) reviewedID(steps scenario.Scenario) finding.CaseID {
	for steps[len(steps)-1].Verb == scenario.Reconcile {
		steps = steps[:len(steps)-1]
	}
	return s.caseID(check.Case{Steps: steps})
}

// noteReviewed notes the steps in which the reviews could have found something.
func (s *subject) noteReviewed(h check.History) {
	for steps, t := range h.Runs {
		usable := check.IsUsable(t)
		for n := 1; n <= len(t.Steps); n++ {
			if usable || check.IsUsable(t.Until(n)) {
				s.reviewed = append(s.reviewed, s.reviewedID(steps[:n]))
			}
		}
	}
	slices.Sort(s.reviewed)
	s.reviewed = slices.Compact(s.reviewed)
}

var outcomeWords = map[check.Outcome]string{
	check.Pass: "passed", check.Inconclusive: "inconclusive", check.Refused: "refused", check.Blocked: "blocked", check.Violated: "failed",
}

// caseResults has the verdicts, and then as passed the steps in which a review found nothing to follow up.
func (r *Runner) caseResults(jobs []*job) (results []finding.CaseResult) {
	type checkCase struct {
		check *check.Check
		id    finding.CaseID
	}
	decided := map[checkCase]bool{}
	for _, j := range jobs {
		of := j.tasks[0].plan.subject
		steps := r.secrets.MaskAll(of.describe(j.tasks[0].c.Steps))
		for _, t := range j.tasks {
			if t.outcome == check.Vacuous {
				continue
			}
			result := finding.CaseResult{
				ID: j.id, Check: t.plan.check.Name, Kind: of.Ref.Kind, Field: t.c.Field, Steps: steps,
				Passed: t.outcome == check.Pass, Verdict: outcomeWords[t.outcome], Reason: r.Mask(t.explanation()),
			}
			if t.violation != nil {
				result.Symptom = t.symptomID()
			}
			decided[checkCase{t.plan.check, j.id}], results = true, append(results, result)
		}
	}
	// A review that finds something may pass over more.
	for _, p := range r.reviews {
		for _, id := range p.subject.reviewed {
			if len(p.cases) == 0 && !decided[checkCase{p.check, id}] {
				results = append(results, finding.CaseResult{ID: id, Check: p.check.Name, Kind: p.subject.Ref.Kind, Passed: true})
			}
		}
	}
	return results
}
