// Package setup has the steps that several checks need: edits with a known effect, edits by hand,
// faults at the operator's writes, and a fresh resource to compare with.
package setup

import (
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// A WorkingEdit is one that the operator carries out.
type WorkingEdit struct {
	plan.Edit
	// Children are those before it, and Changed the ones that it changes in place.
	Children compare.State
	Changed  []compare.Key
	// reconfigures is set if it changes what a ConfigMap or a Secret holds, and not only its metadata.
	reconfigures bool
}

// likelyFields only say which edits to try first.
var likelyFields = map[string]*regexp.Regexp{
	"Service":             regexp.MustCompile(`(?i)service.*(annotations|type|port)$`),
	"ConfigMap":           regexp.MustCompile(`(?i)config\.|log(level|format)$`),
	"PodDisruptionBudget": regexp.MustCompile(`(?i)pdb|available`),
	"Pod":                 regexp.MustCompile(`(?i)(image|tag|version|resources|tolerations)$`),
}

func mayReach(name, kind string) bool {
	if objects.IsWorkload(kind) {
		kind = "Pod"
	}
	if likely := likelyFields[kind]; likely != nil {
		return likely.MatchString(name)
	}
	return strings.Contains(strings.ToLower(name), strings.ToLower(kind))
}

// WorkingEdits tries a few edits for each kind of child. Those that change the most children come first.
func WorkingEdits(env check.Env) (found []WorkingEdit) {
	const perKind, fewest = 2, 8
	var tries []plan.Edit
	for _, kind := range env.OwnChildren(env.Baseline).Kinds() {
		tries = appendTries(tries, env, perKind, func(edit plan.Edit) bool { return mayReach(edit.Field, kind) })
	}
	tries = appendTries(tries, env, fewest-len(tries), func(plan.Edit) bool { return true })
	return thoseThatWork(env, tries)
}

// appendTries adds edits that fit, each of a field that has none yet.
func appendTries(tries []plan.Edit, env check.Env, most int, fits func(plan.Edit) bool) []plan.Edit {
	for _, edit := range env.KnownEdits() {
		tried := slices.ContainsFunc(tries, func(other plan.Edit) bool { return other.Root == edit.Root })
		if most > 0 && !tried && edit.Action != plan.Remove && !edit.Reference && fits(edit) {
			tries, most = append(tries, edit), most-1
		}
	}
	return tries
}

var namesConfig = regexp.MustCompile(`(?i)config|setting`)

// Reconfiguration is an edit of the spec that changes the data of a ConfigMap or a Secret, and another child. It looks beyond the working edits if it must.
func Reconfiguration(env check.Env, working []WorkingEdit) (_ WorkingEdit, found bool) {
	const mostTries = 8
	fits := func(e WorkingEdit) bool {
		return !strings.HasPrefix(e.Field, "metadata") && len(e.Changed) > 1 && e.reconfigures
	}
	if !slices.ContainsFunc(working, fits) && slices.ContainsFunc(env.OwnChildren(env.Baseline).Kinds(), objects.IsConfig) {
		working = thoseThatWork(env, appendTries(nil, env, mostTries, func(edit plan.Edit) bool { return namesConfig.MatchString(edit.Root) }))
	}
	if i := slices.IndexFunc(working, fits); i >= 0 {
		return working[i], true
	}
	return WorkingEdit{}, false
}

func thoseThatWork(env check.Env, tries []plan.Edit) (found []WorkingEdit) {
	for edit, t := range env.TryEdits(tries) {
		if !env.CarriedOut(t) {
			continue
		}
		working, after := WorkingEdit{Edit: edit, Children: env.OwnChildren(t.Until(1))}, compare.StateOf(t)
		for _, key := range working.Children.Keys() {
			before, now := working.Children[key], after[key]
			if now == nil || now.UID != before.UID {
				continue
			}
			if changes := env.Noise.Changes(key, before.Leaves(), now.Leaves()); len(changes) > 0 {
				working.Changed = append(working.Changed, key)
				working.reconfigures = working.reconfigures ||
					objects.IsConfig(key.Kind) && slices.ContainsFunc(changes, func(d compare.Difference) bool { return !strings.HasPrefix(d.Path, "metadata") })
			}
		}
		if len(working.Changed) > 0 {
			found = append(found, working)
		}
	}
	slices.SortStableFunc(found, func(a, b WorkingEdit) int { return len(b.Changed) - len(a.Changed) })
	return found
}

// A Scaling is an edit that raises the replicas of workloads.
type Scaling struct {
	plan.Edit
	Path      field.Path
	Workloads []compare.Key
}

var namesCount = regexp.MustCompile(`(?i)\.(replicas?(count)?|size|count|instances|servers|members|nodes)$|(cluster|pool|group)size$`)

// MayCountReplicas guesses by a field's name.
func MayCountReplicas(name string) bool { return namesCount.MatchString(name) }

// Scalings finds the fields that count replicas.
func Scalings(env check.Env) (found []Scaling) {
	const mostTries = 3
	tried := map[string]bool{}
	for _, edit := range env.KnownEdits() {
		path, content := editedScalar(edit)
		if _, isNumber := content.(int64); !isNumber || !MayCountReplicas(edit.Field) || tried[edit.Field] || len(tried) == mostTries {
			continue
		}
		tried[edit.Field] = true
		stored, _ := field.Get(env.Baseline.Stored(env.Ref), path)
		from, _ := stored.(int64)
		from = max(from, 1)
		for _, to := range []int64{from + 2, from + 1} { // a quorum must stay odd
			edit.Before, edit.After = field.With(edit.After, path, from), field.With(edit.After, path, to)
			if t := env.Explore(scenario.Edit(edit.Before, edit.After)); env.CarriedOut(t) {
				if workloads := Rescaled(env, t); len(workloads) > 0 {
					found = append(found, Scaling{edit, path, workloads})
				}
				break
			}
		}
	}
	return found
}

// Rescaled are the workloads whose replicas an edit changed.
func Rescaled(env check.Env, edited *trace.Trace) (keys []compare.Key) {
	before, after := env.OwnChildren(edited.Until(1)), compare.StateOf(edited)
	for _, key := range before.Keys() {
		if objects.IsWorkload(key.Kind) && after[key] != nil && ReplicasOf(before[key]) != ReplicasOf(after[key]) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Replicas is where a workload has its count.
var Replicas = field.Keys("spec", "replicas")

// ReplicasOf is a workload's count, or 0.
func ReplicasOf(workload *compare.Child) int64 {
	replicas, _ := workload.Leaves()[Replicas.String()].Value.(int64)
	return replicas
}

// editedScalar returns the place of an edit's field, and the scalar that the edit puts there.
func editedScalar(edit plan.Edit) (field.Path, any) {
	name := edit.Field[strings.LastIndex(edit.Field, ".")+1:]
	for _, path := range field.Changes(edit.Before, edit.After) {
		content, found := field.Get(edit.After, path)
		if found && slices.ContainsFunc(path[max(0, len(path)-2):], func(s field.Segment) bool { return s.Key == name }) {
			return path, content
		}
	}
	return nil, nil
}
