package testenv

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/intercept"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

const (
	// outage outlasts a reflector's first back-off, and is far from the 10 s after which a leader gives up.
	outage = 2 * time.Second
	// rewatchLimit is twice a reflector's longest back-off.
	rewatchLimit = time.Minute
)

// holdWatches ends the last step's hold of the operator's watches, unless this one goes on with it.
func (r *run) holdWatches(ctx context.Context, hold scenario.Hold) {
	var next intercept.WatchHold
	if n := len(r.userRevisions); hold.What == scenario.OldList && n > 1 {
		next = intercept.WatchHold{What: hold.What, Resource: hold.Resource, Revision: r.userRevisions[n-2]}
	} else if hold.What.IsOfWatches() && hold.What != scenario.OldList {
		next = intercept.WatchHold{What: hold.What, Resource: hold.Resource}
	}
	if r.interceptor.HoldWatches(next); next.What == scenario.APIServer || r.interceptor.WatchesAreBack() {
		return
	}
	_ = eventually(ctx, rewatchLimit, func() error { // the trace shows what an operator that never does has missed
		if r.interceptor.WatchesAreBack() || r.operatorExited() {
			return nil
		}
		return errors.New("the operator does not watch again")
	})
	r.interceptor.ForgetExpired()
	r.interceptor.Continue() // a loop while only some of its caches were back is no endless one
}

func (r *run) noteUserRevision(step scenario.Step, record trace.Step) {
	i := slices.IndexFunc(record.Versions, func(v trace.Version) bool { return v.Writer == trace.User && v.Ref.Is(r.Resource) })
	if i >= 0 && (step.Verb == scenario.Apply || step.Verb == scenario.Delete) {
		r.userRevisions = append(r.userRevisions, objects.Metadata(record.Versions[i].Object).ResourceVersion)
	}
}
