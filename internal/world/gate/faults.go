package gate

import (
	"errors"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/trial"
)

// An ambush is a fault that waits for its write.
type ambush struct {
	trial.Fault
	// kill returns once the operator's process has ended.
	kill   func()
	passed int
	struck bool
}

// Arm makes a fault wait for its write, until [Gate.Disarm].
func (g *Gate) Arm(fault trial.Fault, kill func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ambush = ambush{Fault: fault, kill: kill}
}

// Disarm reports whether the fault has struck.
func (g *Gate) Disarm() (struck bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	struck, g.ambush = g.ambush.struck, ambush{}
	return struck
}

// awaits reports whether the fault is to befall this write, should it change anything.
func (a *ambush) awaits(r trial.Request) bool {
	return a.Mishap != "" && !a.struck && a.Matches(r) && a.passed == a.Nth-1
}

// waylay returns the answer to a write that is not to be served. Otherwise it reports whether to withhold the reply.
func (g *Gate) waylay(r trial.Request) (failure *apierrors.StatusError, withhold bool) {
	g.mu.Lock()
	a := g.ambush
	turnsAway := a.awaits(r) && slices.Contains([]trial.Mishap{trial.Conflict, trial.Failure, trial.KillBefore}, a.Mishap)
	g.ambush.struck = a.struck || turnsAway
	g.mu.Unlock()
	switch {
	case !turnsAway:
		return nil, a.awaits(r)
	case a.Mishap == trial.Conflict:
		return apierrors.NewConflict(schema.GroupResource{Group: r.Group, Resource: r.Resource}, r.Name,
			errors.New("the object has been modified; please apply your changes to the latest version and try again")), false
	case a.Mishap == trial.KillBefore:
		a.kill()
	}
	return apierrors.NewInternalError(errors.New("etcdserver: leader changed")), false
}

// strike follows a write that was served. It returns what to answer in place of a withheld reply, if anything.
func (g *Gate) strike(r trial.Request, withheld bool) *apierrors.StatusError {
	g.mu.Lock()
	a := g.ambush
	strikes := r.Changed && withheld && a.awaits(r)
	if g.ambush.struck = a.struck || strikes; r.Changed && a.Matches(r) {
		g.ambush.passed++
	}
	g.mu.Unlock()
	if !strikes {
		return nil
	}
	if a.Mishap != trial.LostReply {
		a.kill()
	}
	return apierrors.NewTimeoutError(http.ErrHandlerTimeout.Error(), 0)
}
