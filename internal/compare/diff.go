package compare

import (
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/volatile"
)

// A Difference is one way in which a child is not as it should be.
type Difference struct {
	Key Key
	Ref scenario.Ref
	// Path and Area are empty if the whole object is missing or left behind.
	Path, Area string
	// Want and Got are nil for absent, and [Exists] for a whole object or item.
	Want, Got any
	// Defaulted is set if Want is not the operator's, but what the API server fills in.
	Defaulted bool
}

// Exists is the value of an object or a list item that is there.
const Exists = "(exists)"

// An Edit is the three states that show whether a change arrived.
type Edit struct {
	Before, After State
	// Fresh are one or more creates of the resource as it is after the edit.
	Fresh []State
	// Old and New are the values that the edit took out and put in.
	Old, New []string
}

// Differences returns what After has wrong and the edit can be blamed for: an
// old value stays, a new one is missing, or an object is left or absent.
// It ignores other differences, such as a restart annotation that only an edited child has.
func (n Noise) Differences(edit Edit) (differences []Difference) {
	n = n.With(edit.Fresh...)
	fresh := []State{n.Rekey(edit.Fresh[0])}
	for _, state := range edit.Fresh[1:] {
		fresh = append(fresh, n.Rekey(state))
	}
	after := n.Rekey(edit.After).matchedTo(fresh[0])
	before := n.Rekey(edit.Before).matchedTo(after)
	all := maps.Clone(after)
	maps.Copy(all, fresh[0])
	for _, key := range all.Keys() {
		made := 0
		for _, state := range fresh {
			if state[key] != nil {
				made++
			}
		}
		switch got := after[key]; {
		case key.Kind == "Job": // it ran once, with the spec of that time
		case made == 0 && before[key] != nil && !meantToStay(key.Kind):
			differences = append(differences, Difference{Key: key, Ref: got.Ref, Got: Exists})
		case made < len(fresh):
		case got == nil:
			differences = append(differences, Difference{Key: key, Ref: all[key].Ref, Want: Exists})
		default:
			differences = append(differences, n.ofChild(key, before[key], got, fresh[0][key], edit)...)
		}
	}
	return differences
}

func meantToStay(kind string) bool {
	return slices.Contains([]string{"PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition", "ControllerRevision", "ReplicaSet"}, kind)
}

func (n Noise) ofChild(key Key, before, after, fresh *Child, edit Edit) (differences []Difference) {
	all := maps.Clone(after.Leaves())
	maps.Copy(all, fresh.Leaves())
	for _, path := range slices.Sorted(maps.Keys(all)) {
		leaf := all[path]
		want, got := n.valueOf(fresh.Leaves()[path]), n.valueOf(after.Leaves()[path])
		if want == got || !leaf.Optional && blank(want) && blank(got) || n.Masks(key, path, leaf) {
			continue
		}
		// A timestamp on only one side records when the operator acted, unless the edit itself has a time.
		if (want == anyTime || got == anyTime) && !slices.ContainsFunc(slices.Concat(edit.Old, edit.New), volatile.Time.MatchString) {
			continue
		}
		// An operator that leaves the count to an autoscaler is right to keep the pods that are running.
		if path == "spec.replicas" && want != nil && !fresh.Sent(path) {
			continue
		}
		var old any
		if before != nil {
			old = n.valueOf(before.Leaves()[path])
		}
		// A value that is neither the old nor the new one may still hold a part of either.
		newMissing := mentions(want, edit.New) && !mentions(got, edit.New)
		oldStays := mentions(got, edit.Old) && !mentions(want, edit.Old)
		if !n.unstable[childPath{key, leaf.collection}] {
			newMissing = newMissing || want != nil && (got == old || got == nil)
			oldStays = oldStays || got != nil && got == old
		}
		if newMissing && fresh.Sent(path) || oldStays && after.Sent(path) {
			difference := Difference{Key: key, Ref: after.Ref, Path: path, Area: leaf.Area, Want: want, Got: got, Defaulted: want != nil && !fresh.Sent(path)}
			differences = append(differences, difference.widened(fresh.Leaves(), after.Leaves()))
		}
	}
	return slices.Compact(differences)
}

// widened makes d name a whole list item, if only one side has that item.
func (d Difference) widened(wanted, found Leaves) Difference {
	for end := range len(d.Path) {
		if !strings.HasPrefix(d.Path[end:], "].") {
			continue
		}
		switch item := d.Path[:end+1]; {
		case !found.hasUnder(item):
			d.Path, d.Want, d.Got, d.Defaulted = item, Exists, nil, false
			return d
		case !wanted.hasUnder(item):
			d.Path, d.Want, d.Got, d.Defaulted = item, nil, Exists, false
			return d
		}
	}
	return d
}

func blank(value any) bool { return value == nil || value == "" }

// mentions looks only for values too long to turn up by chance.
func mentions(value any, parts []string) bool {
	const distinctive = 4
	text, isText := value.(string)
	return isText && slices.ContainsFunc(parts, func(part string) bool { return len(part) >= distinctive && strings.Contains(text, part) })
}
