package testenv

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/application"
	"github.com/seatrial/seatrial/internal/testenv/controlplane"
	"github.com/seatrial/seatrial/internal/testenv/intercept"
	"github.com/seatrial/seatrial/internal/testenv/outside"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// A run is one execution of a scenario.
type run struct {
	*testCluster
	protocol.Order
	// applied is what the user last applied under each name.
	applied map[scenario.Ref]json.RawMessage
	// given has each object of an Apply as the step had it, for a Supply.
	given map[scenario.Ref]json.RawMessage
	// userRevisions are those of the user's changes to the resource under test.
	userRevisions []string
	// disrupted is set if the latest disruption has met a pod.
	disrupted bool
	// quiet is the pace's, or longer once the operator has been seen to pause for longer.
	quiet time.Duration
	// application is set if the pods are live.
	application *application.Application
}

// record runs a scenario, and then deletes what it created.
func (tc *testCluster) record(ctx context.Context, task protocol.Order) *trace.Trace {
	if tc.setup.BareNodes > 0 {
		return tc.serveWithoutOperator(ctx)
	}
	began := time.Now()
	tc.asleep = 0
	untracked, isInherited := tc.shortcutsFor(task).NoManagedFields, tc.operatorIsWarm && !task.Pace.NewProcess
	result, err := tc.runScenario(ctx, task)
	if untracked && tc.interceptor.OperatorApplies() { // its first apply met objects with no managedFields
		result, err = tc.runScenario(ctx, task)
	}
	if tc.setup.Kept && err == nil {
		if result.Kept, err = tc.keep(tc.maskFor(task, result)); len(task.Scenario) == 0 {
			go tc.serveSuite(ctx)
		}
	}
	// The previous scenario may have hung the operator, so try again with a new process.
	if isInherited && errors.Is(err, errSilent) && len(result.Steps) > 0 && !result.Steps[0].HasAnswer() {
		hung := errors.Is(err, errHung)
		if result, err = tc.runScenario(ctx, task); hung && !errors.Is(err, errSilent) {
			result.HungAfter = tc.lastSerial
		}
	}
	if tc.lastSerial, err = task.Serial, tc.blameOutside(err); err != nil {
		_, result.Misconfigured = errors.AsType[outside.Error](err)
		result.Broken, result.Hung, result.Lost = err.Error(), errors.Is(err, errHung), isServerTimeout(err)
	}
	result.Took, result.Asleep, result.MissingGroups = time.Since(began), tc.asleep, tc.missingGroups()
	result.Cost.OperatorCPU, result.Cost.ClusterCPU = tc.meter.take(tc.process.Load())
	return result
}

func (tc *testCluster) runScenario(ctx context.Context, task protocol.Order) (*trace.Trace, error) {
	result := &trace.Trace{}
	if tc.interceptor.Grant(task.Granted) { // its informers would keep data from a revoked grant, and back off before they use a new one
		tc.stopOperator()
	}
	r := &run{testCluster: tc, Order: task, applied: map[scenario.Ref]json.RawMessage{}, given: map[scenario.Ref]json.RawMessage{}, quiet: max(task.Pace.Quiet, tc.learnedQuiet)}
	if task.Pace.NewProcess && tc.used {
		tc.stopOperator()
	}
	// A child that was created after the last cleanup would be in no trace, and so look missing.
	if tc.used && (task.Pace.NewProcess || len(tc.children()) > 0) {
		if err := r.cleanUp(ctx); err != nil {
			return result, err
		}
	}
	if err := tc.emptyOutside(); err != nil {
		return result, err
	}
	if tc.used { // the clean-up is no part of any case
		tc.counters.Take()
	}
	err := tc.ensureOperator(ctx)
	if err == nil {
		err = tc.outside.Begin()
	}
	atStart := tc.counters.Take()
	if result.Secrets = tc.existingSecrets(); err != nil {
		return result, err
	}
	defer func() { tc.used, tc.operatorIsWarm = true, tc.process.Load() != nil }()
	tc.containers.SetTasks(task.Tasks)
	tc.interceptor.SetShortcuts(tc.shortcutsFor(task))
	if task.Scenario.IsLive() || tc.live != nil && len(task.Scenario) == 0 {
		r.beginLive()
	}
	var failure error
	for i, step := range task.Scenario {
		record, err := r.runStep(ctx, step, i == 0)
		if failure = err; err != nil {
			break
		}
		record.ReachedAtStart, atStart = atStart, nil
		result.Steps = append(result.Steps, record)
		if record.End != trace.Settled {
			break
		}
	}
	if tc.setup.Kept {
		return result, failure
	}
	defer func(ended time.Time) { result.Cost.CleaningUp = time.Since(ended) }(time.Now())
	if task.Scenario.BreaksWatches() { // its informers would back off for longer each time
		defer tc.stopOperator()
	}
	last := result.Last()
	if tc.isLive() { // first, since an application may keep writing objects
		failure = errors.Join(failure, tc.live.End())
		tc.stopOperator() // it may be waiting for a pod that is gone
	}
	// A client's cache waits for ever for a list that is forbidden, and so does the reconcile that asked.
	denial, stuck := deniedList(result)
	if stuck && failure == nil && !last.HasAnswer() && task.Scenario[len(result.Steps)-1].Verb == scenario.Apply && last.End == trace.Settled {
		failure = fmt.Errorf("the operator does not respond, and may be waiting for a list that its role forbids: %s", denial)
	}
	if failure == nil && task.Canary != nil && r.isSpinning(last) {
		failure = errHung
	}
	if last.End == trace.Unsettled || last.End == trace.Crashed || failure != nil || stuck {
		tc.stopOperator()
	}
	if task.Scenario.Upgrades() { // this cluster is not reused
		return result, failure
	}
	if err := errors.Join(failure, r.cleanUp(ctx)); err != nil {
		return result, err
	}
	if last.End == trace.Settled && task.Canary != nil && (!last.HasAnswer() || task.Pace.NewProcess) {
		return result, r.checkResponsive(ctx)
	}
	return result, nil
}

func deniedList(result *trace.Trace) (message string, denied bool) {
	for _, step := range result.Steps {
		if i := slices.IndexFunc(step.Requests, trace.Request.IsDeniedList); i >= 0 {
			return step.Requests[i].Error, true
		}
	}
	return "", false
}

func (tc *testCluster) ensureOperator(ctx context.Context) error {
	if process := tc.process.Load(); process != nil {
		if _, exited := process.Exited(); !exited {
			return nil
		}
	}
	tc.interceptor.Begin()
	wasUsed := tc.outside.IsUsed()
	err := tc.restartOperator(ctx)
	tc.setsUpOutside = tc.setsUpOutside || !wasUsed && tc.outside.IsUsed()
	return err
}

// runStep performs one step, and waits for the cluster to settle.
func (r *run) runStep(ctx context.Context, step scenario.Step, first bool) (trace.Step, error) {
	if first {
		r.log.Take()
	}
	time.Sleep(time.Duration(step.UptimeSeconds)*time.Second - time.Since(r.operatorStarted))
	audit := r.watchData(ctx)
	if first {
		r.runtime.Dials()
		r.interceptor.Begin()
	} else {
		r.interceptor.Continue()
	}
	r.hold(step.Hold)
	r.holdWatches(ctx, step.Hold)

	began := time.Now()
	var record trace.Step
	resume := r.interceptor.TakeDelayed()
	if step.Fault != nil {
		r.interceptor.Arm(*step.Fault, r.killOperator)
	}
	err := r.act(ctx, step)
	if resume(); step.Hold.What == scenario.APIServer {
		time.Sleep(outage)
		r.holdWatches(ctx, scenario.Hold{})
	}
	if err == nil && r.process.Load() == nil && step.Hold.What != scenario.Operator { // the previous step's fault or hold stopped it
		err = r.restartOperator(ctx)
	}
	if err == nil {
		record.End, record.Pause, err = r.awaitEnd(ctx, step, first)
	}
	if record.FaultInjected = r.interceptor.Disarm(); record.FaultInjected && (err == nil || errors.Is(err, errExited)) {
		record.End, err = r.resumeAfterFault(ctx, step, first, record.End)
	}
	record.Data = audit(record.End)
	if message, rejected := rejection(err); rejected && step.Verb != scenario.Upgrade {
		record.End, record.Reason = trace.Rejected, message
		r.settle(settleOptions{quiet: min(r.Pace.Quiet, shortQuiet)}) // the request may have crashed the operator's webhook
	} else if err != nil && !errors.Is(err, errExited) {
		return record, err
	}
	if process := r.process.Load(); process != nil && (!record.FaultInjected || record.End != trace.Rejected) {
		if status, exited := process.Exited(); exited {
			record.End, record.Reason, record.Uptime = trace.Crashed, status, time.Since(r.operatorStarted)
		}
	}
	record.Took, record.FaultInjected = time.Since(began), record.FaultInjected || step.Verb == scenario.Disrupt && r.disrupted
	seen := r.interceptor.Take()
	record.Versions, record.Requests, record.Denials = seen.Versions, seen.Requests, seen.Denials
	record.WatchesBehind, record.HoldLapsed = seen.WatchesBehind, seen.HoldLapsed
	r.noteUserRevision(step, record)
	record.Log, record.Dials, record.Reached = r.log.Take(), append(r.runtime.Dials(), r.outside.Unanswered()...), r.counters.Take()
	r.kinds.resolve(&record)
	for _, version := range record.Versions {
		if !trace.IsChatter(version.Ref.Kind) {
			record.Busy = max(record.Busy, version.At)
		}
	}
	if step.Live {
		r.examine(ctx, &record)
	}
	err = r.outside.Observe(&record, record.Busy)
	return record, err
}

// resumeAfterFault finishes a step whose fault was injected.
func (r *run) resumeAfterFault(ctx context.Context, step scenario.Step, first bool, end trace.End) (_ trace.End, err error) {
	switch step.Fault.Type {
	case scenario.Kill, scenario.KillBefore:
		if err = r.restartOperator(ctx); err == nil {
			end, _, err = r.awaitEnd(ctx, step, first)
		}
	case scenario.Stop:
		r.stopOperator()
		end, _ = r.settle(settleOptions{quiet: min(r.Pace.Quiet, shortQuiet)})
	}
	return end, err
}

func (tc *testCluster) hold(hold scenario.Hold) {
	if tc.containers.Hold(hold.What == scenario.Pods, hold.Kind) {
		tc.kubelet.Resync()
	}
	tc.kubelet.HoldTermination(hold.What == scenario.Termination)
	if hold.What == scenario.Operator {
		tc.stopOperator()
	}
	switch hold.What {
	case scenario.Controller:
		tc.interceptor.SetHold(intercept.Hold{Blocked: controlplane.ControllerOf(hold.Kind)})
	case scenario.Rollout:
		tc.interceptor.SetHold(intercept.Hold{NoPodWrites: controlplane.ControllerOf(trace.PodOwner(hold.Kind))})
	default:
		tc.interceptor.SetHold(intercept.Hold{})
	}
}

// awaitEnd waits for the end of a step, and triggers as many reconciles as the pace or the step asks for.
func (r *run) awaitEnd(ctx context.Context, step scenario.Step, first bool) (trace.End, time.Duration, error) {
	wait := settleOptions{quiet: r.quiet}
	if step.Long {
		wait.quiet = max(wait.quiet, longQuiet)
	}
	if step.Verb == scenario.Wait && len(step.Until) > 0 { // no trigger follows: the step shows what the operator does by itself
		end, pause := r.awaitWrites(step.Until, wait.quiet, protocol.UntilTimeout)
		return end, pause, nil
	}
	if step.Live {
		return r.awaitLive(ctx, step, wait, first)
	}
	end, pause := r.settle(wait)
	if end == trace.Settled && isUnhindered(step) && !r.interceptor.OrphansAreReplaced() {
		end, _ = r.settle(settleOptions{quiet: wait.quiet, expected: r.interceptor.OrphansAreReplaced, maxIdle: replacementLimit})
	}
	triggers, trigger := r.Pace.Triggers, cmp.Or(step.Trigger, r.Pace.Trigger)
	if step.Verb == scenario.Reconcile && r.Pace.NewProcess { // a confirmation triggers reconciles until they change nothing
		triggers = max(triggers, trigger.Thorough())
	}
	if step.Trigger == scenario.Restart || step.Long {
		triggers = 0
	} else if trigger == scenario.Restart && step.Verb == scenario.Reconcile {
		triggers = min(triggers, 1, r.interceptor.Activity().Writes)
	}
	var err error
	if end == trace.Settled && triggers > 0 {
		end, err = r.triggerUntilStable(ctx, trigger, triggers, wait)
	}
	if end == trace.Settled && err == nil {
		end, err = r.supplyMissing(ctx, step, wait)
	}
	built := func() bool { return len(r.children()) >= r.Pace.Children }
	if end == trace.Settled && err == nil && first && isUnhindered(step) && !built() {
		before := r.interceptor.Activity().Changes
		var late time.Duration
		end, late = r.settle(settleOptions{quiet: wait.quiet, expected: built, maxIdle: r.Pace.Patience})
		if built() && r.interceptor.Activity().Changes > before { // the quiet time was too short for this operator
			// A new process may only have waited for the informers that it starts on demand, so later scenarios do not go by it.
			if r.quiet = (wait.quiet + late) * 5 / 4; r.operatorIsWarm {
				r.learnedQuiet = r.quiet
			}
		}
	}
	return end, pause, err
}

// isUnhindered reports whether nothing in a step keeps the operator from building all children of a resource.
func isUnhindered(step scenario.Step) bool {
	holdsBack := step.Fault != nil && (step.Fault.Type == scenario.Delay || step.Fault.Type == scenario.Lag)
	return len(step.Objects) > 0 && step.Hold.What == "" && len(step.Withholds) == 0 && !holdsBack
}

const (
	// shortQuiet is for waits that do not have to outlast a timer of the operator's.
	shortQuiet = 100 * time.Millisecond
	longQuiet  = 11 * time.Second
	// replacementLimit outlasts an operator that polls, inside a reconcile, until the workload that it has deleted is gone.
	replacementLimit = 6 * time.Second
)
