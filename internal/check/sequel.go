package check

import (
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// EndsLike reports whether some edits left the resource, its children and its pods
// as a create did, so that one more edit can be judged as if it had followed that create.
func (s *Subject) EndsLike(edited, created *trial.Recording) bool {
	lab := Lab{Subject: s}
	if _, bad := unusable(edited, created); bad || len(rejections(edited.Last())) > 0 {
		return false
	}
	standing := func(r *trial.Recording, children compare.State) any {
		pods := survivors(r).pods()
		running := pods.where(func(o *object) bool { return isReady(o.pod()) })
		spec, _ := field.Get(s.stored(r), field.Keys("spec"))
		// A last-applied copy or a hash is masked, and yet decides what the operator does next.
		var marks []string
		for key, child := range children {
			metadata := metadataOf(child.Object())
			for _, name := range sortedKeys(metadata.Labels, metadata.Annotations) {
				marks = append(marks, key.Kind+" "+name)
			}
		}
		slices.Sort(marks)
		return []any{spec, marks, len(pods), len(running), s.Unfinished(r), len(lab.objections(r, len(r.Steps)))}
	}
	got, want := compare.StateOf(edited), compare.StateOf(created)
	return reflect.DeepEqual(standing(edited, got), standing(created, want)) && !s.Noise.Differ(got, want)
}

// AsCreate is a create's step with the objects of edits that end like it. Their events are those of the create.
func AsCreate(edited, created *trial.Recording) trial.StepRecord {
	isEvent := func(v trial.Version) bool { return v.Ref.Kind == "Event" }
	step := created.Last()
	step.Versions = slices.DeleteFunc(slices.Clone(step.Versions), func(v trial.Version) bool { return !isEvent(v) })
	for _, earlier := range edited.Steps {
		step.Versions = append(step.Versions, slices.DeleteFunc(slices.Clone(earlier.Versions), isEvent)...)
	}
	return step
}
