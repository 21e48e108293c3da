package setup

import (
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/compare"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/scenario"
)

// HandEdits returns edits of fields that no other controller has a say in, one for each part of the child.
func HandEdits(child *compare.Child) (patches []scenario.Patch) {
	object := field.Decode(child.Object())
	replace := func(content any, keys ...string) {
		if _, found := field.Get(object, field.Keys(keys...)); found {
			patches = append(patches, Patch(child.Ref, field.Keys(keys...), content))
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
		firstItem("name", "image", scenario.Tampered, "spec", "template", "spec", "containers")
	case "Service":
		firstItem("port", "targetPort", scenario.Tampered, "spec", "ports")
		firstKey(scenario.Tampered, "spec", "selector")
	case "ConfigMap":
		firstKey(scenario.Tampered, "data")
		firstKey([]byte(scenario.Tampered), "binaryData")
	case "Secret":
		firstKey([]byte(scenario.Tampered), "data")
	case "PodDisruptionBudget":
		replace("77%", "spec", "maxUnavailable")
		replace("77%", "spec", "minAvailable")
	case "HorizontalPodAutoscaler":
		replace(int64(77), "spec", "maxReplicas")
	case "CronJob":
		replace("7 7 7 7 *", "spec", "schedule")
	case "Ingress":
		firstItem("", "host", scenario.Tampered+".example.com", "spec", "rules")
	case "Role", "ClusterRole":
		firstItem("", "verbs", []any{scenario.Tampered}, "rules")
	}
	return patches
}

// Patch sets one path of an object.
func Patch(target scenario.Ref, path field.Path, content any) scenario.Patch {
	return scenario.Patch{Target: target, Patch: field.Encode(field.With(field.Object{}, path, content))}
}
