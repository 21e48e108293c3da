package runner

import (
	"cmp"
	"context"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/since"
)

// A task is one check's part in a case.
type task struct {
	plan *checkPlan
	c    check.Case
	job  *job
	// These are its places in line for the two later passes.
	toRecheck, toConfirm *ticket
	judgement
	decided bool
	// functions are those of the operator that its first and its last pass reached.
	functions since.Functions
}

func (r *Runner) screen(ctx context.Context, t *task) judgement {
	if t.c.Seen != nil {
		return judgement{outcome: check.Violated, violation: t.c.Seen}
	}
	return r.judge(ctx, t, t.c, screening, 0)
}

type urgentKey struct{}

// urgently has scenarios go ahead of those that wait to be screened.
func urgently(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

// settle takes a screened case through the passes that it still needs.
func (r *Runner) settle(ctx context.Context, t *task, j judgement) {
	ctx, t.functions = urgently(ctx), j.reached
	of, chk := t.plan.subject, t.plan.check
	if t.c.Seen == nil && !of.IsLive { // a live step has had its triggers
		j = t.toRecheck.take(t, j, func() {}, func(bool) judgement { return r.judge(ctx, t, t.c, recheck, 0) })
	} else {
		t.toRecheck.pass()
	}
	if before := j; (t.plan.confirmsPasses || j.mayBeEarly) && j.violation == nil && !j.lost {
		t.toConfirm.pass()
		j = r.confirm(ctx, t, before, false).after(before)
	} else {
		forget := func() {}
		foresee := func() { forget = r.source.foresee(ctx, of, before.foreseen) }
		j = t.toConfirm.take(t, j, foresee, func(isFirst bool) judgement { return r.confirm(ctx, t, before, isFirst) })
		forget()
	}
	if ctx.Err() == nil {
		t.functions = t.functions.Union(j.reached)
		t.judgement, t.decided = of.earned(chk, t.c, j), true
		r.announce(t)
	}
}

// skip gives up the places of a case that is not run.
func (t *task) skip() {
	t.toRecheck.pass()
	t.toConfirm.pass()
}

// after has a judgement remember the violation of an earlier pass that it does not show.
func (j judgement) after(earlier judgement) judgement {
	if j.violation == nil {
		if j.vanished = cmp.Or(earlier.vanished, j.vanished); earlier.violation != nil {
			j.vanished = &earlier
		}
	}
	return j
}

// confirm is the last pass. The first case of a symptom is shrunk, since it is the one that the report shows.
func (r *Runner) confirm(ctx context.Context, t *task, before judgement, shrink bool) judgement {
	const firstRound, secondRound, shrunkRound = 0, 1, 2
	if shrink && t.c.Seen == nil && t.c.Scenario == "" && !t.c.Live {
		if small, shrunk := r.shrink(ctx, t, before); shrunk {
			if j := r.judge(ctx, t, small, confirmation, shrunkRound); t.hasSameID(j, before) {
				return j
			}
		}
	}
	j := r.judge(ctx, t, t.c, confirmation, firstRound)
	switch {
	case j.violation != nil && !j.showsSameAs(before): // what shows only now must reproduce in its turn
		if again := r.judge(ctx, t, t.c, confirmation, secondRound); !again.showsSameAs(j) {
			return judgement{outcome: check.Inconclusive, reason: "each run of it ends in another way", lost: again.lost, vanished: &j}
		}
	case j.violation == nil && !j.lost && t.c.Seen != nil && t.c.Seen.Intermittent: // the run has met it several times
		return judgement{outcome: check.Violated, violation: t.c.Seen, proof: &proof{of: t.c}}
	}
	return j
}
