package runner

import (
	"cmp"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
)

// addTo makes the first apply in each namespace bring the other objects of the sample files, and each apply what its values name.
func (p prerequisites) addTo(steps scenario.Scenario) scenario.Scenario {
	whole := slices.Clone(steps)
	// earlier has the stand-ins so far, by the namespace of their steps.
	earlier := map[string][]standIn{}
	for i, step := range steps {
		if step.Verb != scenario.Apply {
			continue
		}
		var standIns []standIn
		for _, document := range step.Objects {
			standIns = append(standIns, p.standInsFor(field.Decode(document))...)
		}
		before, supplied := earlier[step.Namespace]
		if supplied {
			whole[i] = p.laterApply(step, standIns, before)
		} else {
			whole[i] = p.firstApply(step, standIns)
		}
		earlier[step.Namespace] = append(before, standIns...)
	}
	return whole
}

func (p prerequisites) firstApply(step scenario.Step, standIns []standIn) scenario.Step {
	for _, object := range p.given {
		if object["kind"] != "Secret" && object["kind"] != "ConfigMap" { // their keys are no fields
			standIns = append(standIns, p.standInsFor(object)...)
		}
	}
	var classes, others []json.RawMessage
	seen := sets.New[scenario.Ref]()
	for _, s := range standIns {
		switch identity := identityOf(s.object); {
		case seen.Has(identity) || s.Maker == plan.ByOperator:
		case s.Maker == plan.ByEither:
			step.IfMissing = append(step.IfMissing, field.Encode(s.object))
		case isClass(s.Kind):
			classes = append(classes, field.Encode(s.object))
		default:
			others = append(others, field.Encode(s.object))
		}
		seen.Insert(identityOf(s.object))
	}
	var after []json.RawMessage
	for i, document := range p.after {
		if !seen.Has(identityOf(p.given[len(p.before)+i])) { // else it would take the new keys away again
			after = append(after, document)
		}
	}
	// The sample files may use the classes, and may define the namespace of the others.
	step.Objects = slices.Concat(classes, p.before, others, step.Objects, after)
	return step
}

// laterApply leaves the stand-ins as the first apply of the same resource would, wherever the operator could tell.
func (p prerequisites) laterApply(step scenario.Step, standIns, earlier []standIn) scenario.Step {
	find := func(all []standIn, s standIn) int {
		return slices.IndexFunc(all, func(other standIn) bool { return identityOf(other.object) == identityOf(s.object) })
	}
	var objects []json.RawMessage
	for _, s := range earlier {
		if original := p.givenAs(identityOf(s.object)); original != nil && find(standIns, s) < 0 {
			if original["data"] == nil { // or the patch would also remove what came from stringData
				original = field.With(original, field.Keys("data"), field.Object{})
			}
			objects = append(objects, field.Encode(original))
		}
	}
	latestFirst := slices.Clone(earlier)
	slices.Reverse(latestFirst)
	for _, s := range standIns {
		switch i := find(latestFirst, s); {
		case s.Maker == plan.ByUser:
			objects = append(objects, field.Encode(s.object))
		case s.Maker == plan.ByEither:
			step.IfMissing = append(step.IfMissing, field.Encode(s.object))
		case i >= 0 && latestFirst[i].Maker == plan.ByEither: // ours would be in the way of the operator's
			ref := identityOf(s.object)
			ref.APIVersion, _ = s.object["apiVersion"].(string)
			ref.Namespace = cmp.Or(step.Namespace, ref.Namespace)
			step.Removes = append(step.Removes, ref)
		}
	}
	step.Objects = slices.Concat(objects, step.Objects)
	return step
}
