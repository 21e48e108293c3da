package intercept

import (
	"context"
	"errors"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// An armedFault waits for the write that it targets.
type armedFault struct {
	scenario.Fault
	// kill returns once the operator's process has ended.
	kill     func()
	passed   int
	injected bool
}

// Arm injects a fault at the write that it targets, if that comes before [Interceptor.Disarm].
func (ic *Interceptor) Arm(fault scenario.Fault, kill func()) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	ic.armedFault = armedFault{Fault: fault, kill: kill}
}

// Disarm removes the fault, and reports whether it was injected.
func (ic *Interceptor) Disarm() (injected bool) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	injected, ic.armedFault = ic.armedFault.injected, armedFault{}
	return injected
}

// targets reports whether this is the fault's write, provided that it changes something.
func (a *armedFault) targets(r trace.Request) bool {
	return a.Type != "" && !a.injected && r.Matches(a.Fault) && a.passed == a.Nth-1
}

// TakeDelayed returns the function that lets a delayed write go on, if there is one.
func (ic *Interceptor) TakeDelayed() (resume func()) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	delayed := ic.delayed
	if ic.delayed = nil; delayed == nil {
		return func() {}
	}
	return func() { close(delayed) }
}

// holdBack injects the faults that let a write through, but not yet, or not yet to the operator's cache.
func (ic *Interceptor) holdBack(ctx context.Context, r trace.Request) {
	ic.mu.Lock()
	defer ic.mu.Unlock()
	if !ic.armedFault.targets(r) {
		return
	}
	switch ic.armedFault.Type {
	case scenario.Lag:
		ic.armedFault.injected = true
		ic.holdWatchesLocked(WatchHold{What: scenario.Watch, Resource: r.Resource})
	case scenario.Delay:
		delayed := make(chan struct{})
		ic.armedFault.injected, ic.delayed = true, delayed
		ic.open-- // so that the step can settle
		ic.mu.Unlock()
		select {
		case <-delayed:
		case <-ctx.Done():
		}
		ic.mu.Lock()
		ic.open++
	}
}

// injectBefore returns the error for a write that must not reach the API server.
// For any other, it reports whether to withhold the reply for injectAfter.
func (ic *Interceptor) injectBefore(r trace.Request) (failure *apierrors.StatusError, withhold bool) {
	ic.mu.Lock()
	a := ic.armedFault
	rejects := a.targets(r) && slices.Contains([]scenario.FaultType{scenario.Conflict, scenario.Failure, scenario.KillBefore}, a.Type)
	ic.armedFault.injected = a.injected || rejects
	isAway := ic.heldWatches.What == scenario.APIServer && !r.Outside
	ic.mu.Unlock()
	switch {
	case isAway:
		return apierrors.NewServiceUnavailable("the server is restarting"), false
	case !rejects:
		return nil, a.targets(r)
	case a.Type == scenario.Conflict:
		return apierrors.NewConflict(schema.GroupResource{Group: r.Group, Resource: r.Resource}, r.Name,
			errors.New("the object has been modified; please apply your changes to the latest version and try again")), false
	case a.Type == scenario.KillBefore:
		a.kill()
	}
	return apierrors.NewInternalError(errors.New("etcdserver: leader changed")), false
}

// injectAfter is called once a write was served. It returns the error that replaces a withheld reply, if any.
func (ic *Interceptor) injectAfter(r trace.Request, withheld bool) *apierrors.StatusError {
	ic.mu.Lock()
	a := ic.armedFault
	injects := r.Changed && withheld && a.targets(r)
	if ic.armedFault.injected = a.injected || injects; r.Changed && r.Matches(a.Fault) {
		ic.armedFault.passed++
	}
	ic.mu.Unlock()
	if !injects {
		return nil
	}
	if a.Type != scenario.LostReply {
		a.kill()
	}
	return apierrors.NewTimeoutError(http.ErrHandlerTimeout.Error(), 0)
}
