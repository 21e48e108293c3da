package testenv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/trace"
)

const (
	canaryLimit = 3 * time.Second
	// hangLimit is longer than a time.Sleep inside a reconcile is likely to be.
	hangLimit = time.Minute
)

var (
	errSilent = errors.New("the operator stopped answering, and was restarted")
	// errHung is errSilent for an operator that sends no request and dials nothing, as it would if it were waiting for something.
	errHung = fmt.Errorf("%w", errSilent)
)

// checkResponsive tells an operator that had nothing to do from one that hangs: it must still react to a new resource.
func (r *run) checkResponsive(ctx context.Context) error {
	if r.process.Load() == nil {
		return nil
	}
	clear(r.applied)
	r.runtime.Dials()
	r.interceptor.Begin()
	if err := r.act(ctx, *r.Canary); err != nil {
		return fmt.Errorf("applying the sample again: %w", err)
	}
	answered := func() bool { return r.interceptor.Activity().Changes > 0 }
	maxIdle := max(canaryLimit, r.Pace.Patience)
	if r.Scenario[len(r.Scenario)-1].AwaitAnswer {
		maxIdle = max(maxIdle, hangLimit)
	}
	end, _ := r.settle(settleOptions{expected: answered, maxIdle: maxIdle})
	if answered() {
		return r.cleanUp(ctx)
	}
	silence := errSilent
	if end != trace.Crashed && !r.interceptor.Take().HasAnswer() && len(r.runtime.Dials()) == 0 {
		silence = errHung
	}
	r.stopOperator()
	return errors.Join(silence, r.cleanUp(ctx))
}

// isSpinning reports whether a step timed out while the operator used CPU and had long stopped sending requests.
func (r *run) isSpinning(step trace.Step) bool {
	step.Requests = slices.DeleteFunc(slices.Clone(step.Requests), func(request trace.Request) bool { return request.At < step.Took-stepLimit/2 })
	if process := r.process.Load(); step.End != trace.Unsettled || step.Took < stepLimit || step.HasAnswer() || process == nil || !process.Running() {
		return false
	}
	if !r.Scenario[len(r.Scenario)-1].AwaitAnswer {
		return true
	}
	r.interceptor.Begin()
	for range hangLimit / stepLimit {
		if end, _ := r.settle(settleOptions{quiet: shortQuiet}); end != trace.Unsettled || r.interceptor.Take().HasAnswer() {
			return false
		}
	}
	return true
}
