package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/trial"
)

const (
	// leastQuiet outlasts the 50 ms for which a client of 20 requests a second sleeps.
	leastQuiet = 70 * time.Millisecond
	// firstQuiet is the wait of the first create, and longQuiet that of a second if the resource says it is not done.
	firstQuiet = 2500 * time.Millisecond
	longQuiet  = 12 * time.Second
	// leastPatience is the shortest wait of a confirmation.
	leastPatience = time.Second
	// Beyond this pause, prodding may be quicker than waiting.
	worthProdding = time.Second
)

func (c *Campaign) calibrate(ctx context.Context) error {
	errs := make([]error, len(c.subjects))
	var running sync.WaitGroup
	for i, s := range c.subjects {
		running.Go(func() { errs[i] = c.learn(ctx, s) })
	}
	running.Wait()
	if lost := c.lost.Load(); lost != nil {
		errs = []error{fmt.Errorf("cannot learn the operator's pace, since %s in each of several tries; %s", *lost, LostAdvice)}
	}
	for _, err := range errs {
		if err != nil {
			return errors.New(c.Mask(err.Error()))
		}
	}
	c.store.outlast = c.outlast
	for _, s := range c.subjects {
		if s.secretValues = c.secretsIn(s.Sample); s.failure != "" {
			c.result.Notes = append(c.result.Notes, fmt.Sprintf(
				"The operator keeps failing on %s, so it may be only half built: %q. Does it need something that the samples lack, or a file from its image?", s.Ref, c.Mask(s.failure)))
		} else if s.unfinished && len(s.dials) == 0 {
			c.result.Notes = append(c.result.Notes, fmt.Sprintf(
				"The status of %s never says that it is done, so it may be only half built. Does it need something that the samples lack?", s.Ref))
		}
		if len(s.dials) > 0 {
			c.result.Blocked = append(c.result.Blocked, Blocked{Sample: s.Ref, Addresses: c.maskAll(s.dials)})
		}
	}
	return nil
}

// learn finds the pace at which a subject's cases end as they would after a long wait, and the noise in them.
func (c *Campaign) learn(ctx context.Context, s *subject) error {
	create := check.Create(s.Sample)
	record := func(steps trial.Case, pace trial.Pace) *trial.Recording {
		return c.noteLoss(ctx, c.store.anew(ctx, s.order(steps, pace)))
	}

	var probing sync.WaitGroup
	var prodded *trial.Recording
	probing.Go(func() { s.Means, prodded = cheapestProd(create, record) })
	s.Baseline = record(create, trial.Pace{Quiet: max(firstQuiet, c.options.Quiet), NewProcess: true})
	probing.Wait()
	s.dials = check.Dials(slices.Concat(s.Baseline.Steps, prodded.Steps)...)
	if s.Unfinished(s.Baseline) && s.Unfinished(prodded) && len(s.dials) == 0 && c.options.Quiet < longQuiet {
		s.Baseline = record(create, trial.Pace{Quiet: longQuiet, NewProcess: true})
	}
	if err := usable(s, slices.ContainsFunc(c.options.Checks, func(chk *check.Check) bool { return chk.OfRestless })); err != nil {
		return err
	}
	step := s.Baseline.Last()
	if slices.ContainsFunc(step.Versions, func(v trial.Version) bool { return v.Writer == trial.Operator && !trial.IsChatter(v.Ref.Kind) }) {
		s.canary = &s.order(create, trial.Pace{}).Case[0]
	}
	waiting := trial.Pace{Quiet: outlasting(step.Pause), Means: s.Means}
	if c.options.Quiet > 0 {
		waiting.Quiet = c.options.Quiet
	}
	s.quick, s.Children = waiting, compare.StateOf(s.Baseline)
	if step.End == trial.Settled {
		c.choosePace(s, record, step.Pause)
	}
	if len(s.dials) == 0 {
		s.failure = s.Failure(prodded)
	}
	s.unfinished = s.failure != "" || s.unfinished && s.Unfinished(prodded)
	s.patient = s.quick
	s.patient.Quiet, s.patient.NewProcess, s.patient.Swift = max(leastPatience, c.options.Patience, waiting.Quiet*3/2), true, false
	return nil
}

func outlasting(pause time.Duration) time.Duration { return max(leastQuiet, pause*9/8+leastQuiet/4) }

// choosePace takes the cheapest pace that builds as much as waiting and prodding together do.
func (c *Campaign) choosePace(s *subject, record func(trial.Case, trial.Pace) *trial.Recording, pause time.Duration) {
	create, waiting := check.Create(s.Sample), s.quick
	prods := slices.Repeat(trial.Case{{Verb: trial.Prod, Means: s.Means}}, s.Means.Thorough())
	twice := func() []*trial.Recording {
		return sideBySide(func(steps trial.Case) *trial.Recording { return record(steps, s.quick) })(slices.Concat(create, prods), create)
	}
	s.quick.Swift = c.options.Quiet == 0
	creates := twice()
	// An operator may have to see a pod on its way, and so gets less far with one that is ready from the start.
	if s.quick.Swift && (len(compare.StateOf(creates[1])) < len(s.Children) || s.Unfinished(creates[1]) && !s.Unfinished(s.Baseline)) {
		s.quick.Swift = false
		creates = twice()
	}
	states := []compare.State{s.Children, compare.StateOf(creates[0].Until(1)), compare.StateOf(creates[1])}

	// A pause that two more creates do not repeat was the cold start of the operator or of the world.
	if len(states[1]) >= len(s.Children) && len(states[2]) >= len(s.Children) && c.options.Quiet == 0 {
		pause = min(pause, max(creates[0].Until(1).Last().Pause, creates[1].Last().Pause))
		s.quick.Quiet = outlasting(pause)
	}
	s.unfinished = s.Unfinished(s.Baseline) && s.Unfinished(creates[0])
	prodded := compare.StateOf(creates[0])
	needsProds := len(prodded) > len(s.Children)
	if needsProds {
		s.quick.Prods = s.Means.Thorough()
		s.Baseline = record(create, s.quick)
		s.Children = compare.StateOf(s.Baseline)
		states = []compare.State{s.Children}
	}
	if (needsProds || pause > worthProdding && s.Means != trial.Restart) && c.options.Quiet == 0 {
		for prods := 1; prods <= s.Means.Thorough(); prods *= 2 {
			prodding := trial.Pace{Quiet: leastQuiet, Means: s.Means, Prods: prods, Swift: s.quick.Swift}
			// A prod cuts a timer short, but not a sleep inside a reconcile, such as that between two tries of a dial.
			hurried := record(create, prodding)
			if state := compare.StateOf(hurried); len(state) >= len(s.Children) && !s.StopsHalfway(hurried) {
				s.quick, states = prodding, append(states, state)
				break
			}
		}
	}
	s.quick.Children, s.quick.Patience = len(s.Children), max(leastPatience, 2*waiting.Quiet)
	s.Noise = compare.Noise{}.With(states...)
}

// cheapestProd returns the first means to which the operator reacts twice with a request,
// or else with a line of log. That proves less, since another of its controllers may be retrying.
func cheapestProd(create trial.Case, record func(trial.Case, trial.Pace) *trial.Recording) (trial.Means, *trial.Recording) {
	const rounds = 2
	steps := slices.Clone(create)
	for range rounds {
		for _, means := range trial.CheapMeans {
			steps = append(steps, trial.Step{Verb: trial.Prod, Means: means})
		}
	}
	recording := record(steps, trial.Pace{Quiet: 2 * leastQuiet})
	if len(recording.Steps) < len(steps) {
		return trial.Restart, recording
	}
	times := func(means trial.Means, holds func(trial.StepRecord) bool) (n int) {
		for i, step := range steps {
			if step.Means == means && holds(recording.Steps[i]) {
				n++
			}
		}
		return n
	}
	for _, reacts := range []func(trial.StepRecord) bool{trial.StepRecord.HasAnswer, logs} {
		for _, means := range trial.CheapMeans {
			// What sees a touch sees an annotation too, so an answer to the touch alone was a retry.
			byChance := means == trial.Touch && times(trial.Annotation, reacts) < rounds
			if times(means, reacts) == rounds && times(means, spreads) == 0 && !byChance {
				return means, recording
			}
		}
	}
	return trial.Restart, recording
}

func logs(step trial.StepRecord) bool { return len(step.Log) > 0 }

// spreads is true of a prod that is copied onto a child: it would change what is compared.
func spreads(step trial.StepRecord) bool {
	return slices.ContainsFunc(step.Versions, func(v trial.Version) bool {
		return v.Writer == trial.Operator && !v.Status && isTemplateMarked(v)
	})
}

func isTemplateMarked(v trial.Version) bool {
	_, template, _ := strings.Cut(string(v.Object), `"template":`)
	return strings.Contains(template, trial.ProdMark)
}

// usable explains a sample that shows nothing can be tested. One that crashes the operator is a finding instead.
func usable(s *subject, evenRestless bool) error {
	step := s.Baseline.Last()
	const lastWords = 20
	log := "The end of its log:\n    " + strings.Join(step.Log[max(0, len(step.Log)-lastWords):], "\n    ")
	if len(step.Log) == 0 {
		log = "It logged nothing."
	}
	switch {
	case s.Baseline.Broken != "":
		return fmt.Errorf("creating %s: %s", s.Ref, s.Baseline.Broken)
	case step.End == trial.Rejected:
		return fmt.Errorf("the API server rejects the sample: %s", step.Reason)
	case step.End == trial.Restless && !evenRestless:
		return fmt.Errorf("the operator never comes to rest after %s is created. %s", s.Ref, log)
	case step.End == trial.Settled && !slices.ContainsFunc(step.Requests, func(r trial.Request) bool { return r.Changed && !r.KeepsLead() }):
		return fmt.Errorf("the operator changes nothing when %s is created. Is its role enough, and does it watch that namespace? %s", s.Ref, log)
	}
	return nil
}
