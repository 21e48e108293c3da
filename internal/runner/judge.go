package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/since"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/status"
	"github.com/seatrial/seatrial/internal/waiver"
)

// A judgement is a check's verdict on one pass of a case, after the waivers.
type judgement struct {
	outcome           check.Outcome
	reason, blockedOn string
	// lost is set if the reason is our own trouble, such as a dead worker.
	lost bool
	// misconfigured is set if the reason is a rule or a scenario of the user's.
	misconfigured  bool
	effect, isLive bool
	mayBeEarly     bool
	// violation is the first that no waiver excuses, with the evidence of the others. It has no Attempt, which would keep traces alive.
	violation *check.Violation
	// late is set if that is work which the operator did in the end.
	late bool
	// foreseen are the scenarios that a confirmation of that would ask for, the longest first.
	foreseen []scenario.Scenario
	waived   []waived
	// neededTrigger is set if the operator still had work to do in an optional step, which screening skips.
	neededTrigger bool
	// vanished is the judgement of an earlier pass that had a violation, if this one has none.
	vanished *judgement
	// reached are the functions of the operator that ran in its traces.
	reached since.Functions
	// proof is set if a confirmation of this very case showed the violation.
	proof *proof
}

type waived struct {
	waiver.Excuse
	// message is that of the violation, if there was one.
	message string
}

// A proof is what a confirmation adds to a violation.
type proof struct {
	of        check.Case
	cause     check.Cause
	timeline  []finding.TimedStep
	lastError string
	status    []string
	code      []finding.CodePoint
}

func (j judgement) isJudged() bool { return j.outcome == check.Pass || j.outcome == check.Violated }

// explanation says why a case did not pass, or what was waived so that it did.
func (j judgement) explanation() string {
	switch {
	case j.violation != nil:
		return j.violation.Message
	case j.reason == "" && len(j.waived) > 0:
		return j.waived[0].Evidence
	}
	return j.reason
}

func (j judgement) showsSameAs(other judgement) bool {
	return j.violation != nil && other.violation != nil && j.violation.Symptom == other.violation.Symptom
}

var affordable = map[pass]waiver.Cost{screening: waiver.SharedRuns, recheck: waiver.OwnRuns, confirmation: waiver.AMinute}

// judge takes a task's case, or a smaller one, through one pass. Each confirmation of a task has a round of its own.
func (r *Runner) judge(ctx context.Context, t *task, c check.Case, p pass, round int) judgement {
	var owner string
	if p == confirmation {
		owner = fmt.Sprint(t.plan.check.Name, " ", t.plan.subject.caseID(t.c), " ", t.c.Field, " ", round)
	}
	return r.session(t.plan.subject, p, owner).judge(ctx, t.plan.check, c)
}

func (s *session) judge(ctx context.Context, chk *check.Check, c check.Case) judgement {
	env := s.env(ctx, c.Start)
	written := []json.RawMessage{field.Encode(s.of.Sample)}
	for _, step := range c.Steps {
		written = append(written, step.Objects...)
	}
	env.Noise = env.Noise.Sparing(written...) // the user's own times and UIDs are no noise

	j := afterWaivers(env, c, chk.Judge(env, c), affordable[s.pass])
	j.isLive = s.of.IsLive
	if broken := s.broken; broken != nil && (broken.Lost || j.outcome != check.Inconclusive && (j.violation == nil || !j.violation.Witnessed)) {
		return judgement{outcome: check.Inconclusive, reason: broken.Broken, lost: broken.Lost}
	}
	for _, r := range s.runs {
		j.reached = j.reached.Union(s.runner.code.functionsIn(r.trace.Steps...))
	}
	if j.neededTrigger = slices.ContainsFunc(s.runs, run.worksInOptionalStep); j.violation != nil {
		if s.pass == confirmation {
			j.proof = s.prove(env, chk, c, *j.violation)
		} else if j.late {
			j.foreseen = []scenario.Scenario{waiver.TimerControl(*j.violation.Attempt)}
			for _, r := range s.runs {
				j.foreseen = append(j.foreseen, r.steps)
			}
		}
		j.violation.Attempt = nil
	}
	return j
}

func afterWaivers(env check.Env, c check.Case, verdict check.Verdict, most waiver.Cost) judgement {
	j := judgement{outcome: verdict.Outcome, reason: verdict.Reason, effect: verdict.Effect, mayBeEarly: verdict.MayBeEarly, misconfigured: verdict.Misconfigured}
	if len(verdict.Violations) > 0 {
		j.outcome = check.Pass
	}
	settle := func(excuse waiver.Excuse) {
		if excuse.Outcome > j.outcome {
			j.outcome, j.reason, j.blockedOn = excuse.Outcome, excuse.Evidence, excuse.BlockedOn()
		}
	}
	for _, v := range verdict.Violations {
		if j.violation != nil && (j.late || v.Severity != j.violation.Severity) {
			continue
		}
		excuse, excused := waiver.Find(env, c, v, most)
		switch {
		case excused:
			// The edit itself has arrived if it is only late, or only its pods are stale.
			if j.waived = append(j.waived, waived{excuse, v.Message}); v.Attempt.Shortfall != check.Late && v.Attempt.Shortfall != check.StalePods {
				settle(excuse)
			}
		case j.violation == nil:
			j.violation, j.late = &v, v.Attempt != nil && v.Attempt.Shortfall == check.Late
		default:
			j.violation.Objects, j.violation.Keys = slices.Concat(j.violation.Objects, v.Objects), slices.Concat(j.violation.Keys, v.Keys)
		}
	}
	if j.violation != nil {
		j.outcome, j.reason, j.blockedOn = check.Violated, "", ""
	} else if verdict.Doubt != nil && len(j.waived) == 0 {
		if excuse, excused := waiver.Explain(env, c, *verdict.Doubt); excused {
			j.waived = append(j.waived, waived{Excuse: excuse})
			settle(excuse)
		}
	}
	return j
}

// prove takes what explains a violation from the run of the case's own steps.
func (s *session) prove(env check.Env, chk *check.Check, c check.Case, v check.Violation) *proof {
	p := &proof{of: c}
	if i := slices.IndexFunc(s.runs, func(r run) bool { return reflect.DeepEqual(r.steps[0].Objects, c.Steps[0].Objects) }); i >= 0 {
		own := s.runs[i]
		p.timeline = finding.Timeline(c.Steps, own.steps, own.trace)
		attempt := cmp.Or(v.Attempt, &check.Attempt{Trace: own.trace})
		p.lastError = logs.LastError(attempt.Trace.From(attempt.From)...)
		resource := cmp.Or(attempt.Resource, env.Ref)
		for _, said := range slices.Concat(status.Standing(attempt.Trace, resource), status.Warnings(resource, attempt.Trace.From(attempt.From)...)) {
			p.status = append(p.status, said.Text)
		}
	}
	p.code = s.runner.code.pointsOf(env, c, v.Attempt)
	if chk.Diagnose != nil {
		if cause, found := chk.Diagnose(env, c, v); found && s.broken == nil {
			p.cause = cause
		}
	}
	return p
}

// earned takes back a pass with no effect that may only mean that the sample is half built. One that
// waits for its application is as built as it will ever be, so only an edit is in doubt there.
func (s *subject) earned(chk *check.Check, c check.Case, j judgement) judgement {
	if j.outcome != check.Pass || j.effect || chk.Passive || !s.unfinished || len(s.dials) > 0 && !c.IsEdit() {
		return j
	}
	j.outcome, j.reason = check.Inconclusive, "nothing changed, and the sample may be only half built"
	if len(s.dials) > 0 {
		j.blockedOn = logs.AddressInWords(s.dials[0])
		j.reason += ": it waits for " + j.blockedOn
	}
	return j
}
