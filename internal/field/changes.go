package field

import (
	"maps"
	"reflect"
	"slices"
)

// Changes returns the finest paths at which two objects differ, sorted by key
// and index. It descends into maps and lists, also those that one side lacks;
// an empty one that the other side lacks is itself a change. Items are paired
// by index, so remove several from one list last to first.
func Changes(from, to Object) []Path {
	return changes(nil, from, to)
}

// absent stands for a missing value, which differs from null.
type absent struct{}

func changes(at Path, from, to any) []Path {
	var found []Path
	for _, segment := range segments(from, to) {
		path := append(at[:len(at):len(at)], segment)
		found = append(found, changes(path, member(from, segment), member(to, segment))...)
	}
	if len(found) == 0 && len(at) > 0 && !reflect.DeepEqual(from, to) {
		return []Path{at}
	}
	return found
}

func member(parent any, segment Segment) any {
	if value, ok := step(parent, segment); ok {
		return value
	}
	return absent{}
}

// segments returns the steps into either value, or none if their types differ.
func segments(from, to any) Path {
	if _, ok := from.(absent); ok {
		from = to
	}
	if _, ok := to.(absent); ok {
		to = from
	}
	switch from := from.(type) {
	case Object:
		if to, ok := to.(Object); ok {
			keys := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
			slices.Sort(keys)
			return Keys(slices.Compact(keys)...)
		}
	case []any:
		if to, ok := to.([]any); ok {
			indexes := make(Path, max(len(from), len(to)))
			for i := range indexes {
				indexes[i] = Segment{Index: i, IsIndex: true}
			}
			return indexes
		}
	}
	return nil
}

// Carry returns a copy of onto with the changes that lead from one object to another.
func Carry(from, to, onto Object) Object {
	changes := Outermost(from, to)
	for _, path := range slices.Backward(changes) {
		if _, kept := Get(to, path); !kept {
			onto = Without(onto, path)
		}
	}
	for _, path := range Changes(from, to) {
		value, found := Get(to, path)
		// An empty object that is new asks only that there be one.
		existing, _ := Get(onto, path)
		_, wasThere := Get(from, path)
		if found && (!isEmpty(value) || existing == nil || wasThere) {
			onto = With(onto, path, value)
		}
	}
	return onto
}

func isEmpty(value any) bool {
	object, isObject := value.(Object)
	return isObject && len(object) == 0
}

// Outermost is [Changes] with one path for all that lies in a map or a list which only one side has.
func Outermost(from, to Object) (paths []Path) {
	for _, path := range Changes(from, to) {
		for end := 1; end < len(path); end++ {
			_, inFrom := Get(from, path[:end])
			if _, inTo := Get(to, path[:end]); inFrom != inTo {
				path = path[:end]
			}
		}
		paths = append(paths, path)
	}
	return slices.CompactFunc(paths, slices.Equal)
}
