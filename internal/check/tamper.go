package check

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// Tampered is what a hand edit writes, and so what to look for afterwards.
const Tampered = "edited-by-hand"

// handEdits returns edits of fields that no other controller has a say in, one for each part of the child.
func handEdits(child *compare.Child) (patches []trial.Patch) {
	object := decode(child.Object())
	replace := func(content any, keys ...string) {
		if _, found := field.Get(object, field.Keys(keys...)); found {
			patches = append(patches, patchOf(child.Ref, field.Keys(keys...), content))
		}
	}
	firstKey := func(content any, keys ...string) {
		found, _ := field.Get(object, field.Keys(keys...))
		if members, _ := found.(field.Object); len(members) > 0 {
			replace(content, append(keys, slices.Min(slices.Collect(maps.Keys(members))))...)
		}
	}
	// An item that is merged by its key goes alone. Any other list is replaced whole.
	firstItem := func(mergeKey, member string, content any, keys ...string) {
		path := field.Keys(keys...)
		if key, found := field.Get(object, path.Index(0).Key(mergeKey)); found {
			replace([]any{field.Object{mergeKey: key, member: content}}, keys...)
		} else if _, found := field.Get(object, path.Index(0).Key(member)); found {
			list, _ := field.Get(field.With(object, path.Index(0).Key(member), content), path)
			replace(list, keys...)
		}
	}
	switch child.Ref.Kind {
	case "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet":
		firstItem("name", "image", Tampered, "spec", "template", "spec", "containers")
	case "Service":
		firstItem("port", "targetPort", Tampered, "spec", "ports")
		firstKey(Tampered, "spec", "selector")
	case "ConfigMap":
		firstKey(Tampered, "data")
		firstKey([]byte(Tampered), "binaryData")
	case "Secret":
		firstKey([]byte(Tampered), "data")
	case "PodDisruptionBudget":
		replace("77%", "spec", "maxUnavailable")
		replace("77%", "spec", "minAvailable")
	case "HorizontalPodAutoscaler":
		replace(int64(77), "spec", "maxReplicas")
	case "CronJob":
		replace("7 7 7 7 *", "spec", "schedule")
	case "Ingress":
		firstItem("", "host", Tampered+".example.com", "spec", "rules")
	case "Role", "ClusterRole":
		firstItem("", "verbs", []any{Tampered}, "rules")
	}
	return patches
}

func patchOf(target trial.Ref, path field.Path, content any) trial.Patch {
	return trial.Patch{Target: target, Patch: encode(field.With(field.Object{}, path, content))}
}

func encode(object field.Object) json.RawMessage {
	encoded, _ := json.Marshal(object) // it holds only what JSON can
	return encoded
}

// isTampered reports whether a child still carries a hand edit.
func isTampered(child *compare.Child) bool {
	return child != nil && compare.State{{}: child}.Mentions(Tampered)
}

// byHand is the version that the user's write to an object made in a step.
func byHand(step trial.StepRecord, ref trial.Ref) (trial.Version, bool) {
	i := slices.IndexFunc(step.Versions, func(v trial.Version) bool { return v.Ref == ref && v.Writer == trial.User })
	if i < 0 {
		return trial.Version{}, false
	}
	return step.Versions[i], true
}
