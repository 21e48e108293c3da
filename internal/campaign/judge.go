package campaign

import (
	"context"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
)

func (c *Campaign) judge(ctx context.Context, j *job) {
	for i, chk := range j.checks {
		verdict := c.firstVerdict(ctx, j, chk, j.experiments[i])
		switch {
		case ctx.Err() != nil:
		case verdict.Suspicion != nil:
			c.confirm(ctx, suspicion{job: j, check: chk, experiment: j.experiments[i], Suspicion: verdict.Suspicion})
		default:
			c.mu.Lock()
			j.verdicts[chk] = j.subject.earned(chk, j.experiments[i], verdict)
			c.mu.Unlock()
		}
	}
}

// How many cases may stay blocked, or inconclusive for one reason, before that is believed.
// Some operators do next to nothing without their application.
var mostDoubtsInVain = map[check.Outcome]int{check.Blocked: 12, check.Inconclusive: 2}

// firstVerdict is that of a quick lab, except where haste or a busy machine could hide a bug. A step that ends in
// mid-reconcile looks like one that a failed dial cut short, or that built nothing, so both are doubted until they are usual.
func (c *Campaign) firstVerdict(ctx context.Context, j *job, chk *check.Check, e check.Experiment) check.Verdict {
	s := j.subject
	quick := chk.Decide(c.lab(ctx, s), e) // for a patient check too: the reviews see only quick cases
	var reason string
	if quick.Outcome == check.Inconclusive {
		reason, _, _ = strings.Cut(quick.Reason, ":")
	}
	doubted := s.unjudged.get(reason) < mostDoubtsInVain[quick.Outcome]
	if quick.Lost || quick.Suspicion != nil || !doubted && !chk.Patient && !j.patient {
		return quick
	}
	patient := chk.Decide(c.patientLab(ctx, s), e)
	if doubted && patient.Outcome == quick.Outcome {
		s.unjudged.add(reason)
	}
	return patient
}

// earned takes back a pass with no effect that may only mean that the sample is half built. One that
// waits for its application is as built as it will ever be, so only an edit is in doubt there.
func (s *subject) earned(chk *check.Check, e check.Experiment, verdict check.Verdict) check.Verdict {
	if verdict.Outcome != check.Pass || verdict.Effect || chk.Passive || !s.unfinished || len(s.dials) > 0 && !e.IsEdit() {
		return verdict
	}
	verdict = check.Verdict{Outcome: check.Inconclusive, Reason: "nothing changed, and the sample may be only half built"}
	if len(s.dials) > 0 {
		verdict.BlockedOn = check.AddressInWords(s.dials[0])
		verdict.Reason += ": it waits for " + verdict.BlockedOn
	}
	return verdict
}

type counters struct {
	mu     sync.Mutex
	byName map[string]int
}

func (c *counters) get(name string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byName[name]
}

func (c *counters) add(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = map[string]int{}
	}
	c.byName[name]++
}
