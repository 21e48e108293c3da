package check

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// tampered is what a hand edit writes, and so what to look for afterwards.
const tampered = "edited-by-hand"

// tamperWith returns a hand edit of a field that the operator set, for the kinds that have a safe one.
func tamperWith(child *compare.Child) (trial.Patch, bool) {
	object := decode(child.Object())
	firstOf := func(keys ...string) field.Object {
		item, _ := field.Get(object, field.Keys(keys...).Index(0))
		members, _ := item.(field.Object)
		return members
	}
	var path field.Path
	var content any
	switch data, _ := object["data"].(field.Object); {
	case isWorkload(child.Ref.Kind):
		path = field.Keys("spec", "template", "spec", "containers")
		content = []any{field.Object{"name": firstOf("spec", "template", "spec", "containers")["name"], "image": tampered}}
	case child.Ref.Kind == "Service" && firstOf("spec", "ports") != nil:
		path = field.Keys("spec", "ports")
		content = []any{field.Object{"port": firstOf("spec", "ports")["port"], "targetPort": tampered}}
	case child.Ref.Kind == "ConfigMap" && len(data) > 0:
		path, content = field.Keys("data", slices.Min(slices.Collect(maps.Keys(data)))), tampered
	default:
		return trial.Patch{}, false
	}
	return patchOf(child.Ref, path, content), true
}

func patchOf(target trial.Ref, path field.Path, content any) trial.Patch {
	encoded, _ := json.Marshal(field.With(field.Object{}, path, content)) // it holds only what JSON can
	return trial.Patch{Target: target, Patch: encoded}
}

// isTampered reports whether a child still carries a hand edit.
func isTampered(child *compare.Child) bool {
	return child != nil && compare.State{{}: child}.Mentions(tampered)
}
