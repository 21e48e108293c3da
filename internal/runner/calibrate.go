package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/recording"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/status"
)

const (
	// leastQuiet outlasts the 50 ms for which a client of 20 requests a second sleeps.
	leastQuiet = 70 * time.Millisecond
	// firstQuiet is the wait of the first create, and longQuiet that of a second if nothing came of it, or the resource says it is not done.
	firstQuiet = 2500 * time.Millisecond
	longQuiet  = 12 * time.Second
	// leastPatience is the shortest wait of a confirmation.
	leastPatience = time.Second
	// Beyond this pause, triggering a reconcile may be quicker than waiting.
	worthTriggering = time.Second
)

func (r *Runner) calibrate(ctx context.Context) error {
	return r.calibrateEach(ctx, r.subjects, calibration.learn)
}

func (r *Runner) calibrateEach(ctx context.Context, subjects []*subject, learn func(calibration) error) error {
	errs := make([]error, len(subjects))
	var running sync.WaitGroup
	for i, s := range subjects {
		session := r.session(s, confirmation, "calibration")
		c := calibration{s, r.options, func(pace protocol.Pace, all ...scenario.Scenario) []*trace.Trace {
			return session.newTraces(urgently(ctx), pace, all...) // every recheck waits for moreNoise
		}}
		s.moreNoise = sync.OnceValue(c.moreNoise)
		running.Go(func() { errs[i] = learn(c) })
	}
	running.Wait()
	if lost := r.lost.Load(); lost != nil && !r.hasClusters() {
		errs = []error{fmt.Errorf("cannot learn the operator's pace, since %s; %s", *lost, recording.Advice)}
	} else if lost != nil {
		errs = []error{fmt.Errorf("cannot learn the operator's pace, since %s in each of several tries; %s", *lost, finding.LostAdvice)}
	}
	if err := cmp.Or(errs...); err != nil {
		return errors.New(r.Mask(err.Error()))
	}
	for _, s := range subjects {
		if s.calibrated = true; r.hasClusters() {
			s.secretValues = r.secrets.in(s.Sample)
		}
	}
	return nil
}

// A calibration finds the pace at which a subject's scenarios end as they would after a long wait, and the noise in them.
type calibration struct {
	*subject
	options Options
	runAll  func(protocol.Pace, ...scenario.Scenario) []*trace.Trace
}

func (c calibration) create(pace protocol.Pace) *trace.Trace {
	return c.runAll(pace, scenario.Create(c.Sample))[0]
}

func (c calibration) learn() error {
	var probing sync.WaitGroup
	var triggered *trace.Trace
	probing.Go(func() { c.Trigger, triggered = c.cheapestTrigger() })
	c.Baseline = c.create(protocol.Pace{Quiet: max(firstQuiet, c.options.Quiet), NewProcess: true})
	probing.Wait()
	c.dials = logs.Dials(slices.Concat(c.Baseline.Steps, triggered.Steps)...)
	moreMayCome := isIgnored(c.Baseline.Last()) || c.isUnfinished(c.Baseline) && c.isUnfinished(triggered) && len(c.dials) == 0
	if moreMayCome && c.options.Quiet < longQuiet {
		c.Baseline = c.create(protocol.Pace{Quiet: longQuiet, NewProcess: true})
	}
	if err := c.whyUntestable(); err != nil {
		return err
	}
	step := c.Baseline.Last()
	if slices.ContainsFunc(step.Versions, func(v trace.Version) bool { return v.Writer == trace.Operator && !trace.IsChatter(v.Ref.Kind) }) {
		c.canary = &c.order(scenario.Create(c.Sample), protocol.Pace{}).Scenario[0]
	}
	waiting := protocol.Pace{Quiet: cmp.Or(c.options.Quiet, outlasting(step.Pause)), Trigger: c.Trigger}
	c.screening, c.Children = waiting, compare.StateOf(c.Baseline)
	if step.End == trace.Settled {
		c.choosePace(step.Pause)
	}
	if len(c.dials) == 0 {
		c.failure = c.everyReconcileFails(triggered)
	}
	c.unfinished = c.failure != "" || c.unfinished && c.isUnfinished(triggered)
	c.confirming = c.screening
	c.confirming.Quiet, c.confirming.NewProcess, c.confirming.FastForward = max(leastPatience, c.options.Patience, waiting.Quiet*3/2), true, false
	return nil
}

func outlasting(pause time.Duration) time.Duration { return max(leastQuiet, pause*9/8+leastQuiet/4) }

// choosePace takes the cheapest pace that builds as much as waiting and triggering together do.
func (c calibration) choosePace(pause time.Duration) {
	create, waiting, learns := scenario.Create(c.Sample), c.screening, c.options.Quiet == 0
	triggering := create.Then(slices.Repeat(scenario.Scenario{c.Reconcile()}, c.Trigger.Thorough())...)
	c.screening.FastForward = learns
	creates := c.runAll(c.screening, triggering, create)
	// An operator may have to see a pod on its way, and so gets less far with one that is ready from the start.
	getsLessFar := func(t *trace.Trace) bool {
		return len(compare.StateOf(t)) < len(c.Children) || c.isUnfinished(t) && !c.isUnfinished(c.Baseline)
	}
	if c.screening.FastForward && getsLessFar(creates[1]) { // or it was only a new cluster's first create
		creates = c.runAll(c.screening, triggering, create)
	}
	if c.screening.FastForward && getsLessFar(creates[1]) {
		c.screening.FastForward = false
		creates = c.runAll(c.screening, triggering, create)
	}
	states := []compare.State{c.Children, compare.StateOf(creates[0].Until(1)), compare.StateOf(creates[1])}

	// A pause that two more creates do not repeat was the cold start of the operator or of the cluster.
	if len(states[1]) >= len(c.Children) && len(states[2]) >= len(c.Children) && learns {
		pause = min(pause, max(creates[0].Until(1).Last().Pause, creates[1].Last().Pause))
		c.screening.Quiet = outlasting(pause)
	}
	c.unfinished = c.isUnfinished(c.Baseline) && c.isUnfinished(creates[0])
	needsTriggers := len(compare.StateOf(creates[0])) > len(c.Children)
	if needsTriggers {
		c.screening.Triggers = c.Trigger.Thorough()
		c.Baseline = c.create(c.screening)
		c.Children = compare.StateOf(c.Baseline)
		states = []compare.State{c.Children}
	}
	if (needsTriggers || pause > worthTriggering && c.Trigger != scenario.Restart) && learns {
		for triggers := 1; triggers <= c.Trigger.Thorough(); triggers *= 2 {
			pace := protocol.Pace{Quiet: leastQuiet, Trigger: c.Trigger, Triggers: triggers, FastForward: c.screening.FastForward}
			// Triggering a reconcile skips a requeue delay, but not a time.Sleep inside one.
			// So triggers are used only if the sample ends in the same state with them as after a long wait.
			hurried := c.create(pace)
			if state := compare.StateOf(hurried); len(state) >= len(c.Children) && c.endsAsBaseline(hurried) {
				c.screening, states = pace, append(states, state)
				break
			}
		}
	}
	c.screening.Children, c.screening.Patience = len(c.Children.InCluster()), max(leastPatience, 2*waiting.Quiet)
	c.Noise = compare.Noise{}.With(states...)
}

// endsAsBaseline compares the conditions and the phase.
func (c calibration) endsAsBaseline(t *trace.Trace) bool {
	unusual := status.Except(status.Standing(t, c.Ref), status.Standing(c.Baseline, c.Ref))
	return !c.conditionsDisagree(t, c.Baseline) && !slices.ContainsFunc(unusual, func(s status.Statement) bool { return s.Form == status.InField })
}

// moreNoise creates the sample a few more times, since the first creates may have agreed by chance.
func (c calibration) moreNoise() compare.Noise {
	const creates = 4
	if c.Baseline.Last().End != trace.Settled {
		return c.Noise
	}
	return withNoiseOf(c.Noise, c.Children, c.runAll(c.screening, slices.Repeat([]scenario.Scenario{scenario.Create(c.Sample)}, creates)...)...)
}

// cheapestTrigger returns the first to which the operator reacts twice with a request, or else
// with a line of log. That proves less, since another of its controllers may be retrying.
func (c calibration) cheapestTrigger() (scenario.Trigger, *trace.Trace) {
	const rounds = 2
	steps := scenario.Create(c.Sample)
	for range rounds {
		for _, trigger := range scenario.CheapTriggers {
			steps = append(steps, scenario.Reconciling(trigger))
		}
	}
	t := c.runAll(protocol.Pace{Quiet: 2 * leastQuiet}, steps)[0]
	if len(t.Steps) < len(steps) {
		return scenario.Restart, t
	}
	times := func(trigger scenario.Trigger, holds func(trace.Step) bool) (n int) {
		for i, step := range steps {
			if step.Trigger == trigger && holds(t.Steps[i]) {
				n++
			}
		}
		return n
	}
	for _, reacts := range []func(trace.Step) bool{trace.Step.HasAnswer, func(step trace.Step) bool { return len(step.Log) > 0 }} {
		for _, trigger := range scenario.CheapTriggers {
			// What sees a touch sees an annotation too, so an answer to the touch alone was a retry.
			byChance := trigger == scenario.Touch && times(scenario.Annotation, reacts) < rounds
			if times(trigger, reacts) == rounds && times(trigger, reachesPodTemplate) == 0 && !byChance {
				return trigger, t
			}
		}
	}
	return scenario.Restart, t
}

// reachesPodTemplate is true of a trigger that the operator copies there: it would change what is compared.
func reachesPodTemplate(step trace.Step) bool {
	return slices.ContainsFunc(step.Versions, func(v trace.Version) bool {
		_, template, _ := strings.Cut(string(v.Object), `"template":`)
		return v.Writer == trace.Operator && !v.Status && strings.Contains(template, scenario.TriggerMark)
	})
}

// everyReconcileFails returns the error that the operator keeps logging for the sample, both in a long wait and after many triggers, or "".
func (c calibration) everyReconcileFails(triggered *trace.Trace) string {
	late := logs.Errors(triggered.From(len(triggered.Steps) / 2)...)
	for _, message := range logs.Repeated(logs.Errors(c.Baseline.Steps...)) {
		if len(logs.Novel([]string{message}, late)) == 0 {
			return message
		}
	}
	return ""
}

// whyUntestable explains a sample that shows nothing can be tested. One that crashes the operator is a finding instead.
func (c calibration) whyUntestable() error {
	const lastLines = 20
	step := c.Baseline.Last()
	log := "The end of its log:\n    " + strings.Join(logs.Tail(lastLines, step), "\n    ")
	if len(step.Log) == 0 {
		log = "It logged nothing."
	}
	switch {
	case c.Baseline.Misconfigured:
		return errors.New(c.Baseline.Broken)
	case c.Baseline.Broken != "":
		return fmt.Errorf("creating %s: %s", c.Ref, c.Baseline.Broken)
	case step.End == trace.Rejected:
		return fmt.Errorf("the API server rejects the sample: %s", step.Reason)
	case step.End == trace.Unsettled && !slices.ContainsFunc(c.options.Checks, func(chk *check.Check) bool { return chk.JudgesUnsettled }):
		return fmt.Errorf("the operator never converges after %s is created. %s", c.Ref, log)
	case isIgnored(step):
		return fmt.Errorf("the operator changes nothing when %s is created. Is its role enough, and does it watch that namespace? %s", c.Ref, log)
	}
	return nil
}

func isIgnored(step trace.Step) bool {
	return step.End == trace.Settled && !slices.ContainsFunc(step.Requests, func(r trace.Request) bool { return r.Changed && !r.KeepsLead() })
}
