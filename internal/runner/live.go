package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
	"github.com/seatrial/seatrial/internal/trace/status"
)

// With live pods a sample is a second subject, with its own pace, noise and plan. Its cases mostly
// wait, so they run beside the simulated ones. Simulated traces say which are worth the time.

// liveQuiet outlasts the second or two after which operators ask their application again.
const liveQuiet = 3 * time.Second

func (r *Runner) addLiveTwins() {
	for _, s := range r.subjects {
		s.live = &subject{Subject: s.Subject, simulated: s, sample: s.sample, planOptions: s.planOptions, prerequisites: s.prerequisites}
		s.live.IsLive = true
	}
}

func (s *subject) hasRunLive() bool { return s.live != nil && s.live.calibrated }

func (r *Runner) calibrateLive(ctx context.Context) error {
	var twins []*subject
	for _, s := range r.subjects {
		twins = append(twins, s.live)
	}
	return r.calibrateEach(ctx, twins, calibration.learnLive)
}

func (c calibration) learnLive() error {
	quiet := cmp.Or(c.options.Quiet, liveQuiet)
	create, first := scenario.Create(c.Sample), protocol.Pace{Quiet: 3 * quiet, Patience: 40 * quiet, Trigger: c.Trigger, FastForward: true, NewProcess: true}
	creates := c.runAll(first, create, create)
	if !podsAreUp(creates[0]) && podsAreUp(creates[1]) {
		slices.Reverse(creates)
	}
	c.Baseline, c.Children = creates[0], compare.StateOf(creates[0])
	if err := cmp.Or(c.whyUntestable(), c.whyNotUp()); err != nil {
		return fmt.Errorf("with live pods, %w", err)
	}
	c.Noise, c.dials, c.unfinished = withNoiseOf(c.Noise, c.Children, creates[1]), logs.Dials(c.Baseline.Steps...), c.isUnfinished(c.Baseline)
	c.screening = protocol.Pace{
		Quiet: quiet, Patience: max(5*quiet, 2*c.Baseline.Last().Pause, 2*creates[1].Last().Pause), Trigger: c.Trigger, FastForward: true,
		Children: len(c.Children.InCluster()), Reports: status.Reports(c.Baseline.Stored(c.Ref)), NeverDone: c.unfinished,
	}
	// An operator may rely on the delay of a probe, so a confirmation keeps that.
	c.confirming = c.screening
	c.confirming.Quiet, c.confirming.Patience, c.confirming.NewProcess, c.confirming.FastForward = 2*quiet, 4*c.screening.Patience, true, false
	return nil
}

// podsAreUp leaves out the status, since calibration has yet to learn what that reports.
func podsAreUp(t *trace.Trace) bool {
	return check.IsUsable(t) && len(objects.AtEnd(t).DownPods()) == 0
}

// whyNotUp also explains commands of the user's that do not work on the sample, since they would judge nothing.
func (c calibration) whyNotUp() error {
	step, all := c.Baseline.Last(), objects.AtEnd(c.Baseline)
	if down := all.DownPods(); len(down) > 0 {
		why := "It printed nothing."
		if len(step.PodLog) > 0 {
			why = "The end of its log:\n    " + strings.Join(step.PodLog, "\n    ")
		}
		return fmt.Errorf("the %s of %s does not get ready: %s. See \"Live pods\" in the manual for what a container gets. %s", down[0].Ref, c.Ref, objects.WhyDown(down[0].Pod()), why)
	}
	switch {
	case len(all.Pods()) == 0:
		return fmt.Errorf("there is nothing to run: the operator makes no pod for %s. Leave out --pods live", c.Ref)
	case step.End != trace.Settled:
		return fmt.Errorf("the operator does not come to rest on %s: %s. The end of its log:\n    %s", c.Ref, cmp.Or(step.Reason, string(step.End)), strings.Join(logs.Tail(20, step), "\n    "))
	case len(step.Unobserved) > 0:
		return errors.New(step.Unobserved[0])
	case step.Data != nil && step.Data.Refusal != "":
		return fmt.Errorf("the commands under data do not work on %s: %s. write must store $VALUE under $KEY, and read must print it", c.Ref, step.Data.Refusal)
	}
	return nil
}

// planLive has the checks plan their live cases. Each plan joins the queue when it is ready.
func (r *Runner) planLive(ctx context.Context, q *queue) (plans []*checkPlan) {
	for _, s := range r.subjects {
		r.chooseLiveEdits(ctx, s, s.Plan.Edits)
		for _, chk := range r.options.Checks {
			if chk.PlanLive != nil {
				plans = append(plans, &checkPlan{subject: s.live, check: chk})
			}
		}
	}
	q.change(func() { q.planning = len(plans) })
	for _, p := range plans {
		go func() {
			defer q.change(func() { q.planning-- })
			p.cases, p.notApplicable = p.check.PlanLive(r.session(p.subject, screening, "").env(ctx, nil), r.session(p.subject.simulated, screening, "").env(urgently(ctx), nil))
			r.schedule(q, whole(p)...)
		}()
	}
	return plans
}
