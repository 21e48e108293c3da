package waiver

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

var blocked = &Waiver{
	Name:    "blocked",
	Doc:     "A dial or an exec failed, and that explains this difference: the dial is new, the reconcile ends sooner than at rest, or no edit ever gets past it. It excuses no other difference, and no rejected write.",
	Outcome: check.Blocked,
	find: func(q question) (string, bool) {
		address, found := q.blockingDial()
		return needsAnswer(address), found
	},
}

func needsAnswer(address string) string {
	return "the operator first needs an answer from " + logs.AddressInWords(address)
}

// blockingDial needs more than a failed dial, since some operators end every reconcile with one, after all their work is done.
func (q question) blockingDial() (address string, found bool) {
	dials := logs.Dials(q.since()...)
	switch {
	case q.Shortfall == check.StalePods && q.severity == check.Warning && trace.AnyRequest(q.since(), func(r trace.Request) bool { return r.Subresource == "exec" }):
		return "its pods by exec", true // it would tell its application to read the file again
	case len(dials) == 0 || len(q.Rejected) > 0 || q.Shortfall == check.Mishandled:
		return "", false
	case q.asking().Fault != nil && q.Control != nil:
		return toNewHost(logs.Dials(q.Trace.Steps...), hosts(logs.Dials(q.Control.Steps...)))
	case q.asking().Verb == scenario.Delete: // the sample's own deletion may end in spite of the same dials
		control := q.env.Explore(q.env.CreateAndDelete(q.env.Sample))
		if control.Stored(q.env.Ref) != nil {
			return dials[0], true
		}
		return toNewHost(dials, hosts(logs.Dials(control.Last())))
	}
	atRest := sync.OnceValue(func() []trace.Step {
		return q.env.Explore(scenario.Create(q.Steps.LastResource()).Then(q.env.Reconcile())).Steps
	})
	address, isNew := q.newDial(dials, atRest)
	if len(q.Differences) == 0 { // as with a pod that is stuck
		if isNew {
			return address, true
		}
		return dials[0], !q.anyEditGetsPast(func(u objects.Update) bool { return u.Kind == "Pod" && u.OfContent })
	}
	for _, d := range q.Differences {
		written := trace.WritesTo(d.Ref, q.since()...)
		reached := written && (isMetadata(d.Area) || !q.onlyMetadataWritten(d.Ref))
		switch {
		case isNew && (!reached || objects.IsWorkload(d.Ref.Kind)): // a workload is often updated in stages
			return address, true
		case reached:
		case !written && isRewritten(d.Ref, atRest()) || !q.anyEditGetsPast(reachesLike(d)):
			return dials[0], true
		}
	}
	return "", false
}

// newDial finds one that neither the sample nor this resource at rest has.
func (q question) newDial(dials []string, control func() []trace.Step) (address string, found bool) {
	// A client may log a failed dial only after some retries, which only the baseline waits for.
	usualHosts, lines := hosts(logs.Dials(q.env.Baseline.Steps...)), logs.Novel(logs.DialLines(q.since()...), logs.DialLines(q.env.Baseline.Steps...))
	if createsPods(q.since()) {
		lines = slices.DeleteFunc(lines, logs.DialsNoAddress)
	}
	if _, found := toNewHost(dials, usualHosts); !found && len(lines) == 0 { // that saves the control
		return "", false
	}
	atRest := control()
	known := hosts(logs.Dials(atRest...))
	// If the edit moves the application's address, a retry that was under way still names the old one.
	if earlier := hosts(logs.Dials(q.Trace.Until(q.From).Steps...)); len(logs.Novel(known, earlier)) > 0 {
		for _, old := range logs.Novel(earlier, known) {
			known, lines = append(known, old), slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, old) })
		}
	}
	if address, found := toNewHost(dials, slices.Concat(known, usualHosts)); found {
		return address, true
	}
	return dials[0], len(logs.Novel(lines, logs.DialLines(atRest...))) > 0
}

func toNewHost(dials, knownHosts []string) (address string, found bool) {
	novel := logs.Novel(hosts(dials), knownHosts)
	if len(novel) == 0 {
		return "", false
	}
	return dials[slices.Index(hosts(dials), novel[0])], true
}

func hosts(addresses []string) (names []string) {
	for _, address := range addresses {
		name, _, _ := strings.Cut(address, ":")
		names = append(names, name)
	}
	return names
}

func createsPods(steps []trace.Step) bool {
	return slices.ContainsFunc(steps, func(step trace.Step) bool {
		return slices.ContainsFunc(step.Versions, func(v trace.Version) bool { return v.Created && v.Ref.Kind == "Pod" })
	})
}

// isRewritten reports whether the operator writes an object even when there is nothing to change.
func isRewritten(ref scenario.Ref, steps []trace.Step) bool {
	return trace.AnyRequest(steps, func(r trace.Request) bool { return r.Writes() && !r.Changed && r.Error == "" && r.IsAbout(ref) })
}

// reachesLike matches an update of such an area of a child. Operators ask their application before they touch its pods, so for
// a workload only its own kind is proof. They may well label pods and PVCs first, so a change of metadata is proof only for metadata.
func reachesLike(d compare.Difference) func(objects.Update) bool {
	return func(u objects.Update) bool {
		alike := u.Kind == d.Ref.Kind || !objects.IsWorkload(d.Ref.Kind) && objects.IsWorkload(u.Kind)
		return alike && (u.OfContent || isMetadata(d.Area))
	}
}

// anyEditGetsPast looks for an edit that led to such an update of a child although a dial failed. A child that is
// younger than the edit is no proof: an operator may well set it up in stages before its first dial.
func (q question) anyEditGetsPast(isProof func(objects.Update) bool) bool {
	getsPast := func(t *trace.Trace, from int, ofSameField bool) bool {
		return slices.ContainsFunc(objects.Updates(t, from), func(u objects.Update) bool {
			first := u.Step
			if ofSameField && u.Kind != "Pod" && !objects.IsWorkload(u.Kind) { // a health check on a timer need not come in that very step
				first = 0
			}
			return isProof(u) && !u.OfNewChild && !u.Is(q.Resource) && len(logs.Dials(t.Steps[first:u.Step+1]...)) > 0
		})
	}
	if getsPast(q.Trace, q.From, false) {
		return true
	}
	ofSameField := slices.DeleteFunc(slices.Clone(q.env.Plan.Edits), func(edit plan.Edit) bool { return edit.Field != q.of.Field })
	for edit, t := range q.env.TryEdits(slices.Concat(ofSameField, q.env.Controls)) {
		if getsPast(t, 1, edit.Field == q.of.Field) {
			return true
		}
	}
	return false
}

func isMetadata(area string) bool { return strings.HasPrefix(area, "metadata") }

// onlyMetadataWritten reports whether the operator changed an object's metadata, and tried no more than that.
func (q question) onlyMetadataWritten(ref scenario.Ref) bool {
	updates := slices.DeleteFunc(objects.Updates(q.Trace, q.From), func(u objects.Update) bool { return !u.Is(ref) })
	return len(updates) > 0 && !slices.ContainsFunc(updates, func(u objects.Update) bool { return u.OfContent }) &&
		!trace.AnyRequest(q.since(), func(r trace.Request) bool {
			return r.Writes() && r.IsAbout(ref) && r.Error != "" && r.Code != http.StatusConflict
		})
}
