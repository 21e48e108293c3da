package world

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/world/controlplane"
	"github.com/seatrial/seatrial/internal/world/gate"
)

// A run is one case on its way through the world.
type run struct {
	*world
	trial.Order
	// applied is what the user last applied under each name.
	applied map[trial.Ref]json.RawMessage
}

// record runs a case, and leaves the world as it found it.
func (w *world) record(ctx context.Context, order trial.Order) *trial.Recording {
	began := time.Now()
	w.asleep = 0
	recording, err := w.attempt(ctx, order)
	if w.setup.Kept && err == nil {
		recording.Kept, err = w.keep(w.maskFor(order, recording))
	}
	// The case before may have hung the operator, and this one only found out.
	if errors.Is(err, errSilent) && len(recording.Steps) > 0 && !recording.Steps[0].HasAnswer() {
		hung := errors.Is(err, errHung) && !order.Pace.NewProcess
		if recording, err = w.attempt(ctx, order); hung && !errors.Is(err, errSilent) {
			recording.HungAfter = w.lastSerial
		}
	}
	if w.lastSerial = order.Serial; err != nil {
		recording.Broken, recording.Hung, recording.Lost = err.Error(), errors.Is(err, errHung), isStall(err)
	}
	recording.Took, recording.Asleep = time.Since(began), w.asleep
	return recording
}

func (w *world) attempt(ctx context.Context, order trial.Order) (*trial.Recording, error) {
	recording := &trial.Recording{}
	if w.gate.Lend(order.Lent) { // its caches would outlast a loan, and be slow to notice one
		w.stopOperator()
	}
	r := &run{world: w, Order: order, applied: map[trial.Ref]json.RawMessage{}}
	if order.Pace.NewProcess && w.used {
		w.stopOperator()
	}
	// A child that was made after the last purge would be in no recording, and so count as absent.
	if w.used && (order.Pace.NewProcess || len(w.children()) > 0) {
		if err := r.purge(ctx); err != nil {
			return recording, err
		}
	}
	err := w.ensureOperator(ctx)
	if recording.Secrets = w.standingSecrets(); err != nil {
		return recording, err
	}
	defer func() { w.used = true }()
	if w.gate.Hasten(nil); order.Pace.Swift && !slices.ContainsFunc(order.Case, func(s trial.Step) bool { return s.Hold.What != "" || s.Fault != nil }) {
		w.gate.Hasten(w.nodes.Hasten)
	}
	var failure error
	for i, step := range order.Case {
		record, err := r.execute(ctx, step, i == 0)
		if failure = err; err != nil {
			break
		}
		recording.Steps = append(recording.Steps, record)
		if record.End != trial.Settled {
			break
		}
	}
	if w.setup.Kept {
		return recording, failure
	}
	last := recording.Last()
	// A client's cache waits for ever for a list that is forbidden, and so does the reconcile that asked.
	denial, stuck := deniedList(recording)
	if stuck && failure == nil && !last.HasAnswer() && order.Case[len(recording.Steps)-1].Verb == trial.Apply && last.End == trial.Settled {
		failure = fmt.Errorf("the operator gives no answer, and may be stuck on its role: %s", denial)
	}
	if failure == nil && order.Canary != nil && r.spins(last) {
		failure = errHung
	}
	if last.End == trial.Restless || last.End == trial.Crashed || failure != nil || stuck {
		w.stopOperator()
	}
	if order.Case.Upgrades() { // such a world serves one case
		return recording, failure
	}
	if err := errors.Join(failure, r.purge(ctx)); err != nil {
		return recording, err
	}
	if last.End == trial.Settled && order.Canary != nil && (!last.HasAnswer() || order.Pace.NewProcess) {
		return recording, r.proveAlive(ctx)
	}
	return recording, nil
}

func deniedList(recording *trial.Recording) (message string, denied bool) {
	for _, step := range recording.Steps {
		if i := slices.IndexFunc(step.Requests, trial.Request.IsDeniedList); i >= 0 {
			return step.Requests[i].Error, true
		}
	}
	return "", false
}

func (w *world) ensureOperator(ctx context.Context) error {
	if process := w.process.Load(); process != nil {
		if _, exited := process.Exited(); !exited {
			return nil
		}
	}
	w.gate.Begin()
	return w.restartOperator(ctx)
}

// execute does one step, and waits for the world to settle.
func (r *run) execute(ctx context.Context, step trial.Step, first bool) (trial.StepRecord, error) {
	if first {
		r.log.Take()
		time.Sleep(time.Duration(step.UptimeSeconds)*time.Second - time.Since(r.operatorStarted))
		r.runtime.Dials()
		r.gate.Begin()
	} else {
		r.gate.Continue()
	}
	r.hold(step.Hold)

	began := time.Now()
	var record trial.StepRecord
	if step.Fault != nil {
		r.gate.Arm(*step.Fault, r.killOperator)
	}
	err := r.act(ctx, step)
	if err == nil && r.process.Load() == nil { // a fault of the step before has stopped it
		err = r.restartOperator(ctx)
	}
	if err == nil {
		record.End, record.Pause, err = r.finish(ctx, step, first)
	}
	if record.Struck = r.gate.Disarm(); record.Struck && (err == nil || errors.Is(err, errExited)) {
		record.End, err = r.recover(ctx, step, first, record.End)
	}
	if message, rejected := rejection(err); rejected && step.Verb != trial.Upgrade {
		record.End, record.Reason = trial.Rejected, message
		r.settle(waiting{quiet: min(r.Pace.Quiet, briefQuiet)}) // a webhook may have died of it
	} else if err != nil && !errors.Is(err, errExited) {
		return record, err
	}
	if process := r.process.Load(); process != nil && (!record.Struck || record.End != trial.Rejected) {
		if status, exited := process.Exited(); exited {
			record.End, record.Reason, record.Uptime = trial.Crashed, status, time.Since(r.operatorStarted)
		}
	}
	record.Took = time.Since(began)
	seen := r.gate.Take()
	record.Versions, record.Requests, record.Denials = seen.Versions, seen.Requests, seen.Denials
	record.Log, record.Dials = r.log.Take(), r.runtime.Dials()
	for _, version := range record.Versions {
		if !trial.IsChatter(version.Ref.Kind) {
			record.Busy = max(record.Busy, version.At)
		}
	}
	return record, nil
}

// recover brings a step to its end after its fault has struck.
func (r *run) recover(ctx context.Context, step trial.Step, first bool, end trial.End) (_ trial.End, err error) {
	switch step.Fault.Mishap {
	case trial.Kill, trial.KillBefore:
		if err = r.restartOperator(ctx); err == nil {
			end, _, err = r.finish(ctx, step, first)
		}
	case trial.Stop:
		r.stopOperator()
		end, _ = r.settle(waiting{quiet: min(r.Pace.Quiet, briefQuiet)})
	}
	return end, err
}

func (w *world) hold(hold trial.Hold) {
	w.nodes.HoldPods(hold.What == trial.Pods, hold.Kind)
	w.nodes.HoldTermination(hold.What == trial.Termination)
	switch hold.What {
	case trial.Controller:
		w.gate.Restrain(gate.Restraint{Held: controlplane.ControllerOf(hold.Kind)})
	case trial.Rollout:
		w.gate.Restrain(gate.Restraint{KeptFromPods: controlplane.ControllerOf(trial.PodOwner(hold.Kind))})
	default:
		w.gate.Restrain(gate.Restraint{})
	}
}

// finish waits for the end of a step, with as many prods as the pace or the step asks for.
func (r *run) finish(ctx context.Context, step trial.Step, first bool) (trial.End, time.Duration, error) {
	wait := waiting{quiet: max(r.Pace.Quiet, r.slack)}
	if step.Long {
		wait.quiet = max(wait.quiet, longQuiet)
	}
	end, pause := r.settle(wait)
	dry, means := r.Pace.Prods, cmp.Or(step.Means, r.Pace.Means)
	if step.Verb == trial.Prod && r.Pace.NewProcess { // a confirmation prods until nothing more comes
		dry = max(dry, means.Thorough())
	}
	if step.Means == trial.Restart || step.Long {
		dry = 0
	} else if means == trial.Restart && step.Verb == trial.Prod {
		dry = min(dry, 1, r.gate.Activity().Writes)
	}
	var err error
	if end == trial.Settled && dry > 0 {
		end, err = r.prodUntilDry(ctx, means, dry, wait)
	}
	built := func() bool { return len(r.children()) >= r.Pace.Children }
	if end == trial.Settled && err == nil && first && step.Hold.What == "" && len(step.Objects) > 0 && !built() {
		before := r.gate.Activity().Changes
		var late time.Duration
		end, late = r.settle(waiting{quiet: wait.quiet, expected: built, patience: r.Pace.Patience})
		if built() && r.gate.Activity().Changes > before { // the pace was too quick for this operator
			r.slack = (wait.quiet + late) * 5 / 4
		}
	}
	return end, pause, err
}

const (
	// briefQuiet is for waits that need outlast no timer.
	briefQuiet = 100 * time.Millisecond
	longQuiet  = 11 * time.Second
)
