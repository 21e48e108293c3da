package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// This file finds edits with a known effect, for the checks that need one as a means.

// A reach is an edit that the operator carries out, and the children that it changes in place.
type reach struct {
	cases.Edit
	before  compare.State
	changed []compare.Key
}

var likelyFields = map[string]*regexp.Regexp{
	"Service":             regexp.MustCompile(`(?i)service.*(annotations|type|port)$`),
	"ConfigMap":           regexp.MustCompile(`(?i)config\.|log(level|format)$`),
	"PodDisruptionBudget": regexp.MustCompile(`(?i)pdb|available`),
	"Pod":                 regexp.MustCompile(`(?i)(image|tag|version|resources|tolerations)$`),
}

// mayReach guesses by a field's name.
func mayReach(name, kind string) bool {
	if isWorkload(kind) {
		kind = "Pod"
	}
	if likely := likelyFields[kind]; likely != nil {
		return likely.MatchString(name)
	}
	return strings.Contains(strings.ToLower(name), strings.ToLower(kind))
}

// knownEdits are the plan's, and whatever the focus a few of every field.
func (l Lab) knownEdits() []cases.Edit { return slices.Concat(l.Controls, l.Plan.Edits) }

// reaches tries a few edits for each kind of child. Those that change the most children come first.
func (l Lab) reaches() (found []reach) {
	const perKind, fewest = 2, 8
	var tries []cases.Edit
	add := func(most int, fits func(string) bool) {
		for _, edit := range l.knownEdits() {
			tried := slices.ContainsFunc(tries, func(other cases.Edit) bool { return other.Root == edit.Root })
			if most > 0 && !tried && edit.Action != cases.Remove && !edit.Reference && !pauseSwitch.MatchString(edit.Field) && fits(edit.Field) {
				tries, most = append(tries, edit), most-1
			}
		}
	}
	for _, kind := range kindsOf(l.own(l.Baseline)) {
		add(perKind, func(name string) bool { return mayReach(name, kind) })
	}
	add(fewest-len(tries), func(string) bool { return true })

	for edit, recording := range l.tryEdits(tries) {
		if !l.carriedOut(recording) {
			continue
		}
		r, after := reach{Edit: edit, before: l.own(recording.Until(1))}, compare.StateOf(recording)
		for _, key := range r.before.Keys() {
			if now := after[key]; now != nil && now.UID == r.before[key].UID && len(l.Noise.Changes(key, r.before[key].Leaves(), now.Leaves())) > 0 {
				r.changed = append(r.changed, key)
			}
		}
		if len(r.changed) > 0 {
			found = append(found, r)
		}
	}
	slices.SortStableFunc(found, func(a, b reach) int { return len(b.changed) - len(a.changed) })
	return found
}

// carriedOut reports whether a case ran to its end, with no child rejected.
func (l Lab) carriedOut(recording *trial.Recording) bool {
	_, bad := unusable(recording)
	_, invalid := l.badValue(recording.Steps...)
	return !bad && !invalid
}

// A scaling is an edit that raises the replicas of workloads.
type scaling struct {
	cases.Edit
	path      field.Path
	workloads []compare.Key
}

var (
	namesCount    = regexp.MustCompile(`(?i)\.(replicas?(count)?|size|count|instances|servers|members|nodes)$|(cluster|pool|group)size$`)
	replicasField = field.Keys("spec", "replicas")
)

// scalings finds the fields that count replicas.
func (l Lab) scalings() (found []scaling) {
	const mostTries = 3
	tried := map[string]bool{}
	for _, edit := range l.knownEdits() {
		path, content := edited(edit)
		if _, isNumber := content.(int64); !isNumber || !namesCount.MatchString(edit.Field) || tried[edit.Field] || len(tried) == mostTries {
			continue
		}
		tried[edit.Field] = true
		stored, _ := field.Get(l.stored(l.Baseline), path)
		from, _ := stored.(int64)
		from = max(from, 1)
		for _, to := range []int64{from + 2, from + 1} { // a quorum must stay odd
			edit.Before, edit.After = field.With(edit.After, path, from), field.With(edit.After, path, to)
			if recording := l.Quick(editExperiment(edit).Steps)[0]; l.carriedOut(recording) {
				if workloads := l.rescaled(recording); len(workloads) > 0 {
					found = append(found, scaling{edit, path, workloads})
				}
				break
			}
		}
	}
	return found
}

// rescaled are the workloads whose replicas an edit changed.
func (l Lab) rescaled(recording *trial.Recording) (keys []compare.Key) {
	before, after := l.own(recording.Until(1)), compare.StateOf(recording)
	for _, key := range before.Keys() {
		if isWorkload(key.Kind) && after[key] != nil && replicasOf(before[key]) != replicasOf(after[key]) {
			keys = append(keys, key)
		}
	}
	return keys
}

func replicasOf(workload *compare.Child) any { return workload.Leaves()[replicasField.String()].Value }

// edited returns the place of an edit's field, and the scalar that the edit puts there.
func edited(edit cases.Edit) (field.Path, any) {
	name := edit.Field[strings.LastIndex(edit.Field, ".")+1:]
	for _, path := range field.Changes(edit.Before, edit.After) {
		content, found := field.Get(edit.After, path)
		if found && slices.ContainsFunc(path[max(0, len(path)-2):], func(s field.Segment) bool { return s.Key == name }) {
			return path, content
		}
	}
	return nil, nil
}
