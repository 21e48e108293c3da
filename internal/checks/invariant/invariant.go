// Package invariant is the check that the user's own rules hold wherever the resource has settled.
package invariant

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/rule"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// Check is the check invariant.
var Check = &check.Check{
	Name:    "invariant",
	Promise: "Your own rules hold wherever the resource has settled.",
	Doc: `An invariant is one line of CEL in seatrial.yaml, about the resource (self), its
descendants (children) and what your observers print (observed). It is checked at
the end of the cases of all checks, unless a fault is still in force.

The bug: the operator is wrong in the same way on create and on update, so no
comparison shows it. Here, its ConfigMap leaves out a peer.

    invariants:
      - name: every peer is listed
        rule: children.filter(c, c.kind == 'ConfigMap').all(c,
          self.spec.peers.all(p, c.data.peers.contains(p)))

The fix: mend the operator. If the rule was not meant for such a spec, put a guard
before it, as in !has(self.spec.tls) || ...`,
	Scope:    check.EachField,
	Plan:     planCases,
	PlanLive: func(env, _ check.Env) ([]check.Case, string) { return planCases(env) },
	Review:   review,
	Judge:    judge,
	Passive:  true,
	AnySteps: true,
}

func planCases(env check.Env) ([]check.Case, string) {
	if len(env.Invariants) == 0 {
		return nil, "seatrial.yaml has no invariants for it"
	}
	return append([]check.Case{{Steps: scenario.Create(env.Sample)}}, check.EditCases(env.Plan.Edits)...), ""
}

// A tally is what became of one invariant in a whole run.
type tally struct {
	applied, failed int
	skipped         string
	err             error
	cases           []check.Case
}

// review follows up a few violations of each invariant, since a waiver may excuse the first.
func review(env check.Env, h check.History) (cases []check.Case, notes []string) {
	const mostCases = 4
	if len(env.Invariants) == 0 {
		return nil, nil
	}
	tallies, ends := make([]tally, len(env.Invariants)), 0
	for steps, t := range h.Runs {
		if !isAtRest(env, steps, t) {
			continue
		}
		ends++
		in := env.RuleInput(t)
		for i, invariant := range env.Invariants {
			tally := &tallies[i]
			if errors.Is(tally.err, rule.ErrTooCostly) {
				continue
			}
			switch o := rule.Evaluate(invariant.Rule, in); {
			case o.Err != nil:
				if tally.failed, tally.err = tally.failed+1, o.Err; errors.Is(o.Err, rule.ErrTooCostly) {
					tally.cases = append(tally.cases, check.Case{About: invariant.Name, Steps: steps})
				}
			case o.Applied:
				if tally.applied++; o.Violated && len(tally.cases) < mostCases {
					tally.cases = append(tally.cases, check.Case{About: invariant.Name, Steps: steps})
				}
			default:
				tally.skipped = o.Skipped
			}
		}
	}
	for i, tally := range tallies {
		if cases = append(cases, tally.cases...); ends > 0 && !errors.Is(tally.err, rule.ErrTooCostly) {
			notes = append(notes, fmt.Sprintf("%s invariant %q %s.", map[bool]string{false: "The", true: "With live pods, the"}[env.IsLive], env.Invariants[i].Name, tally.inWords(env.Ref.Kind, ends)))
		}
	}
	return cases, notes
}

func (t tally) inWords(kind string, ends int) string {
	switch {
	case t.applied == 0 && t.err != nil:
		return fmt.Sprintf("is vacuous: it never applied to the %s, and had no value (%v)", kind, t.err)
	case t.applied == 0:
		return fmt.Sprintf("is vacuous: it never applied to the %s, since %s was never reached", kind, t.skipped)
	case t.err != nil:
		return fmt.Sprintf("applied to the %s at %d of %d ends, and had no value at %d (%v); ask with has() for what must be there", kind, t.applied, ends, t.failed, t.err)
	}
	return fmt.Sprintf("applied to the %s at %d of %d ends", kind, t.applied, ends)
}

// isAtRest reports whether some steps leave the resource alive, alone, carried out, and with no fault in force.
func isAtRest(env check.Env, steps scenario.Scenario, t *trace.Trace) bool {
	if !env.CarriedOut(t) || !steps.EndsUndisturbed() {
		return false
	}
	for _, step := range steps {
		hasNeighbour := step.Verb == scenario.Apply && len(step.Objects) > 0 && (step.Namespace != "" || objects.Metadata(step.Objects[0]).Name != env.Ref.Name)
		// Whether an edit by hand is repaired is for the check drift.
		isByHand := step.Verb == scenario.Tamper && (len(step.Removes) > 0 || slices.ContainsFunc(step.Patches, func(p scenario.Patch) bool {
			return !bytes.Contains(p.Patch, []byte(scenario.TriggerMark))
		}))
		if hasNeighbour || isByHand {
			return false
		}
	}
	self, found := t.Latest(env.Ref)
	podsRun := len(objects.AtEnd(t).UnreadyPods()) == 0 || len(objects.AtEnd(env.Baseline).UnreadyPods()) > 0
	return found && !self.Deleted && objects.Metadata(self.Object).DeletionTimestamp == nil && podsRun
}

func judge(env check.Env, c check.Case) check.Verdict {
	steps := c.Steps.Then(scenario.OneMoreChance())
	t := env.Run(steps)
	if t.Broken != "" {
		return check.CannotTell("%s", t.Broken)
	}
	if !isAtRest(env, steps, t) {
		return check.Verdict{}
	}
	attempt := check.Attempt{Steps: steps, Trace: t}
	for i, step := range steps {
		if step.Verb == scenario.Apply {
			attempt.From = i
		}
	}
	var applied bool
	in := env.RuleInput(t)
	for _, invariant := range env.Invariants {
		if c.About != "" && c.About != invariant.Name {
			continue
		}
		o := rule.Evaluate(invariant.Rule, in)
		if errors.Is(o.Err, rule.ErrTooCostly) {
			return check.Misconfigured("the invariant %q cannot be checked: %v", invariant.Name, o.Err)
		}
		if applied = applied || o.Applied; o.Violated { // the review has a case for each of the others
			ofSample := rule.Evaluate(invariant.Rule, env.RuleInput(env.Baseline)).Violated && env.Origin == nil
			return check.Violates(check.Violation{
				Symptom: invariant.Name, Severity: check.Error, AnyField: ofSample, Once: true, Objects: env.RuleEvidence(o), Attempt: &attempt,
				Message: fmt.Sprintf("The invariant %q does not hold: %s", invariant.Name, invariant.Rule),
				Fix:     "Mend the operator. If the rule was not meant for such a spec, put a guard before it, as in !has(self.spec.tls) || ...",
			})
		}
	}
	if !applied {
		return check.Verdict{}
	}
	return check.Verdict{Outcome: check.Pass, Effect: env.HadEffect(c, t)}
}
