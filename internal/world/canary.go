package world

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/trial"
)

const (
	canaryLimit = 3 * time.Second
	// hangLimit outlasts a sleep inside a reconcile.
	hangLimit = time.Minute
)

var (
	errSilent = errors.New("the operator stopped answering, and was restarted")
	// errHung is the silence of one that does not even send a request or dial, as it would if it waited for something.
	errHung = fmt.Errorf("%w", errSilent)
)

// proveAlive shows that silence was an answer: the operator still reacts to a new resource.
func (r *run) proveAlive(ctx context.Context) error {
	if r.process.Load() == nil {
		return nil
	}
	clear(r.applied)
	r.runtime.Dials()
	r.gate.Begin()
	if err := r.act(ctx, *r.Canary); err != nil {
		return fmt.Errorf("applying the sample again: %w", err)
	}
	answered := func() bool { return r.gate.Activity().Changes > 0 }
	patience := max(canaryLimit, r.Pace.Patience)
	if r.Case[len(r.Case)-1].AwaitAnswer {
		patience = max(patience, hangLimit)
	}
	end, _ := r.settle(waiting{expected: answered, patience: patience})
	if answered() {
		return r.purge(ctx)
	}
	silence := errSilent
	if end != trial.Crashed && !r.gate.Take().HasAnswer() && len(r.runtime.Dials()) == 0 {
		silence = errHung
	}
	r.stopOperator()
	return errors.Join(silence, r.purge(ctx))
}

// spins reports whether a step ran out of time with the operator on a core, and long since silent.
func (r *run) spins(step trial.StepRecord) bool {
	step.Requests = slices.DeleteFunc(slices.Clone(step.Requests), func(request trial.Request) bool { return request.At < step.Took-stepLimit/2 })
	if process := r.process.Load(); step.End != trial.Restless || step.Took < stepLimit || step.HasAnswer() || process == nil || !process.Running() {
		return false
	}
	if !r.Case[len(r.Case)-1].AwaitAnswer {
		return true
	}
	r.gate.Begin()
	for range hangLimit / stepLimit {
		if end, _ := r.settle(waiting{quiet: briefQuiet}); end != trial.Restless || r.gate.Take().HasAnswer() {
			return false
		}
	}
	return true
}
