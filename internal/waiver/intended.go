package waiver

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

var described = &Waiver{
	Name:    "described",
	Doc:     "The field's description in the schema says that it is fixed, or read once. Or the workload names a reloader.",
	Outcome: check.Refused,
	find: func(q question) (string, bool) {
		if q.Shortfall == check.StalePods {
			return q.reloader()
		}
		isFixed := slices.ContainsFunc(q.env.Plan.Fields, func(f plan.Field) bool { return f.Name == q.of.Field && f.Fixed })
		return "its description says that it cannot be changed", isFixed && q.of.IsEdit() && len(q.Rejected) == 0
	},
}

// reloader finds an annotation that asks another controller to replace the pods, or a sidecar that has a mounted file read again.
func (q question) reloader() (evidence string, found bool) {
	workload := q.Differences[0].Ref
	all := objects.AtEnd(q.Trace)
	for _, o := range all.Pods() {
		root := all.Root(o)
		if root == nil || root.Ref != workload {
			continue
		}
		names := slices.Sorted(maps.Keys(root.Meta.Annotations))
		if spec := o.Pod().Spec; q.severity == check.Warning {
			for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
				names = append(names, container.Name)
			}
		}
		if i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, "reload") }); i >= 0 {
			return fmt.Sprintf("the %s names the reloader %s", workload, names[i]), true
		}
	}
	return "", false
}

var policy = &Waiver{
	Name:    "policy",
	Doc:     "The schema has a strategy field, and the edit does arrive under another value of it. Or it is a strategy for updates, and the edit arrives once the pod or the pool's member is deleted. Or the edit arrives without the switches that seatrial has turned on.",
	Outcome: check.Pass,
	Cost:    OwnRuns,
	find: func(q question) (string, bool) {
		const mostTries = 4
		if evidence, found := q.needsSwitchesOff(); found {
			return evidence, true
		}
		if len(q.env.Strategies) == 0 || !q.of.IsEdit() || q.Shortfall != check.NotDone || len(q.Rejected) > 0 || len(q.Differences) == 0 {
			return "", false
		}
		for _, strategy := range q.env.Strategies[:min(mostTries, len(q.env.Strategies))] {
			if steps, differs := q.under(strategy); differs && q.isMendedByEdit(steps) {
				return fmt.Sprintf("the edit arrives once %s of the %s is %v", strategy.Path, strategy.Sample["kind"], strategy.Value), true
			}
		}
		deletion, applies := q.deletingMembers()
		i := slices.IndexFunc(q.env.Strategies, plan.Strategy.IsForUpdates)
		if i < 0 || !applies {
			return "", false
		}
		return fmt.Sprintf("the edit arrives once the %s is deleted, and %s may well ask for that", q.Differences[0].Ref.Kind, q.env.Strategies[i].Path),
			q.isMendedBy(q.env.Survey(q.of.Steps.Then(deletion, q.env.Reconcile()))[0])
	},
}

// needsSwitchesOff excuses a variant whose booleans and enums may well mean "leave that alone". The second
// control keeps those that may be what makes the child.
func (q question) needsSwitchesOff() (evidence string, found bool) {
	if q.env.Origin == nil || !q.of.IsEdit() || len(q.Rejected) > 0 || len(q.Differences) == 0 || q.Shortfall != check.NotDone && q.Shortfall != check.StalePods {
		return "", false
	}
	for _, keepsEnabled := range []bool{false, true} {
		versions, names := q.of.Steps.Resources(), []string(nil)
		for _, s := range q.env.Plan.Switches {
			value, _ := field.Get(s.Resource, s.Path)
			isOn := func(resource field.Object) bool { got, _ := field.Get(resource, s.Path); return got == value }
			if s.Sort != plan.Choice || !isOn(versions[0]) || !isOn(versions[1]) || keepsEnabled && value == true && strings.HasPrefix(s.Path.LastKey(), "enable") {
				continue
			}
			for i, version := range versions {
				versions[i] = field.As(q.env.Origin, version, s.Path)
			}
			names = append(names, s.Field)
		}
		steps := scenario.Edit(versions[0], versions[1])
		if len(names) > 0 && (q.Shortfall == check.NotDone && q.isMendedByEdit(steps) || q.Shortfall == check.StalePods && createsPods(q.env.Survey(steps)[0].From(1))) {
			return "the edit arrives with the sample's own values of " + strings.Join(names, ", "), true
		}
	}
	return "", false
}

// under is the edit with another strategy. That cannot be the very field which the edit changes.
func (q question) under(strategy plan.Strategy) (steps scenario.Scenario, differs bool) {
	with := func(resource field.Object) scenario.Step {
		return scenario.Applying(field.With(resource, strategy.Path, strategy.Value))
	}
	if !reflect.DeepEqual(strategy.Sample, q.env.Sample) {
		return slices.Insert(slices.Clone(q.of.Steps), 1, with(strategy.Sample)), true
	}
	return scenario.Scenario{with(q.of.Steps.Resources()[0]), with(q.of.Steps.LastResource())}, q.of.Field != strategy.Path.String()
}

// isMendedByEdit also asks that the last step had something to mend: under another strategy a child may never be made.
func (q question) isMendedByEdit(steps scenario.Scenario) bool {
	control := q.env.Survey(steps.Then(q.env.Reconcile()))[0]
	return q.isMendedBy(control) && !q.isMendedBy(control.Until(len(steps)-1))
}

// deletingMembers deletes the children that come and go: pods, and whatever has a generated name.
func (q question) deletingMembers() (step scenario.Step, applies bool) {
	isMember := func(key compare.Key) bool { return key.Kind == "Pod" || key.IsGenerated() }
	step.Verb = scenario.Tamper
	children := compare.StateOf(q.Trace)
	for _, key := range children.Keys() {
		// What is only named after a member must go with that, or it is leaked.
		isOwn := objects.Metadata(children[key].Object()).GenerateName != "" || key.Kind == "Pod" && key.Name == children[key].Ref.Name && !q.env.Noise.NamedAtRandom(key)
		if ref := key.InAnyRun(children[key].Ref); isOwn && !slices.Contains(step.Removes, ref) {
			step.Removes = append(step.Removes, ref)
		}
	}
	return step, !slices.ContainsFunc(q.Differences, func(d compare.Difference) bool { return !isMember(d.Key) })
}

func (q question) isMendedBy(control *trace.Trace) bool {
	state := compare.StateOf(control)
	return check.IsUsable(control) && !slices.ContainsFunc(q.Differences, func(d compare.Difference) bool { return q.env.Noise.Remains(d, state) })
}

var timer = &Waiver{
	Name:    "timer",
	Doc:     "The operator does the work by itself within a minute, with nothing to trigger it.",
	Outcome: check.Pass,
	Cost:    AMinute,
	find: func(q question) (string, bool) {
		if q.Shortfall != check.Late {
			return "", false
		}
		first, whole := TimerControl(*q.Attempt), waitingFor(*q.Attempt, func(ref scenario.Ref) scenario.Ref { return ref })
		control := q.env.Run(first)
		if !q.isMendedBy(control) && !reflect.DeepEqual(first, whole) {
			control = q.env.Run(whole)
		}
		return fmt.Sprintf("the operator does it by itself, after about %s", max(time.Second, control.Last().Busy.Round(time.Second))), q.isMendedBy(control)
	},
}

// TimerControl has the steps of an attempt up to the one that asked for the work, and then waits for that work.
// An operator that takes the children of a kind in turn may do so in another order each time, so any of those will do.
func TimerControl(late check.Attempt) scenario.Scenario {
	return waitingFor(late, func(ref scenario.Ref) scenario.Ref {
		if trace.AnyRequest(late.Trace.Steps[late.From:late.From+1], func(r trace.Request) bool { return r.Changed && r.Kind == ref.Kind && !ref.Names(r.Name) }) {
			ref.Name = scenario.AnyEnding
		}
		return ref
	})
}

func waitingFor(late check.Attempt, awaited func(scenario.Ref) scenario.Ref) scenario.Scenario {
	wait := scenario.Step{Verb: scenario.Wait}
	for _, d := range late.Differences {
		if ref := awaited(d.Key.InAnyRun(d.Ref)); !slices.Contains(wait.Until, ref) {
			wait.Until = append(wait.Until, ref)
		}
	}
	return late.Steps[:late.From+1].Required().Then(wait)
}
