package campaign

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check"
)

// A suspicion is what a check made of one quick case.
type suspicion struct {
	job        *job
	check      *check.Check
	experiment check.Experiment
	*check.Suspicion
	// timeline is that of its confirmation.
	timeline []TimedStep
}

// A confirmation serves all suspicions with one cause and one field of the author's.
type confirmation struct {
	// waiting are those that came while one is being confirmed.
	waiting []suspicion
	busy    bool
	finding *Finding
	// others are what patience made of a suspicion instead. Each speaks only for its like.
	others map[likeness]*Finding
}

// A likeness is shared by suspicions that say the same of other values of one field.
type likeness struct{ field, message string }

// confirm gives a suspicion its final verdict, or leaves that to the goroutine which has its like in hand.
func (c *Campaign) confirm(ctx context.Context, s suspicion) {
	key := idOf(s.check, s.job.subject, s.Suspicion) + s.experiment.About
	if !s.AnyField && !s.Once {
		key += s.experiment.Root
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending[key] == nil {
		c.pending[key] = &confirmation{others: map[likeness]*Finding{}}
	}
	group := c.pending[key]
	if group.waiting = append(group.waiting, s); group.busy {
		return
	}
	group.busy = true
	for len(group.waiting) > 0 && ctx.Err() == nil {
		s, group.waiting = group.waiting[0], group.waiting[1:]
		like := likeness{s.experiment.Field, s.Message}
		if finding := cmp.Or(group.finding, group.others[like]); finding != nil {
			finding.add(s.job.subject, s)
			s.job.verdicts[s.check] = check.Verdict{Outcome: check.Suspect, Effect: finding.hasEffect}
			continue
		}
		isFirst := c.findings[idOf(s.check, s.job.subject, s.Suspicion)] == nil
		c.mu.Unlock()
		confirmed, verdict := c.reproduce(ctx, s, isFirst)
		if verdict.Outcome == check.Pass {
			if s.experiment.IsEdit() {
				s.job.subject.falseAlarms.Add(1)
			}
			c.learnMoreNoise(ctx, s.job.subject)
		}
		c.mu.Lock()
		if ctx.Err() == nil {
			// One that turns out milder, or to have another cause, says nothing about other fields.
			if finding := c.conclude(confirmed, verdict); finding != nil && finding.ID == idOf(s.check, s.job.subject, s.Suspicion) {
				group.finding = finding
			} else if like.field != "" {
				group.others[like] = finding
			}
		}
	}
	group.busy = false
}

// reproduce judges a suspicion again in a patient lab. Only the first of a cause is shrunk.
func (c *Campaign) reproduce(ctx context.Context, s suspicion, shrink bool) (suspicion, check.Verdict) {
	judge := func(s *suspicion) (verdict check.Verdict) {
		verdict, s.timeline = c.judgePatiently(ctx, s.job.subject, s.check, s.experiment)
		return verdict
	}
	if small := s; shrink {
		if small.experiment = c.shrink(ctx, s); keyOf(small.experiment.Steps) != keyOf(s.experiment.Steps) {
			if verdict := judge(&small); sameCause(verdict, s.Cause) {
				return small, verdict
			}
		}
	}
	verdict := judge(&s)
	if verdict.Suspicion != nil && !sameCause(verdict, s.Cause) && !c.hasFound(s, verdict.Suspicion) { // patience shows something else, which must reproduce in its turn
		if again := judge(&s); !sameCause(again, verdict.Suspicion.Cause) {
			return s, check.Verdict{Outcome: check.Inconclusive, Reason: "each run of it ends in another way"}
		}
	}
	return s, verdict
}

func (c *Campaign) hasFound(s suspicion, suspected *check.Suspicion) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.findings[idOf(s.check, s.job.subject, suspected)] != nil
}

func sameCause(verdict check.Verdict, cause string) bool {
	return verdict.Suspicion != nil && verdict.Suspicion.Cause == cause
}

// shrink leaves out whatever the bug does not need, within a few quick runs.
func (c *Campaign) shrink(ctx context.Context, s suspicion) check.Experiment {
	const mostTries = 12
	subject, smallest := s.job.subject, s.experiment
	candidates := subject.Smaller(s.check, smallest)
	for tries := 0; tries < mostTries && len(candidates) > 0; tries++ {
		candidate := candidates[0]
		if candidates = candidates[1:]; sameCause(s.check.Decide(c.lab(ctx, subject), candidate), s.Cause) {
			smallest, candidates = candidate, subject.Smaller(s.check, candidate)
		}
	}
	return smallest
}

// conclude books the patient verdict, and returns the finding if there is one.
func (c *Campaign) conclude(s suspicion, verdict check.Verdict) *Finding {
	s.job.verdicts[s.check] = verdict
	if verdict.Suspicion == nil {
		if verdict.Outcome <= check.Inconclusive && !verdict.Lost {
			c.unconfirmed = append(c.unconfirmed, s)
		}
		return nil
	}
	s.Suspicion = verdict.Suspicion
	made := c.findingOf(s.check, s.job.subject, s.experiment, s.Suspicion)
	made.Timeline, made.hasEffect = s.timeline, verdict.Effect
	finding := c.findings[made.ID]
	if finding == nil && s.Intermittent { // some case may bring it about after all
		finding = c.findingFor(s)
	}
	if finding == nil {
		finding, c.findings[made.ID] = made, made
		defer c.observer.Found(finding)
	}
	for _, evidence := range made.Objects {
		if !slices.ContainsFunc(finding.Objects, func(e check.Evidence) bool { return e.Ref == evidence.Ref && e.Path == evidence.Path }) {
			finding.Objects = append(finding.Objects, evidence)
		}
	}
	finding.Signs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(finding.Signs, made.Signs))))
	finding.add(s.job.subject, s)
	return finding
}

// findingFor returns a finding with a suspicion's cause, of whichever kind or severity.
func (c *Campaign) findingFor(s suspicion) *Finding {
	for _, id := range slices.Sorted(maps.Keys(c.findings)) {
		if f := c.findings[id]; f.Check == s.check.Name && f.cause == s.Cause {
			return f
		}
	}
	return nil
}

// flaky leaves out what a finding covers: one crash point may miss what another shows every time, and a crash may strike anywhere.
func (c *Campaign) flaky() (all []Flaky) {
	for _, s := range c.unconfirmed {
		flaky := Flaky{
			Check: s.check.Name, Kind: s.job.subject.Ref.Kind, Field: s.experiment.Field,
			Message: s.Message, Reason: s.job.verdicts[s.check].Reason,
		}
		covered := c.findingFor(s) != nil && (flaky.Field == "" || s.Witnessed)
		if !covered && !slices.Contains(all, flaky) {
			all = append(all, flaky)
		}
	}
	return all
}

func (c *Campaign) findingOf(chk *check.Check, s *subject, e check.Experiment, suspected *check.Suspicion) *Finding {
	finding := &Finding{
		ID: idOf(chk, s, suspected), Check: chk.Name, Severity: suspected.Severity, Sample: s.Ref, Experiment: e,
		Message: c.Mask(suspected.Message), Fix: c.Mask(suspected.Fix), Log: c.maskAll(suspected.Log), Steps: c.maskAll(s.Describe(e)),
		Signs: suspected.Signs, Lent: c.store.loans(), Intermittent: suspected.Intermittent,
		Cases: map[string]CaseID{}, cause: suspected.Cause,
		Options: Options{Cases: c.options.Cases, Quiet: c.options.Quiet, Patience: s.patient.Quiet.Round(time.Millisecond)},
	}
	for _, evidence := range suspected.Objects {
		finding.Objects = append(finding.Objects, c.maskEvidence(evidence))
	}
	return finding
}

// add has the finding speak for one more suspicion.
func (f *Finding) add(of *subject, s suspicion) {
	if former := *s.Suspicion; former.FormerCause != "" {
		former.Cause = former.FormerCause
		f.FormerIDs = slices.Compact(slices.Sorted(slices.Values(append(f.FormerIDs, idOf(s.check, of, &former)))))
	}
	name := s.experiment.Field
	if s.AnyField {
		name = ""
	}
	if name != "" && !slices.Contains(f.Fields, name) {
		f.Fields = append(f.Fields, name)
		slices.Sort(f.Fields)
	}
	if name = cmp.Or(name, NoField); s.job != nil {
		f.Cases[name] = min(cmp.Or(f.Cases[name], s.job.id), s.job.id)
	}
}

// idOf depends on the cause alone: not on the seed, nor on which case met it first.
func idOf(chk *check.Check, s *subject, suspected *check.Suspicion) string {
	kind := s.Ref.GroupKind().String()
	if suspected.AnyField || suspected.Once { // the samples are applied together, so each of them meets it
		kind = ""
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s", kind, suspected.Severity, suspected.Cause))
	return fmt.Sprintf("%s-%x", chk.Name, digest[:4])
}
