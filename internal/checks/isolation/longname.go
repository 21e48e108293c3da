package isolation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/checks/setup"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

func judgeLongName(env check.Env, c check.Case) check.Verdict {
	long := env.Ref
	long.Name = objects.Metadata(c.Steps[0].Objects[0]).Name
	steps := c.Steps.Then(scenario.OneMoreChance())
	t := env.Run(steps)
	if verdict, unusable := check.Unusable(t); unusable {
		return verdict
	}
	v := check.Violation{
		Symptom: string(longName), Severity: check.Error, Attempt: &check.Attempt{Steps: steps, Trace: t, Resource: long, Shortfall: check.Mishandled},
		Message: fmt.Sprintf("A name of %d characters is accepted, and then does not work, and nothing tells the user.", len(long.Name)),
		Fix:     "Limit the name with a CEL rule on the CRD, such as size(self.metadata.name) <= 50, or shorten it with a hash in names and labels.",
	}
	if rejected := env.NewRejections(t.Steps...); len(rejected) > 0 {
		v.Log = []string{strings.ReplaceAll(rejected[0].Error, long.Name, "NAME")}
		return check.Violates(v)
	}
	// A controller that cannot make pods says so only on the workload.
	all := objects.AtEnd(t)
	for _, workload := range all.Where(func(o *objects.Object) bool { return o.Creator == trace.Operator && objects.IsWorkload(o.Ref.Kind) }) {
		replicas, _ := field.Get(field.Decode(workload.Object), setup.Replicas)
		if wanted, _ := replicas.(int64); wanted > 0 && !slices.ContainsFunc(all.Pods(), func(pod *objects.Object) bool { return all.Root(pod) == workload }) {
			v.Objects = append(v.Objects, check.Evidence{Ref: workload.Ref, Want: "(has pods)", Got: "(none can be made)"})
		}
	}
	if len(v.Objects) > 0 && len(objects.AtEnd(env.Baseline).Pods()) > len(all.Pods()) {
		return check.Violates(v)
	}
	if ownsAny(env.Baseline, env.Ref) && !ownsAny(t, long) {
		short := env.Ref
		short.Name = setup.OtherName
		if !ownsAny(env.Run(createAs(env, short.Name).Then(scenario.OneMoreChance())), short) { // it serves one name only, so the length is not to blame
			return check.Verdict{}
		}
		v.Objects = []check.Evidence{{Ref: long, Want: "(has children)", Got: "(has none)"}}
		return check.Violates(v)
	}
	if failure, fails := logs.LastingError(t.Steps, env.Baseline); fails {
		return check.Verdict{Outcome: check.Inconclusive, Reason: "the operator fails on it: " + failure, Doubt: v.Attempt}
	}
	return check.Passed()
}
