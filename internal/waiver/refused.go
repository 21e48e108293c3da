package waiver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/logs"
	"github.com/seatrial/seatrial/internal/trace/status"
)

var refused = &Waiver{
	Name:    "refused",
	Doc:     "The operator set a condition or a phase, or sent a warning, about this resource and this generation; it lasts, or nothing was done instead; and neither the unedited sample nor an edit that works gets it. Or the sample gets the warning too, but not without the edited field.",
	Outcome: check.Refused,
	find: func(q question) (string, bool) {
		if q.asking().Fault != nil || q.Shortfall == check.Late {
			return "", false
		}
		for _, s := range q.unusualStatements() {
			if q.mayBeRefusal(s) && q.lasts(s) {
				return s.Text, true
			}
		}
		for _, s := range q.warningsAboutField() {
			if q.lasts(s) {
				return s.Text, true
			}
		}
		return "", false
	},
}

// unusualStatements are those that came with the attempt, and with none of the controls.
func (q question) unusualStatements() []status.Statement {
	from := q.From
	if q.asking().Verb == scenario.Tamper { // what it said of an earlier edit by hand stands for this one too
		from = slices.IndexFunc(q.Steps, func(step scenario.Step) bool { return step.Verb == scenario.Tamper })
	}
	before := status.Standing(q.Trace.Until(from), q.Resource)
	if len(before) == 0 {
		before = status.Standing(q.env.Baseline, q.env.Ref)
	}
	said := slices.DeleteFunc(status.Except(status.Standing(q.Trace, q.Resource), before), func(s status.Statement) bool {
		isOnTopic := func(earlier status.Statement) bool { return earlier.Form == s.Form && earlier.Topic == s.Topic }
		i := slices.IndexFunc(before, isOnTopic)
		switch {
		case s.Form == status.InField: // it may only repeat the spec, so it counts only beside a child that is wrong
			return !q.isViolation() || q.asking().Verb != scenario.Apply || q.Shortfall != check.Mishandled && len(q.Differences)+len(q.Rejected) == 0
		case i < 0:
			return false
		}
		// Any operator changes a condition when its child or the resource is deleted.
		return q.asking().Verb != scenario.Apply || s.Status == "True" && before[i].Status == "True"
	})
	said = append(said, status.Warnings(q.Resource, q.since()...)...)
	if q.Control != nil {
		said = status.Except(said, status.Said(q.Control, q.Resource))
	}
	if said = status.Except(said, status.Said(q.env.Baseline, q.env.Ref)); len(said) == 0 {
		return nil
	}

	create := scenario.Create(q.env.Sample)
	slowPods := create.Then(q.env.Reconcile()).Holding(0, scenario.Hold{What: scenario.Pods})
	for _, t := range q.env.Survey(create.Then(q.env.Reconcile(), scenario.Reconciling(scenario.Restart)), slowPods) {
		said = status.Except(said, status.Said(t, q.env.Ref))
	}
	for _, t := range workingControls(q.env) {
		said = status.Except(said, status.Said(t, q.env.Ref))
	}
	return said
}

// warningsAboutField are those of an edit that the sample gets too, but only because it has the edited field.
// An operator may say on every reconcile that a field is fixed, whether or not it was changed.
func (q question) warningsAboutField() []status.Statement {
	if !q.isViolation() || !q.of.IsEdit() {
		return nil
	}
	warnings := status.Warnings(q.Resource, q.since()...)
	path, holder, found := q.editedField()
	if len(warnings) == 0 || !found {
		return nil
	}
	sample := q.env.Sample
	if q.env.Origin != nil { // a variant may have several fields that bring the warning
		sample = q.env.Origin
	}
	create := func(resource field.Object) *trace.Trace {
		return q.env.Survey(scenario.Create(resource).Then(q.env.Reconcile(), scenario.Reconciling(scenario.Restart)))[0]
	}
	without := create(field.Without(sample, path))
	if warnings = status.Except(warnings, status.Said(without, q.env.Ref)); len(warnings) == 0 || !q.env.CarriedOut(without) {
		return nil
	}
	with := create(field.As(holder, sample, path))
	// A resource that lacks a child may only not have got as far as the warning.
	built := q.env.OwnChildren(without)
	if slices.ContainsFunc(q.env.OwnChildren(with).Keys(), func(key compare.Key) bool { return built[key] == nil }) {
		return nil
	}
	return slices.DeleteFunc(warnings, func(s status.Statement) bool { return !s.IsAmong(status.Said(with, q.env.Ref)) })
}

// editedField is the path of the case's root field, and a version of the resource that has it.
func (q question) editedField() (path field.Path, holder field.Object, found bool) {
	versions := q.of.Steps.Resources()
	depth := 1 + strings.Count(q.of.Root, ".") + strings.Count(q.of.Root, "[]")
	for _, change := range field.Changes(versions[0], versions[1]) {
		if !strings.HasPrefix(q.env.FieldAt(change), q.of.Root) { // a required member of a new parent
			continue
		}
		path = change[:min(depth, len(change))]
		for _, version := range versions {
			if _, has := field.Get(version, path); has {
				return path, version, true
			}
		}
	}
	return nil, nil, false
}

func (q question) mayBeRefusal(s status.Statement) bool {
	if verb := q.asking().Verb; verb != scenario.Apply {
		// There is no input to refuse, only a thing to protect. An operator that keeps failing protects nothing.
		_, fails := logs.LastingError(q.since(), q.env.Baseline)
		return !fails && (verb != scenario.Delete || q.env.Explore(q.env.CreateAndDelete(q.env.Sample)).Stored(q.env.Ref) != nil)
	}
	// A status that a fresh resource has too, though it got what the edit asks for, does not say why this one did not.
	if s.Form == status.InWarningEvent || q.Fresh == nil || !s.IsAmong(status.Standing(q.Fresh, q.Resource)) {
		return true
	}
	_, freshFails := q.freshFails()
	return freshFails || !slices.ContainsFunc(q.Differences, q.isAskedFor)
}

// isAskedFor reports whether the fresh resource differs because it got what the edit asks for. If it
// lacks the new value too, it only has nothing where the edited one keeps the last value that was taken.
func (q question) isAskedFor(d compare.Difference) bool {
	_, added := q.of.ChangedValues()
	switch {
	case d.Path == "" || d.Want == compare.Exists:
		return true
	case d.Want == nil || d.Defaulted:
		return len(added) == 0 || slices.ContainsFunc(added, compare.StateOf(q.Fresh).Mentions)
	}
	return slices.ContainsFunc(added, func(value string) bool { return strings.Contains(fmt.Sprint(d.Want), value) })
}

// lasts runs the steps again, and triggers another reconcile.
func (q question) lasts(s status.Statement) bool {
	trigger := q.env.Reconcile()
	if s.Form == status.InWarningEvent { // an event recorder holds back what it has sent before, and a new process does not
		trigger = scenario.Reconciling(scenario.Restart)
	}
	steps := q.Steps.Required().Then(trigger)
	quick := q.env.Explore(steps)
	if q.outlasts(s, quick) {
		return true
	}
	// Some operators speak up only after many retries, for which a shared run does not wait. Nor did the shared controls.
	isLate := !s.IsAmong(status.Said(quick.Until(len(steps)-1), q.Resource))
	return (q.warnsOnLastTrigger(s) || isLate && q.outlasts(s, q.env.Run(steps))) && !q.slowControlGets(s)
}

// outlasts reports whether a statement holds after the last step of a control, which is a trigger.
func (q question) outlasts(s status.Statement, control *trace.Trace) bool {
	if s.Form != status.InWarningEvent {
		return s.IsAmong(status.Standing(control, q.Resource))
	}
	if s.IsAmong(status.Warnings(q.Resource, control.From(len(q.Steps.Required()))...)) {
		return true
	}
	// A warning that is sent once for each generation is a refusal if nothing was done instead.
	from := len(q.Steps[:q.From].Required())
	didNothing := !q.env.Noise.Affects(compare.StateOf(control.Until(from)), compare.StateOf(control))
	return didNothing && s.IsAmong(status.Warnings(q.Resource, control.From(from)...))
}

// warnsOnLastTrigger reports whether the attempt itself ended with a trigger, and that brought the warning.
func (q question) warnsOnLastTrigger(s status.Statement) bool {
	last := len(q.Steps) - 1
	return last > q.From && q.Steps[last].Verb == scenario.Reconcile && s.IsAmong(status.Warnings(q.Resource, q.Trace.From(last)...))
}

// slowControlGets takes an edit that works, or else the sample, through both triggers with the waits of the attempt.
func (q question) slowControlGets(s status.Statement) bool {
	steps := scenario.Create(q.env.Sample)
	for edit := range workingControls(q.env) {
		steps = scenario.Edit(edit.Before, edit.After)
		break
	}
	return s.IsAmong(status.Said(q.env.Run(steps.Then(q.env.Reconcile(), scenario.Reconciling(scenario.Restart))), q.env.Ref))
}
