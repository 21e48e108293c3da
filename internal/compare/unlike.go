package compare

import (
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/trace"
)

// Unlike returns every way in which a state differs from references that went
// through the same steps. Unlike [Noise.Differences], it also reports what no edit explains.
func (n Noise) Unlike(got State, references ...State) (differences []Difference) {
	n = n.With(references...)
	want := n.Rekey(references[0])
	got = n.Rekey(got).matchedTo(want)
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, key := range all.Keys() {
		referencesDiffer := slices.ContainsFunc(references, func(s State) bool { return (n.Rekey(s)[key] == nil) != (want[key] == nil) })
		switch {
		case referencesDiffer || key.Kind == "Job": // it may have run, and been cleaned up
		case want[key] == nil:
			differences = append(differences, Difference{Key: key, Ref: got[key].Ref, Got: Exists})
		case got[key] == nil:
			differences = append(differences, Difference{Key: key, Ref: want[key].Ref, Want: Exists})
		default:
			for _, d := range n.Changes(key, want[key].Leaves(), got[key].Leaves()) {
				if d.Ref = got[key].Ref; want[key].Sent(d.Path) || got[key].Sent(d.Path) {
					differences = append(differences, d.widened(want[key].Leaves(), got[key].Leaves()))
				}
			}
		}
	}
	return slices.Compact(differences)
}

// Changes returns the leaves in which two versions of a child differ by more than noise. It sets no Ref.
func (n Noise) Changes(key Key, want, got Leaves) (differences []Difference) {
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		leaf, a, b := all[path], n.valueOf(want[path]), n.valueOf(got[path])
		if a != b && (leaf.Optional || !blank(a) || !blank(b)) && !n.Masks(key, path, leaf) && !n.unstable[childPath{key, leaf.collection}] {
			differences = append(differences, Difference{Key: key, Path: path, Area: leaf.Area, Want: a, Got: b})
		}
	}
	return differences
}

// HoldsGenerated reports whether a ConfigMap or a Secret has data that no two creates agree on.
func (n Noise) HoldsGenerated(key Key) bool {
	for at := range n.values {
		if at.key == key && (strings.HasPrefix(at.path, "data") || strings.HasPrefix(at.path, "binaryData")) {
			return true
		}
	}
	return false
}

// LeavesOf returns the content of one version of an object.
func LeavesOf(version trace.Version) Leaves {
	return flatten(version.Ref, version.Object)
}
