package drift

import (
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

func diagnose(env check.Env, c check.Case, v check.Violation) (check.Cause, bool) {
	attempt := v.Attempt
	if attempt.Shortfall != check.NotDone {
		return check.Cause{}, false
	}
	if c.Aspect == edited {
		return check.Cause{
			Name:    "stored hash",
			Message: "An edit by hand is never undone, since the operator compares a hash or a copy that it left on the child, and not the child.",
			Fix:     "Compare the child as it is, and apply all of it. The kit's child.Syncer.Sync does.",
		}, trustsAnnotation(env, attempt)
	}
	failure, fails := logs.LastingError(attempt.Trace.From(attempt.From), env.Baseline)
	return check.Cause{
		Name:    "fails " + logs.Gist(failure),
		Message: "A deleted child never comes back, since each reconcile fails before it gets there: " + failure,
		Fix:     "Make the children before any step that needs them.",
	}, fails
}

// trustsAnnotation reports whether the damage is repaired once the annotations in which the operator keeps its books are spoiled too.
func trustsAnnotation(env check.Env, attempt *check.Attempt) bool {
	damage := attempt.Differences[0]
	child := compare.StateOf(attempt.Trace)[damage.Key]
	if child == nil {
		return false
	}
	spoiled := map[string]string{}
	for name := range objects.Metadata(child.Object()).Annotations {
		if path := field.Keys("metadata", "annotations", name).String(); child.Sent(path) && env.Noise.Masks(damage.Key, path, child.Leaves()[path]) {
			spoiled[name] = "{}"
		}
	}
	if len(spoiled) == 0 {
		return false
	}
	spoil := scenario.Step{Verb: scenario.Tamper, Patches: []scenario.Patch{setup.Patch(child.Ref, field.Keys("metadata", "annotations"), spoiled)}}
	control := env.Run(attempt.Steps[:attempt.From+1].Required().Then(spoil, scenario.OneMoreChance()))
	return check.IsUsable(control) && !env.Noise.Remains(damage, compare.StateOf(control))
}
