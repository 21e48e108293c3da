// Package compare reduces a trace to the children that the operator left,
// and finds the differences between two such states that an edit can be blamed for.
package compare

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
)

// A Key names a child in a way that holds from one run to the next: the
// random end of a generated name is a "*", also inside the name of a child that is named after it.
type Key struct{ Group, Kind, Namespace, Name string }

// KeyOf is the key of an object whose name is not generated.
func KeyOf(ref scenario.Ref) Key {
	return Key{ref.GroupKind().Group, ref.Kind, ref.Namespace, ref.Name}
}

// State is the objects that the operator made, and that still exist.
type State map[Key]*Child

// A Child is an object that the operator made.
type Child struct {
	Ref scenario.Ref
	UID types.UID
	// Leaves is its content at the end.
	Leaves func() Leaves
	// sent is the part of it that the operator wrote.
	sent    func() Leaves
	history []trace.Version
}

// Object is the child's last version.
func (c *Child) Object() json.RawMessage { return c.history[len(c.history)-1].Object }

// Sent reports whether the value at path is the operator's doing, and not a
// default of the API server or the work of another controller.
func (c *Child) Sent(path string) bool {
	if c.Ref.Kind == "Secret" && strings.HasPrefix(path, "data") { // it may have been sent as stringData
		return true
	}
	sent, found := c.sent()[path]
	return found && sent.Value == c.Leaves()[path].Value
}

// StateOf returns the state at the end of a trace.
func StateOf(t *trace.Trace) State {
	var children []*Child
	byUID := map[types.UID]*Child{}
	for _, step := range t.Steps {
		for _, version := range step.Versions {
			if version.Created && version.Writer == trace.Operator && !trace.IsChatter(version.Ref.Kind) {
				byUID[version.UID] = &Child{Ref: version.Ref, UID: version.UID}
				children = append(children, byUID[version.UID])
			}
			if child := byUID[version.UID]; child != nil {
				child.history = append(child.history, version)
			}
		}
	}
	state := State{}
	seen := map[string]map[string]int{}
	// generated has the pattern of each generated name so far.
	generated := map[string]string{}
	for _, child := range children {
		var object metav1.PartialObjectMetadata
		if json.Unmarshal(child.Object(), &object) != nil {
			continue
		}
		key := KeyOf(child.Ref)
		if prefix := scenario.NamePrefix(object.GenerateName); prefix != "" {
			generated[key.Name] = prefix + "*"
		}
		if child.history[len(child.history)-1].Deleted || object.DeletionTimestamp != nil || trace.IsLeaderLock(child.history[0]) {
			continue
		}
		if pattern, isRandom := patternOf(key.Name, generated); isRandom {
			if seen[key.Kind] == nil {
				seen[key.Kind] = map[string]int{}
			}
			key.Name = distinct(pattern, seen[key.Kind])
		}
		child.Leaves = sync.OnceValue(func() Leaves { return flatten(child.Ref, child.Object()) })
		child.sent = sync.OnceValue(func() Leaves { return sentLeaves(child) })
		state[key] = child
	}
	return state
}

// patternOf replaces the longest generated name in a name.
func patternOf(name string, generated map[string]string) (pattern string, found bool) {
	var longest string
	for random := range generated {
		if len(random) > len(longest) && strings.Contains(name, random) {
			longest = random
		}
	}
	return strings.Replace(name, longest, generated[longest], 1), longest != ""
}

// sentLeaves returns what the operator wrote: the whole body of a create or an apply, but only
// the changes of an update, since that sends back what it read, defaults included.
func sentLeaves(c *Child) Leaves {
	sent := Leaves{}
	for i, version := range c.history {
		switch {
		case version.Writer != trace.Operator || version.Status:
		case version.Sent != nil:
			maps.Copy(sent, flatten(c.Ref, version.Sent))
		case i == 0:
			maps.Copy(sent, flatten(c.Ref, version.Object))
		case !bytes.Equal(version.Object, c.history[i-1].Object):
			before := flatten(c.Ref, c.history[i-1].Object)
			for path, leaf := range flatten(c.Ref, version.Object) {
				if before[path].Value != leaf.Value {
					sent[path] = leaf
				}
			}
		}
	}
	return sent
}

// InCluster leaves out what only an observer sees.
func (s State) InCluster() State {
	objects := maps.Clone(s)
	maps.DeleteFunc(objects, func(_ Key, child *Child) bool { return child.Ref.IsObserved() })
	return objects
}

// Keys returns the keys in order.
func (s State) Keys() []Key { return slices.SortedFunc(maps.Keys(s), compareKeys) }

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Group, b.Group))
}

// Mentions reports whether a text occurs anywhere in any child.
func (s State) Mentions(text string) bool {
	for _, child := range s {
		for path, leaf := range child.Leaves() {
			if strings.Contains(leaf.Text(), text) || strings.Contains(path, text) {
				return true
			}
		}
	}
	return false
}
