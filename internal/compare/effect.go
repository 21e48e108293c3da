package compare

import (
	"slices"
	"strings"
)

// Affects reports whether two states differ in something that the operator wrote. What Kubernetes
// adds to a child, such as a pod's node or its token volume, is no effect of any field.
func (n Noise) Affects(before, after State) bool {
	return n.differIn(before, after, func(key Key, child, twin *Child) bool {
		return slices.ContainsFunc(n.Changes(key, child.Leaves(), twin.Leaves()), func(d Difference) bool { return child.Sent(d.Path) || twin.Sent(d.Path) })
	})
}

// Remains reports whether a difference can still be seen in another state. If its child is missing there, it does.
func (n Noise) Remains(d Difference, state State) bool {
	if prefix, _, isRandom := strings.Cut(d.Key.Name, "*"); isRandom { // only that comparison may have seen such a child
		n.prefixes = append(slices.Clip(n.prefixes), Key{d.Key.Group, d.Key.Kind, d.Key.Namespace, prefix + "*"})
	}
	state = n.Rekey(state)
	if siblings := state.siblings()[d.Key.pattern()]; d.Path != "" && len(siblings) > 1 { // any of them may be that child
		return slices.ContainsFunc(siblings, func(key Key) bool { return n.remainsIn(d, state[key]) })
	}
	return n.remainsIn(d, state[d.Key])
}

func (n Noise) remainsIn(d Difference, child *Child) bool {
	switch {
	case d.Path == "":
		return (child != nil) == (d.Got != nil)
	case child == nil:
		return true
	case d.Got == Exists || d.Want == Exists:
		return child.Leaves().hasUnder(d.Path) == (d.Got != nil)
	}
	return n.valueOf(child.Leaves()[d.Path]) == d.Got
}

// ByArea splits differences by the kind of child and the area in it, in the order in which those first appear.
func ByArea(differences []Difference) (groups [][]Difference) {
	for _, d := range differences {
		i := slices.IndexFunc(groups, func(group []Difference) bool {
			lead := group[0]
			return lead.Ref.Kind == d.Ref.Kind && lead.Area == d.Area && (d.Path != "" || lead.Want == d.Want)
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], d)
	}
	return groups
}

// IsLeft reports whether the difference is a whole child that should not be there.
func (d Difference) IsLeft() bool { return d.Path == "" && d.Want == nil }

// IsAbsent reports whether the difference is a whole child that is missing.
func (d Difference) IsAbsent() bool { return d.Path == "" && d.Want != nil }

// IsImmutable reports whether the difference is in a part of a child that Kubernetes does not let change.
func (d Difference) IsImmutable() bool {
	return slices.Contains([]string{
		"StatefulSet spec.volumeClaimTemplates", "StatefulSet spec.serviceName", "StatefulSet spec.podManagementPolicy",
		"StatefulSet spec.selector", "Deployment spec.selector", "DaemonSet spec.selector",
		"Service spec.clusterIP", "PersistentVolumeClaim spec.storageClassName", "PersistentVolumeClaim spec.accessModes",
	}, d.Ref.Kind+" "+d.Area)
}

// Kinds returns the kinds of the children, in order.
func (s State) Kinds() (kinds []string) {
	for _, key := range s.Keys() {
		kinds = append(kinds, key.Kind)
	}
	return slices.Compact(kinds)
}

// PodTemplate begins the path of each leaf in a workload's pod template.
const PodTemplate = "spec.template."
