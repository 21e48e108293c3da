package field

import (
	"iter"
	"maps"
	"slices"
)

// Leaves yields the scalars of a decoded JSON value with their paths, in the order of the keys.
func Leaves(value any) iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) { walk(nil, value, yield) }
}

func walk(at Path, value any, yield func(Path, any) bool) bool {
	switch value := value.(type) {
	case nil:
	case Object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !walk(at.Key(key), value[key], yield) {
				return false
			}
		}
	case []any:
		for i, item := range value {
			if !walk(at.Index(i), item, yield) {
				return false
			}
		}
	default:
		return yield(at, value)
	}
	return true
}

// MapLeaves returns a deep copy of a decoded JSON value with each scalar converted.
func MapLeaves(value any, convert func(Path, any) any) any {
	converted := clone(value)
	for path, leaf := range Leaves(value) {
		converted = put(converted, path, convert(path, leaf))
	}
	return converted
}

// LastKey is the key under which the value at p stands, or the list that holds it.
func (p Path) LastKey() string {
	for _, segment := range slices.Backward(p) {
		if !segment.IsIndex {
			return segment.Key
		}
	}
	return ""
}
