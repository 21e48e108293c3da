package campaign

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// A CaseID is a digest of a case's steps and its question. Baselines store it.
type CaseID string

// A CaseResult is what one check made of one case. Shards store it.
type CaseResult struct {
	ID     CaseID `json:"id"`
	Check  string `json:"check"`
	Kind   string `json:"kind"`
	Field  string `json:"field,omitempty"`
	Passed bool   `json:"passed,omitempty"`
	// Reason says why it did not pass.
	Reason string `json:"reason,omitempty"`
}

// idOfCase leaves out the sample's secrets: an id must not confirm a guess at one, nor change with it.
func idOfCase(s *subject, e check.Experiment) CaseID {
	encoded, _ := json.Marshal([]any{s.Ref, e.Steps, e.Aspect, e.About, e.Probe}) // cases are made to be stored as JSON
	for _, value := range s.secretValues {
		encoded = bytes.ReplaceAll(encoded, value, nil)
	}
	digest := sha256.Sum256(encoded)
	return CaseID(hex.EncodeToString(digest[:6]))
}

// secretsIn returns, as JSON, the values of a resource that are or hold a secret.
func (c *Campaign) secretsIn(resource field.Object) (values [][]byte) {
	for _, leaf := range field.Leaves(resource) {
		if text, isText := leaf.(string); isText && c.Mask(text) != text {
			encoded, _ := json.Marshal(text)
			values = append(values, encoded)
		}
	}
	return values
}

// reviewedID is for steps that a review looks at. Once the bug is gone it follows
// up nothing, so its finding goes by those, without the reconciles that it adds.
func reviewedID(s *subject, steps trial.Case) CaseID {
	for steps[len(steps)-1].Verb == trial.Prod {
		steps = steps[:len(steps)-1]
	}
	return idOfCase(s, check.Experiment{Steps: steps})
}

// noteReviewed notes the steps in which the reviews could have found something.
func (c *Campaign) noteReviewed(s *subject) {
	if !slices.ContainsFunc(c.options.Checks, func(chk *check.Check) bool { return chk.Review != nil }) {
		return
	}
	for steps, recording := range c.store.seen(s.Ref) {
		usable := check.Usable(recording)
		for n := 1; n <= len(recording.Steps); n++ {
			if usable || check.Usable(recording.Until(n)) {
				s.reviewed = append(s.reviewed, reviewedID(s, steps[:n]))
			}
		}
	}
	slices.Sort(s.reviewed)
	s.reviewed = slices.Compact(s.reviewed)
}

// caseResults has the verdicts, and then as passed the steps in which a review found nothing to follow up.
func (c *Campaign) caseResults(jobs []*job) (results []CaseResult) {
	type checkCase struct {
		check *check.Check
		id    CaseID
	}
	decided := map[checkCase]bool{}
	for _, j := range jobs {
		for i, chk := range j.checks {
			verdict := j.verdicts[chk]
			if verdict.Outcome == check.Moot {
				continue
			}
			if verdict.Outcome == check.Suspect {
				verdict.Reason = "they show another finding"
			}
			decided[checkCase{chk, j.id}] = true
			results = append(results, CaseResult{j.id, chk.Name, j.subject.Ref.Kind, j.experiments[i].Field, verdict.Outcome == check.Pass, verdict.Reason})
		}
	}
	for _, p := range c.plans {
		for _, id := range p.subject.reviewed {
			if p.reviewedClean && !decided[checkCase{p.check, id}] {
				results = append(results, CaseResult{ID: id, Check: p.check.Name, Kind: p.subject.Ref.Kind, Passed: true})
			}
		}
	}
	return results
}
